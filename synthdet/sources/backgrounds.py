"""What `backgrounds` holds: plain photos, videos, or a labelled dataset."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from synthdet.core.annotations import PHOTO_GROUP, Annotation
from synthdet.core.errors import SynthdetError, a_few, muted, notice
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.similarity import read_thumbnails
from synthdet.core.imaging.video import Video, frames_of, is_video
from synthdet.core.system.files import walk
from synthdet.dataset.frames import group_images, in_frame_order
from synthdet.formats.masks import with_mask_of_corners
from synthdet.formats.opening import labelled_images
from synthdet.formats.read.mask_names import first_mask
from synthdet.formats.read.unread_labels import refuse_unread_labels
from synthdet.sources.cache import ArrayCache
from synthdet.sources.folders import pictures_in
from synthdet.sources.held_out import Division, divide, training_files, training_part
from synthdet.sources.photos.photo import Frame
from synthdet.sources.photos.seen_frames import SeenFrames

MOST_FRAMES = 600  # looked at in one video, evenly spaced


def background_files(place: Path) -> dict[Path, Annotation | None]:
    """Each photo or video that is not held out, with its labels."""
    dataset = labelled_images(place)
    if not dataset:
        files = pictures_in(place, "backgrounds", videos=True)
        refuse_unread_labels(place, files, "backgrounds")
        if mask := first_mask(files):
            raise SynthdetError(
                f"backgrounds: {mask} is the mask of a photo, whose object would be taught as background. "
                "Give photos without your objects, or a dataset with bounding boxes."
            )
        return dict.fromkeys(training_files(place, "backgrounds", None, files).usable)
    training = {each.image: each for each in training_part(place, "backgrounds", dataset).annotations()}
    if place.is_dir() and (videos := [file.name for file in walk(place) if is_video(file)]):
        notice(f"Not pasting on the videos in {place}, as their frames have no labels: {a_few(videos)}")
    groups = _groups(dataset.images, training)
    return {dataset.images / image: _as_background(each, groups[image]) for image, each in training.items()}


def divided_backgrounds(place: Path) -> Division:
    """For a folder that has served as `backgrounds` already, and so has given its notices."""
    with muted():
        dataset = labelled_images(place, masks=False)
        return divide(place, dataset, None if dataset else pictures_in(place, "backgrounds", videos=True))


def _as_background(annotation: Annotation, group: str) -> Annotation:
    objects = tuple(with_mask_of_corners(each, annotation.width, annotation.height) for each in annotation.objects)
    return replace(annotation, objects=objects, group=group)


def _groups(folder: Path, images: Iterable[str]) -> dict[str, str]:
    """The group of each image. Near-identical frames share one, which is named after the first."""
    ordered = in_frame_order(images)
    groups = group_images(ordered, read_thumbnails([folder / image for image in ordered]))
    return {ordered[index]: PHOTO_GROUP + ordered[group[0]] for group in groups for index in group}


def distinct_frames(file: Path, canvas: tuple[int, int] | None, cache: ArrayCache) -> Iterator[Frame]:
    """The frames of a video, less those that nearly repeat an earlier one. `canvas` is as a Photo takes it."""
    step = max(1, math.ceil(Video.open(file).count / MOST_FRAMES))
    seen = SeenFrames()
    for number, pixels in enumerate(frames_of(file, step)):
        if seen.add_if_new(pixels):
            yield Frame(file, canvas, cache, pixels, partial(_frame, file, step, number))


def _frame(file: Path, step: int, number: int) -> Pixels:
    return next(islice(frames_of(file, step), number, None))

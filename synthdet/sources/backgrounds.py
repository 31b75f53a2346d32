"""What `backgrounds` holds: plain photos, videos, or a labelled dataset."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from synthdet.core.annotations import PHOTO_GROUP, Annotation
from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.video import Video, frames_of, is_video
from synthdet.core.system.files import walk
from synthdet.dataset.frames import Grouping, group_images
from synthdet.formats.masks import with_mask_of_corners
from synthdet.formats.opening import labelled_images, read_part
from synthdet.formats.read.mask_names import first_mask
from synthdet.formats.read.unread_labels import refuse_unread_labels
from synthdet.sources.cache import ArrayCache
from synthdet.sources.folders import picture_files, pictures_in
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
        mask = first_mask(files)
        if mask:
            raise SynthdetError(
                f"backgrounds: {mask} is the mask of a photo, whose object would be taught as background. "
                "Give photos without your objects, or a dataset with bounding boxes."
            )
        return dict.fromkeys(training_files(place, "backgrounds", None, files).usable)
    training = {each.image: each for each in training_part(place, "backgrounds", dataset).annotations()}
    videos = [file.name for file in walk(place) if is_video(file)] if place.is_dir() else []
    if videos:
        notice(f"Not pasting on the videos in {place}, as their frames have no labels: {a_few(videos)}")
    grouping = group_images(dataset.images, training)
    for text in grouping.notices:
        notice(text)
    groups = _group_names(grouping)
    return {dataset.images / image: _as_background(each, groups[image]) for image, each in training.items()}


class Backgrounds:
    """A folder that a dataset was generated on, as it is now. It gave its notices then, and gives none here."""

    def __init__(self, place: Path) -> None:
        self._dataset = read_part(place, masks=False)
        self.division: Division = divide(place, self._dataset, None if self._dataset else pictures_and_videos(place))

    @cached_property
    def groups(self) -> dict[Path, str]:
        """The group of each labelled photo that may be pasted on."""
        if not (self._dataset and self.division.usable):
            return {}
        folder = self._dataset.images
        images = [file.relative_to(folder).as_posix() for file in self.division.usable]
        return {folder / image: group for image, group in _group_names(group_images(folder, images)).items()}


def pictures_and_videos(place: Path) -> list[Path]:
    """Those in a folder, or the one file."""
    if not place.is_dir():
        return [place]
    return list(dict.fromkeys([*picture_files(place), *filter(is_video, walk(place))]))


def _as_background(annotation: Annotation, group: str) -> Annotation:
    objects = tuple(with_mask_of_corners(each, annotation.width, annotation.height) for each in annotation.objects)
    return replace(annotation, objects=objects, group=group)


def _group_names(grouping: Grouping) -> dict[str, str]:
    """By image. A group is named after its first."""
    return {image: PHOTO_GROUP + group[0] for group in grouping.groups for image in group}


def distinct_frames(file: Path, canvas: tuple[int, int] | None, cache: ArrayCache) -> Iterator[Frame]:
    """The frames of a video, less those that nearly repeat an earlier one. `canvas` is as a Photo takes it."""
    step = max(1, math.ceil(Video.open(file).count / MOST_FRAMES))
    seen = SeenFrames()
    for number, pixels in enumerate(frames_of(file, step)):
        if seen.add_if_new(pixels):
            yield Frame(file, canvas, cache, pixels, partial(_frame, file, step, number))


def _frame(file: Path, step: int, number: int) -> Pixels:
    return next(islice(frames_of(file, step), number, None))

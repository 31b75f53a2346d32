"""What `backgrounds` holds: plain photos, videos, or a labelled dataset."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from synthdet.core.annotations import PHOTO_GROUP, Annotation
from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError, a_few, counted, muted, notice
from synthdet.core.files import walk
from synthdet.core.similarity import is_copy, is_near_identical, thumbnail
from synthdet.core.video import frame_count, frames_of, is_video
from synthdet.dataset.frames import group_images, in_frame_order, read_thumbnails
from synthdet.dataset.split import held_out_images
from synthdet.formats.opening import labelled_images
from synthdet.sources.cache import ArrayCache
from synthdet.sources.folders import pictures_in
from synthdet.sources.photo import Frame

MOST_FRAMES = 600  # looked at in one video, evenly spaced


def background_files(place: Path) -> dict[Path, Annotation | None]:
    """Each photo or video, with its labels. Of a labelled dataset, the held-out images are left out."""
    if not (dataset := labelled_images(place)):
        return dict.fromkeys(pictures_in(place, "backgrounds", videos=True))
    held_out = held_out_images(dataset)
    training = {each.image: each for each in dataset.annotations() if each.image not in held_out}
    if not training:
        raise SynthdetError(f"backgrounds: every image in {place} is held out. Give a folder with training images.")
    if held_out:
        notice(f"Not pasting on the {counted(len(held_out), 'held-out image')} in {place}.")
    if place.is_dir() and (videos := [file.name for file in walk(place) if is_video(file)]):
        notice(f"Not pasting on the videos in {place}, as their frames have no labels: {a_few(videos)}")
    groups = _groups(dataset.images, training)
    return {dataset.images / image: replace(each, group=groups[image]) for image, each in training.items()}


def held_out_backgrounds(place: Path) -> list[Path]:
    """The photos that `background_files` leaves out."""
    with muted():
        dataset = labelled_images(place, masks=False)
    return [dataset.images / image for image in sorted(held_out_images(dataset))] if dataset else []


def _groups(folder: Path, images: Iterable[str]) -> dict[str, str]:
    """The group of each image. Near-identical frames share one, which is named after the first."""
    ordered = in_frame_order(images)
    groups = group_images(ordered, read_thumbnails(folder, ordered))
    return {ordered[index]: PHOTO_GROUP + ordered[group[0]] for group in groups for index in group}


def distinct_frames(file: Path, canvas: tuple[int, int], cache: ArrayCache) -> Iterator[Frame]:
    """The frames of a video, less those that nearly repeat an earlier one."""
    step = max(1, math.ceil(frame_count(file) / MOST_FRAMES))
    kept: list[Pixels] = []
    for number, pixels in enumerate(frames_of(file, step)):
        small = thumbnail(pixels)
        if not (kept and _repeats(small, np.array(kept))):
            kept.append(small)
            yield Frame(file, canvas, cache, pixels, partial(_frame, file, step, number))


def _repeats(small: Pixels, earlier: Pixels) -> bool:
    return bool(is_copy(small, earlier).any() or is_near_identical(small, earlier).any())


def _frame(file: Path, step: int, number: int) -> Pixels:
    return next(islice(frames_of(file, step), number, None))

"""What `backgrounds` holds: plain photos, videos, or a labelled dataset."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from synthdet.core.annotations import Annotation
from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError, counted, notice
from synthdet.core.similarity import is_copy, is_near_identical, thumbnail
from synthdet.core.video import frame_count, frames_of
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.split import held_out_images
from synthdet.formats.opening import holds_labels, open_dataset
from synthdet.sources.cache import ArrayCache
from synthdet.sources.folders import pictures_in
from synthdet.sources.photo import Frame

LABEL_FOLDERS = "labels", "annotations", "Annotations"
MOST_FRAMES = 600  # looked at in one video, evenly spaced


def background_files(place: Path) -> dict[Path, Annotation | None]:
    """Each photo or video, with its labels. Of a labelled dataset, the held-out images are left out."""
    dataset = _dataset_of(place)
    listed = {dataset.images / each.image: each for each in dataset.annotations()} if dataset else {}
    labelled = {file: each for file, each in listed.items() if file.is_relative_to(place)}
    if not (dataset and labelled):
        return dict.fromkeys(pictures_in(place, "backgrounds", videos=True))
    held_out = held_out_images(dataset)
    training: dict[Path, Annotation | None] = {
        file: each for file, each in labelled.items() if each.image not in held_out
    }
    if not training:
        raise SynthdetError(f"backgrounds: every image in {place} is held out. Give a folder with training images.")
    if len(training) < len(labelled):
        notice(f"Not pasting on the {counted(len(labelled) - len(training), 'held-out image')} in {place}.")
    return training


def _dataset_of(place: Path) -> Dataset | None:
    """The labelled dataset that it is, or whose images it holds, as `images/` beside `labels/` does."""
    if place.is_dir() and holds_labels(place):
        return open_dataset(place)
    for parent in place.parents[:2]:
        if any((parent / name).is_dir() for name in LABEL_FOLDERS) and holds_labels(parent):
            return open_dataset(parent)
    return None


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

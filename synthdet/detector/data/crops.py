"""Training images for small objects in large images: crops at one scale, packed side by side.

A plain crop of such an image is nearly all background, and a run of minutes would see few objects. So each training
image is cut into cells. Most show an object in its surroundings, and the others the busiest parts of the background,
where the hard negatives are.
"""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

import cv2
import numpy as np
from tqdm import tqdm

from synthdet.compose.sample import Sample
from synthdet.core.annotations import Annotation, Box, Mask, Object
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import read_bgr
from synthdet.core.system.processes import cores
from synthdet.dataset.dataset import Dataset
from synthdet.detector.inference.layout import PADDING
from synthdet.detector.inference.scaling import resized, scaled_size
from synthdet.detector.schedule import Cropping
from synthdet.formats.masks import with_mask_of_corners
from synthdet.generator import Generator

TRAINING_CROPS, VALIDATION_CROPS = 2000, 200
LEAST_CROPS_AN_IMAGE = 2  # as decoding a large image costs more than cropping it
OBJECT_SHARE = 0.6  # of the cells
SURROUNDINGS = 1.3, 2.5  # a cell's side over its object's
LEAST_CELL = 32  # pixels
LEAST_VISIBLE = 0.3  # of an object's box; one that is cut off further has no label
WINDOWS_TRIED = 4  # for one that cuts no other object
BUSY_GRID = 8  # pixels
QUALITY = 95


def cropped(dataset: Dataset, cropping: Cropping, folder: Path, count: int, every_image: bool = False) -> Dataset:
    """About `count` packed images, written in `folder`. With `every_image`, a large dataset gives more."""
    images = dataset.count if every_image else math.ceil(count / LEAST_CROPS_AN_IMAGE)
    sources = dataset.sample(images)
    each = max(LEAST_CROPS_AN_IMAGE, math.ceil(count / len(sources)))
    write = partial(_write_crops, dataset.images, cropping, folder, each)
    threads = ThreadPoolExecutor(cores())
    try:
        parts = threads.map(write, range(len(sources)), sources)
        progress = tqdm(parts, "Cropping", len(sources), unit="image", delay=2, leave=False, disable=None)
        annotations = list(chain.from_iterable(progress))
    finally:
        threads.shutdown(cancel_futures=True)
    return replace(dataset, images=folder, count=len(annotations), annotations=lambda: annotations, given_splits={})


def _write_crops(
    images: Path, cropping: Cropping, folder: Path, wanted: int, number: int, source: Annotation
) -> list[Annotation]:
    size = cropping.size_of(source.width, source.height)
    packer = _Packer(read_bgr(images / source.image, min(size)), source, cropping, Random(number))
    annotations = []
    for turn in range(min(wanted, math.ceil(math.prod(size) / cropping.side**2))):
        bgr, annotation = packer.packed(f"{number}-{turn}.jpg")
        (folder / annotation.image).write_bytes(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].data)
        annotations.append(annotation)
    return annotations


@dataclass(frozen=True)
class CropGenerator:
    """A packed image from each image of a stream."""

    generator: Generator
    cropping: Cropping

    def samples(self, indices: Sequence[int]) -> Iterator[Sample]:
        for index, sample in zip(indices, self.generator.samples(indices), strict=True):
            packer = _Packer(sample.bgr, sample.annotation, self.cropping, Random(index))
            yield Sample(*packer.packed(sample.annotation.image), sample.classes, None)


class _Packer:
    """Packs parts of one image. Its objects take turns, so that each is shown about equally often."""

    def __init__(self, bgr: Pixels, annotation: Annotation, cropping: Cropping, rng: Random) -> None:
        size = cropping.size_of(annotation.width, annotation.height)
        self._bgr, self._frame = resized(bgr, size), Box(0, 0, *size)
        self._objects = [_scaled(each, annotation, size) for each in annotation.objects]
        self._side, self._rng = cropping.side, rng
        self._waiting: list[Object] = []
        small = resized(self._bgr, scaled_size(size, max(size) / BUSY_GRID))
        self._busy = np.square(cv2.Laplacian(small, cv2.CV_32F)).sum(axis=2) + 1
        for each in self._objects:
            self._busy[Box(*np.divide(each.box, BUSY_GRID)).padded(1).clipped(self._frame).inside(self._frame)] = 1
        self._busy_totals = self._busy.cumsum(dtype=np.float64)

    def packed(self, name: str) -> tuple[Pixels, Annotation]:
        whole = Box(0, 0, self._side, self._side)
        canvas, objects = np.full((self._side, self._side, 3), PADDING, np.uint8), []
        if len(self._waiting) < len(self._objects) / 2:
            self._waiting = self._rng.sample(self._objects, len(self._objects))
        rooms = [whole]
        while rooms:
            room = rooms.pop()
            subject = self._subject_for(room)
            cell = self._cell_for(subject, room)
            rooms += _rest_of(room, cell)
            window = self._window_on(subject, cell)
            x, y = cell.left - window.left, cell.top - window.top
            canvas[window.moved(x, y).inside(whole)] = self._bgr[window.inside(self._frame)]
            objects += [_moved(each, x, y) for each in self._objects_in(window)]
        return canvas, Annotation(name, self._side, self._side, tuple(objects))

    def _subject_for(self, room: Box[int]) -> Box[float]:
        """The next object that fits, or a busy place of about an object's size."""
        if self._rng.random() < OBJECT_SHARE:
            for number, each in enumerate(self._waiting):
                if each.box.width < room.width and each.box.height < room.height:
                    return self._waiting.pop(number).box
        place = np.searchsorted(self._busy_totals, self._rng.random() * self._busy_totals[-1])
        y, x = (BUSY_GRID * (each + 0.5) for each in divmod(int(place), self._busy.shape[1]))
        like = self._rng.choice(self._objects).box if self._objects else room
        across, down = min(like.width, room.width) / 2, min(like.height, room.height) / 2
        return Box(x - across, y - down, x + across, y + down)

    def _cell_for(self, subject: Box[float], room: Box[int]) -> Box[int]:
        """In a corner of the room. It takes in any strip that would be too narrow for another."""
        margin = max(subject.width, subject.height) * (self._rng.uniform(*SURROUNDINGS) - 1)
        edges = []
        for length, start, free in ((subject.width, room.left, room.width), (subject.height, room.top, room.height)):
            wanted = max(LEAST_CELL, math.ceil(length + margin))
            taken = free if free - wanted < LEAST_CELL else wanted
            first = start + self._rng.choice([0, free - taken])
            edges.append((first, first + taken))
        (left, right), (top, bottom) = edges
        return Box(left, top, right, bottom)

    def _window_on(self, subject: Box[float], cell: Box[int]) -> Box[int]:
        """A part of the image of the cell's size, or less if the image is smaller, which holds the subject."""
        width, height = min(cell.width, self._frame.width), min(cell.height, self._frame.height)
        windows = []
        for _ in range(WINDOWS_TRIED):
            left = self._start(subject.right - width, subject.left, self._frame.right - width)
            top = self._start(subject.bottom - height, subject.top, self._frame.bottom - height)
            windows.append(Box(left, top, left + width, top + height))
        return min(windows, key=self._objects_cut_by)

    def _start(self, first: float, last: float, limit: int) -> int:
        return min(max(0, round(self._rng.uniform(first, last))), limit)

    def _objects_cut_by(self, window: Box[int]) -> int:
        return sum(window.overlaps(each.box) and not window.holds(each.box) for each in self._objects)

    def _objects_in(self, window: Box[int]) -> Iterator[Object]:
        for each in self._objects:
            if window.holds(each.box):
                yield each
            elif each.box.clipped(window).area > LEAST_VISIBLE * each.box.area:
                yield from _cut(each, window)


def _rest_of(room: Box[int], cell: Box[int]) -> list[Box[int]]:
    """What is beside the cell, and what is above or below that row."""
    beside = (cell.right, room.right) if cell.left == room.left else (room.left, cell.left)
    apart = (cell.bottom, room.bottom) if cell.top == room.top else (room.top, cell.top)
    parts = Box(beside[0], cell.top, beside[1], cell.bottom), Box(room.left, apart[0], room.right, apart[1])
    return [part for part in parts if part.area]


def _scaled(each: Object, annotation: Annotation, size: tuple[int, int]) -> Object:
    each = with_mask_of_corners(each, annotation.width, annotation.height)._replace(corners=None, text=None)
    factors = np.tile(np.divide(size, (annotation.width, annotation.height)), 2)
    mask = each.mask
    if mask:
        place = Box(*np.multiply(mask.box, factors)).padded().clipped(Box(0, 0, *size))
        pixels = cv2.resize(mask.decode(), (place.width, place.height), interpolation=cv2.INTER_NEAREST_EXACT)
        mask = Mask.of(pixels, place.left, place.top)
    return each._replace(box=Box(*np.multiply(each.box, factors).tolist()), mask=mask)


def _cut(each: Object, window: Box[int]) -> Iterator[Object]:
    """Its part in the window, if it has one."""
    if not each.mask:
        yield each._replace(box=each.box.clipped(window))
        return
    shown = each.mask.box.clipped(window)
    if mask := Mask.of(each.mask.decode()[shown.inside(each.mask.box)], shown.left, shown.top):
        yield each._replace(box=mask.box, mask=mask)


def _moved(each: Object, x: int, y: int) -> Object:
    mask = each.mask and each.mask._replace(box=each.mask.box.moved(x, y))
    return each._replace(box=each.box.moved(x, y), mask=mask)

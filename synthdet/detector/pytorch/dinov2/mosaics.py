"""The training images: square mosaics of the job's images, each at a random scale.

Mosaic `i` depends only on the job, the seed and `i`, so a resumed run sees what an unbroken one would have.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle, product
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.annotations import Annotation, Box
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import read_bgr
from synthdet.core.sampling import picked
from synthdet.dataset.dataset import Dataset
from synthdet.detector.inference.scaling import resized, scaled_size
from synthdet.detector.trainer import Stream, TrainingJob

ZOOMS = 0.48, 1.3  # the long side of an image over the mosaic's
IMAGES_A_MOSAIC = 4  # if more fit, they are repeated
LEAST_VISIBLE = 0.3  # of an object's box; one that is cut off further is ignored

Source = Callable[[], tuple[Pixels, Annotation]]
"""Reads or generates a BGR image. It may be smaller than its annotation says."""


class Labels(NamedTuple):
    boxes: list[Box[float]]
    classes: list[int]
    ignored: list[Box[float]]


class Mosaic(NamedTuple):
    rgb: Pixels
    labels: Labels


class Mosaics:
    def __init__(self, job: TrainingJob, seed: int) -> None:
        self._job, self._seed = job, seed
        self._mix_share = job.mix.share if job.mix else 0
        self._numbers = {name: number for number, name in enumerate(job.dataset.classes)}

    def __len__(self) -> int:
        """One for each image of each epoch."""
        return round(self._job.schedule.epochs * self._job.epoch_images / (1 - self._mix_share))

    def part(self, indices: range) -> Iterator[Mosaic]:
        """The real images of --mix come at even steps, in mosaics of their own."""
        first, last = (math.floor(index * self._mix_share) for index in (indices.start, indices.stop))
        own = self._sources(self._job.train, range(indices.start - first, indices.stop - last))
        mixed = self._sources(self._job.mix.dataset, range(first, last)) if self._job.mix else own
        for index in indices:
            is_mixed = math.floor((index + 1) * self._mix_share) > math.floor(index * self._mix_share)
            yield self._mosaic(next(mixed if is_mixed else own), np.random.default_rng([self._seed, index]))

    def _sources(self, images: Dataset | Stream, turns: range) -> Iterator[list[Source]]:
        """The images of each mosaic. The first goes through all of a dataset in turn, and the others are random."""
        if isinstance(images, Stream):
            for turn in turns:
                start = images.index(turn * IMAGES_A_MOSAIC, self._seed)
                yield [partial(_generated, images, start + offset) for offset in range(IMAGES_A_MOSAIC)]
            return
        order = np.random.default_rng(self._seed).permutation(images.count)
        indices = []
        for turn in turns:
            others = np.random.default_rng([turn, self._seed]).integers(images.count, size=IMAGES_A_MOSAIC - 1)
            indices += [int(order[turn % images.count]), *others.tolist()]
        annotations = picked(images.annotations(), indices)
        for start in range(0, len(annotations), IMAGES_A_MOSAIC):
            yield [partial(self._read, images, each) for each in annotations[start : start + IMAGES_A_MOSAIC]]

    def _read(self, dataset: Dataset, annotation: Annotation) -> tuple[Pixels, Annotation]:
        return read_bgr(dataset.images / annotation.image, self._job.schedule.imgsz), annotation

    def _mosaic(self, sources: Sequence[Source], rng: np.random.Generator) -> Mosaic:
        """A grid of cells, each the size of the first image, of which the mosaic is a window."""
        side = self._job.schedule.imgsz
        long_side = side * math.exp(rng.uniform(*np.log(ZOOMS)))
        tiles = [cache(partial(self._tile, source, long_side, rng)) for source in sources]
        height, width, _ = tiles[0]()[0].shape
        canvas, frame = np.zeros((side, side, 3), np.uint8), Box(0, 0, side, side)
        labels = Labels([], [], [])
        corners = product(_starts(width, side, rng), _starts(height, side, rng))
        for (left, top), tile in zip(corners, cycle(tiles)):
            rgb, objects = tile()
            place = Box(0, 0, *rgb.shape[1::-1]).moved(left, top)
            shown = place.clipped(Box(0, 0, width, height).moved(left, top)).clipped(frame)
            canvas[shown.inside(frame)] = rgb[shown.inside(place)]
            for box, number in objects:
                visible = box.moved(left, top).clipped(shown)
                if visible.area > LEAST_VISIBLE * box.area:
                    labels.boxes.append(visible)
                    labels.classes.append(number)
                elif visible.area:
                    labels.ignored.append(visible)
        return Mosaic(canvas, labels)

    def _tile(
        self, source: Source, long_side: float, rng: np.random.Generator
    ) -> tuple[Pixels, list[tuple[Box[float], int]]]:
        """The image scaled, in RGB, with each object's box and class number."""
        bgr, annotation = source()
        size = annotation.width, annotation.height
        width, height = scaled_size(self._job.description.close_crop or size, long_side)
        rgb = cv2.cvtColor(resized(bgr, (width, height)), cv2.COLOR_BGR2RGB)
        boxes = np.reshape([each.box for each in annotation.objects], (-1, 4))
        boxes = boxes * np.tile(np.divide((width, height), size), 2)
        if self._job.mirror and rng.integers(2):
            rgb = cv2.flip(rgb, 1)
            boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
        labels = [self._numbers[each.label] for each in annotation.objects]
        return rgb, [(Box(*box), label) for box, label in zip(boxes.tolist(), labels, strict=True)]


def _generated(stream: Stream, index: int) -> tuple[Pixels, Annotation]:
    sample = next(stream.generator.samples([index]))
    return sample.bgr, sample.annotation


def _starts(length: int, side: int, rng: np.random.Generator) -> Sequence[int]:
    """Where the cells begin along one axis. The first fills the window, or lies whole at either end of it."""
    if length >= side:
        return [-int(rng.integers(length - side + 1))]
    return range(0, side, length) if rng.integers(2) else range(side - length, -length, -length)

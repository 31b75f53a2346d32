"""How an image of some size reaches a model: scaled, and then whole or in overlapping tiles."""

import math
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from synthdet.core.annotations import Box
from synthdet.detector.inference.description import Description, Size, Tiling
from synthdet.detector.inference.scaling import rounded_up, scaled_size

LEAST_STRIDES = 2  # along a side of an input
PADDING = 114  # the grey that YOLO models are trained with
SLACK = 8  # pixels; neighbouring tiles may disagree by so much on where an object's centre is
SIZE_MARGIN = 1.25  # real objects may be this much larger than the largest that was trained on


class Tile(NamedTuple):
    window: Box[int]
    """In the scaled image."""
    core: Box[float]
    """The tile answers for the objects whose centre is in here. It sees those whole, and any that it cuts is not."""


class Layout(NamedTuple):
    scaled: Size
    input: Size
    """Each tile is padded to this, on the right and below."""
    tiles: list[Tile]


def tiling_for(largest_object: float, side: int) -> Tiling:
    """Tiles of at most this side, or as much more as keeps them half apart."""
    overlap = math.ceil(SIZE_MARGIN * largest_object) + 2 * SLACK
    return Tiling(side=max(side, 2 * overlap), overlap=overlap)


@lru_cache(16)
def layout_for(size: Size, model: Description, fixed_size: Size | None = None) -> Layout:
    scaled = scaled_size(model.close_crop or size, model.scale * max(size) if model.scale else model.imgsz)
    if fixed_size and not model.tiling:
        fit = min(fixed_size[0] / scaled[0], fixed_size[1] / scaled[1])
        scaled = scaled_size(scaled, max(scaled) * (min(1, fit) if model.scale else fit))
    if not (model.is_padded or fixed_size):
        width, height = (model.stride * max(LEAST_STRIDES, round(length / model.stride)) for length in scaled)
        scaled = width, height
    columns, rows = (_spans(length, model) for length in scaled)
    tiles = [
        Tile(Box(x.start, y.start, x.stop, y.stop), Box(x.core_start, y.core_start, x.core_stop, y.core_stop))
        for y, x in product(rows, columns)
    ]
    first = tiles[0].window
    padded = rounded_up(first.width, model.stride), rounded_up(first.height, model.stride)
    return Layout(scaled, fixed_size or padded, tiles)


class _Span(NamedTuple):
    start: int
    stop: int
    core_start: float
    core_stop: float


def _spans(length: int, model: Description) -> list[_Span]:
    """The tiles along one axis: as few as can be, of equal size. Their cores meet in the middle of each overlap."""
    if not model.tiling or length <= model.tiling.side:
        return [_Span(0, length, -math.inf, math.inf)]
    overlap = model.tiling.overlap
    count = math.ceil((length - overlap) / (model.tiling.side - overlap))
    side = min(length, rounded_up(overlap + (length - overlap) / count, model.stride))
    starts = np.linspace(0, length - side, count).round().astype(int).tolist()
    seams = [-math.inf, *((start + side + following) / 2 for start, following in pairwise(starts)), math.inf]
    cores = [(low - SLACK, high + SLACK) for low, high in pairwise(seams)]
    return [_Span(start, start + side, *core) for start, core in zip(starts, cores, strict=True)]

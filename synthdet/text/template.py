"""Where to write on a user's blank plate or card."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from synthdet.core.annotations import Box
from synthdet.core.errors import SynthdetError
from synthdet.sources.sprites.sprite import Sprite

CELLS = 96  # along the long side of the coarse copy that is searched
COLOUR_TOLERANCE = 45  # levels from the main colour; it allows for dirt and uneven light in a photographed blank
ALPHA_TOLERANCE = 5  # levels; the main colour is taken from the most opaque cells
LEAST_WRITING_AREA = 0.05  # of the template


class Template(NamedTuple):
    sprite: Sprite
    writing_area: Box[float]
    """In sprite units."""
    ground: tuple[int, int, int]


def template_of(sprite: Sprite) -> Template:
    """Lines go in the largest rectangle of its main colour, which keeps them off its bands and small print."""
    pixels, bounds = sprite.pixels(), sprite.shape.bounds
    columns, rows = (max(1, round(CELLS * side)) for side in (bounds.width, bounds.height))
    coarse = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA).astype(int)
    ground = np.median(coarse[coarse[..., 3] >= coarse[..., 3].max() - ALPHA_TOLERANCE], axis=0)
    is_clear = np.abs(coarse - ground).max(axis=2) <= COLOUR_TOLERANCE

    best = _largest_rectangle(is_clear)
    if best.area < LEAST_WRITING_AREA * rows * columns:
        raise SynthdetError(f"{sprite.file} has no plain area to write on. Erase the template's characters first.")
    wide, tall = bounds.width / columns, bounds.height / rows  # of one cell
    x, y = bounds.left, bounds.top
    area = Box(x + best.left * wide, y + best.top * tall, x + best.right * wide, y + best.bottom * tall)
    blue, green, red = map(int, ground[:3])
    return Template(sprite, area, (blue, green, red))


def _largest_rectangle(is_clear: NDArray[np.bool_]) -> Box[int]:
    best = Box(0, 0, 0, 0)
    for top in range(len(is_clear)):
        for bottom, clear_columns in enumerate(np.logical_and.accumulate(is_clear[top:]), top + 1):
            runs = np.flatnonzero(np.diff(clear_columns, prepend=False, append=False)).reshape(-1, 2).tolist()
            best = max([best, *(Box(left, top, right, bottom) for left, right in runs)], key=lambda box: box.area)
    return best

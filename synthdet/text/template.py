"""Where to write on a user's blank plate or card."""

from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError
from synthdet.sources.sprite import Sprite

CELLS, ALIKE = 96, 45  # along the long side; levels from the commonest colour


class Blank(NamedTuple):
    area: Box[float]
    """In sprite units."""
    ground: tuple[int, int, int]


def blank_of(sprite: Sprite, pixels: Pixels) -> Blank:
    """The largest rectangle of the template's main colour, which keeps writing off its bands and small print."""
    columns, rows = (max(1, round(CELLS * side)) for side in (sprite.bounds.width, sprite.bounds.height))
    coarse = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA).astype(int)
    ground = np.median(coarse[coarse[..., 3] >= coarse[..., 3].max() - 5], axis=0)
    is_clear = np.abs(coarse - ground).max(axis=2) <= ALIKE

    best = Box(0, 0, 0, 0)
    for top in range(rows):
        for bottom, clear in enumerate(np.logical_and.accumulate(is_clear[top:]), top + 1):
            runs = np.flatnonzero(np.diff(clear, prepend=False, append=False)).reshape(-1, 2).tolist()
            best = max([best, *(Box(left, top, right, bottom) for left, right in runs)], key=lambda box: box.area)
    if best.area < 0.05 * rows * columns:
        raise SynthdetError(f"{sprite.file}: no plain area to write on. Give a template with its characters erased.")
    x, y, wide, tall = *sprite.bounds[:2], sprite.bounds.width / columns, sprite.bounds.height / rows
    blue, green, red = map(int, ground[:3])
    area = Box(x + best.left * wide, y + best.top * tall, x + best.right * wide, y + best.bottom * tall)
    return Blank(area, (blue, green, red))

"""Where to write on a user's blank plate or card."""

from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.errors import SynthdetError
from synthdet.sources.sprite import Sprite

CELLS = 96  # along the long side
SAME_COLOUR = 45  # levels from the main colour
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
    ground = np.median(coarse[coarse[..., 3] >= coarse[..., 3].max() - 5], axis=0)
    is_clear = np.abs(coarse - ground).max(axis=2) <= SAME_COLOUR

    best = Box(0, 0, 0, 0)
    for top in range(rows):
        for bottom, clear in enumerate(np.logical_and.accumulate(is_clear[top:]), top + 1):
            runs = np.flatnonzero(np.diff(clear, prepend=False, append=False)).reshape(-1, 2).tolist()
            best = max([best, *(Box(left, top, right, bottom) for left, right in runs)], key=lambda box: box.area)
    if best.area < LEAST_WRITING_AREA * rows * columns:
        raise SynthdetError(f"{sprite.file}: no plain area to write on. Give a template with its characters erased.")
    x, y, wide, tall = *bounds[:2], bounds.width / columns, bounds.height / rows
    blue, green, red = map(int, ground[:3])
    area = Box(x + best.left * wide, y + best.top * tall, x + best.right * wide, y + best.bottom * tall)
    return Template(sprite, area, (blue, green, red))

"""Plain shapes, which become decoys, occluders and badges once they are painted."""

from collections.abc import Iterator

import cv2
import numpy as np

from synthdet.core.imaging import Floats
from synthdet.cutouts.shape import Cutout, measure_cutout

SIDE = 128
PLAIN_SHAPES = 13
BADGE_SHAPES = 3  # the first ones
BAR = 5  # the thinnest one


def read_plain_shape(number: int) -> Cutout:
    """One of the shapes in white."""
    outline = list(_outlines())[number]
    alpha = np.zeros((SIDE, SIDE), np.uint8)
    points = ((outline / np.abs(outline).max() * 0.49 + 0.5) * SIDE * 16).astype(np.int32)
    cv2.fillPoly(alpha, [points], (255,), cv2.LINE_AA, shift=4)
    white = np.full_like(alpha, 255)
    return measure_cutout(np.dstack([white, white, white, alpha]))


def _outlines() -> Iterator[Floats]:
    angle = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    circle = np.column_stack([np.sin(angle), -np.cos(angle)])
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    yield circle
    yield from (square * [1, height] for height in (1, 0.5, 0.75, 0.25, 0.08))
    yield square * [0.7, 1]
    yield circle * [0.5, 1]
    yield circle[::20]
    for lobes in (2, 3, 4, 5):
        yield circle * (1 + 0.25 * np.sin(lobes * angle) + 0.12 * np.cos((2 * lobes + 1) * angle))[:, None]

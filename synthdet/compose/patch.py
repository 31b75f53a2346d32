"""A sprite as it lands on the canvas: one warp, and one blend."""

from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.imaging import Pixels

Matrix = tuple[float, ...]
"""A 3 x 3 homography, by rows."""


class Patch(NamedTuple):
    colour: Pixels
    """BGR, premultiplied."""
    alpha: Pixels
    window: Box[int]
    mask: Pixels | None = None
    """Ones on the object, if the alpha is no guide to that, as with glass or a glow."""

    @property
    def coverage(self) -> Pixels:
        """Alpha in three channels: the patch in white."""
        return cv2.cvtColor(self.alpha, cv2.COLOR_GRAY2BGR)

    def padded(self, margin: int) -> "Patch":
        colour, alpha = (
            cv2.copyMakeBorder(each, margin, margin, margin, margin, cv2.BORDER_CONSTANT) for each in self[:2]
        )
        return Patch(colour, alpha, self.window.padded(margin))

    @classmethod
    def of(cls, bgra: Pixels, window: Box[int]) -> "Patch":
        return cls(cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR), cv2.extractChannel(bgra, 3), window)


def warp(source: Pixels, bounds: Box[float], matrix: Matrix, window: Box[int], is_nearest: bool = False) -> Pixels:
    """The window's pixels. `source` covers `bounds` in sprite units, and is about as large as it lands."""
    step_x, step_y = bounds.width / source.shape[1], bounds.height / source.shape[0]
    x, y = bounds.left + step_x / 2, bounds.top + step_y / 2

    # OpenCV counts from pixel centres, and we from pixel edges.
    a, b, c, d, e, f, g, h, i = matrix
    rows = (a - g / 2, b - h / 2, c - i / 2), (d - g / 2, e - h / 2, f - i / 2), (g, h, i)
    whole = np.array([(p * step_x, q * step_y, p * x + q * y + r) for p, q, r in rows])
    size = window.width, window.height
    sampling = cv2.INTER_NEAREST if is_nearest else cv2.INTER_LINEAR
    if g or h:
        return cv2.warpPerspective(source, whole, size, flags=sampling)
    return cv2.warpAffine(source, whole[:2], size, flags=sampling)


def paste(patch: Patch, canvas: Pixels, frame: Box[int]) -> float:
    """Blend the patch in, and return the sum of the squared changes to the canvas."""
    shown = patch.window.clipped(frame)
    if not shown.area:
        return 0
    part, behind = shown.inside(patch.window), canvas[shown.inside(frame)]
    colour, coverage = patch.colour[part], patch.coverage[part]
    hidden = cv2.multiply(behind, coverage, scale=1 / 255)
    cv2.add(cv2.subtract(behind, hidden, behind), colour, behind)
    return cv2.norm(colour, hidden, cv2.NORM_L2SQR)

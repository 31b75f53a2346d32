"""Measuring a cut-out: which pixels belong to the object, and its box and hull.

Shapes are in *sprite units*: the origin is the centre of the object's bounding box, and 1 is that box's long side.
"""

import hashlib
from dataclasses import dataclass

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.arrays import Floats, Pixels

FAINT_FRACTION = 64  # alpha under 1/64 of the peak is an editor's leftover, and is trimmed like padding
ONE_COLOUR_DEVIATION = 16  # levels


@dataclass(frozen=True, eq=False)
class Shape:
    bounds: Box[float]
    """What the stored pixels cover, in sprite units."""
    hull: Floats
    """N x 2 points around everything that is drawn, in sprite units."""
    resolution: float
    """Stored pixels to a sprite unit."""
    fill: float
    """The share of `bounds` that is drawn."""
    is_silhouette: bool
    """It has one colour, so its outline is all that tells its class."""
    is_opaque: bool
    """It came with no transparency at all, so it probably still has its backdrop."""
    digest: str
    """Equal for equal pictures."""


def object_mask(alpha: Pixels) -> Pixels:
    """Ones where a pixel belongs to the object: from a quarter of its peak alpha."""
    peak = int(cv2.norm(alpha, cv2.NORM_INF))
    return cv2.threshold(alpha, max(peak - 1, 0) // 4, 1, cv2.THRESH_BINARY)[1]


def measure_shape(rgba: Pixels, largest: int, is_opaque: bool = False) -> tuple[Shape, Pixels]:
    """The shape, and its trimmed, premultiplied BGRA pixels: no more than an object `largest` pixels long needs."""
    alpha = cv2.extractChannel(rgba, 3)
    drawn = (alpha > alpha.max() // FAINT_FRACTION).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(drawn)
    trim = np.s_[top : top + height, left : left + width]
    pixels = cv2.cvtColor(cv2.cvtColor(rgba[trim], cv2.COLOR_RGBA2BGRA), cv2.COLOR_RGBA2mRGBA)

    mask = object_mask(alpha[trim])
    x, y, box_width, box_height = cv2.boundingRect(mask)
    centre = np.array([x + box_width / 2, y + box_height / 2])
    unit = max(box_width, box_height)
    corners = np.array([[0, 0], [width, height]])
    shrink = min(1.0, largest / unit)
    shape = Shape(
        bounds=Box(*((corners - centre) / unit).ravel().tolist()),
        hull=(_hull(drawn[trim]) - centre) / unit,
        resolution=unit * shrink,
        fill=cv2.countNonZero(drawn) / (width * height),
        is_silhouette=bool(cv2.meanStdDev(rgba[trim], mask=mask)[1][:3].max() < ONE_COLOUR_DEVIATION),
        is_opaque=is_opaque,
        digest=hashlib.sha256(b"%d %s" % (width, pixels.tobytes())).hexdigest()[:20],
    )
    return shape, resized(pixels, shrink)


def resized(pixels: Pixels, scale: float) -> Pixels:
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _hull(mask: Pixels) -> Floats:
    """Resampling spreads a pixel by half its width, so the hull takes that in too."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    centres = cv2.convexHull(np.concatenate(contours)).reshape(-1, 1, 2) + 0.5
    spread = (centres + np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])).reshape(-1, 2)
    hull: Floats = cv2.convexHull(spread.clip(0, mask.shape[::-1]).astype(np.float32))
    return hull.reshape(-1, 2)

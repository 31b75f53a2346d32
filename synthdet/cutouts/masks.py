"""Masks, their connected parts, and scraps: the parts that are too small to belong to the object."""

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.core.imaging import Floats, Pixels

DUST = 0.002  # of the largest part's area; a smaller part is noise wherever it lies


def frame_of(pixels: Pixels) -> Box[int]:
    return Box(0, 0, pixels.shape[1], pixels.shape[0])


def painted(box: Box[int], *masks: Mask) -> Pixels:
    """Ones and zeros that cover `box`, with ones under any of the masks."""
    pixels = np.zeros((box.height, box.width), np.uint8)
    for mask in masks:
        if mask.box.overlaps(box):
            shared = mask.box.clipped(box)
            pixels[shared.inside(box)] |= mask.decode()[shared.inside(mask.box)]
    return pixels


def parts_of(pixels: Pixels) -> tuple[Pixels, Pixels]:
    """Each pixel's connected part, numbered from 1, and the area of each part. Zeros are part 0, of area 0."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(pixels.astype(np.uint8, copy=False))
    return parts, np.append(0, stats[1:, cv2.CC_STAT_AREA])


def without_scraps(pixels: Pixels, share: float = DUST) -> Pixels:
    """Less the parts whose area is under this share of the largest's."""
    parts, areas = parts_of(pixels)
    return np.asarray((areas > share * areas.max())[parts], np.uint8)


def far_scraps(mask: Pixels, share: float) -> Pixels | None:
    """Ones on the scraps that lie too far out to belong to the object, if there are any.

    `share` holds for a part a whole object's length away. A nearer one, such as the dot of an i, must be smaller still.
    """
    count, parts, stats, centres = cv2.connectedComponentsWithStats(mask)
    if count <= 2:
        return None
    areas = stats[:, cv2.CC_STAT_AREA] / stats[1:, cv2.CC_STAT_AREA].max()
    distances = _distances_from(without_scraps(mask, share), centres)
    is_scrap = areas < share * distances.clip(0, 1)
    is_scrap[0] = False  # the background
    return np.asarray(is_scrap[parts].view(np.uint8)) if is_scrap.any() else None


def _distances_from(body: Pixels, points: Floats) -> Floats:
    """From its convex hull, in lengths of the body."""
    hull = convex_hull(body)
    outside = cv2.fillConvexPoly(np.ones_like(body), hull, (0,))
    x, y = np.nan_to_num(points).round().astype(int).T
    length = max(cv2.boundingRect(hull)[2:])
    return np.asarray(cv2.distanceTransform(outside, cv2.DIST_L2, 3)[y, x] / length)


def convex_hull(mask: Pixels) -> Pixels:
    """N x 1 x 2 points, as OpenCV has them."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours))


def border_of(pixels: Pixels) -> Pixels:
    """Its outermost pixels, in one row."""
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def resized(pixels: Pixels, scale: float) -> Pixels:
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)

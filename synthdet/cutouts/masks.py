"""Working with masks that are cropped to their bounding boxes."""

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.core.imaging import Pixels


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


def without_scraps(pixels: Pixels, share: float) -> Pixels:
    """Less the parts whose area is under this share of the largest's."""
    parts, areas = parts_of(pixels)
    return np.asarray((areas > share * areas.max())[parts], np.uint8)

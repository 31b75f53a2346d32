"""Some formats state each image's size. Where the file has another, the image was resized or turned after labelling."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from synthdet.core.annotations import Annotation, Box, Mask, Object
from synthdet.core.errors import a_few, counted
from synthdet.core.imaging import Floats
from synthdet.core.imaging.decode import MAX_PIXELS

ROUNDING = 2  # pixels, in a resized image's sides or at a box's edges
# EXIF orientations that swap width and height: whether x and y are mirrored after the swap.
_MIRRORS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """None unless they are the numbers of a believable size."""
    try:
        size = int(float(width)), int(float(height))
    except (TypeError, ValueError, OverflowError):
        return None
    return size if min(size) > 0 and math.prod(size) <= MAX_PIXELS else None


class SizeMatcher:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._images: dict[str, list[str]] = defaultdict(list)

    def matched(self, stated: Annotation, width: int, height: int) -> Annotation:
        """The labels on the upright image, which is width x height."""
        if (stated.width, stated.height) == (width, height):
            return stated
        frame = Box(0, 0, stated.width, stated.height).padded(ROUNDING)
        is_believable = all(frame.holds(each.box) for each in stated.objects)
        mirrors = self._mirrors(stated.image) if (stated.height, stated.width) == (width, height) else None
        is_resized = math.isclose(stated.height * width / stated.width, height, abs_tol=ROUNDING)
        if is_believable and (mirrors or is_resized):
            how = "turned upright with the image, by its EXIF tag" if mirrors else "scaled to the image's true size"
            objects = tuple(_moved(each, stated, width, height, mirrors) for each in stated.objects)
        else:
            how = "read as pixels of the image, and their masks left out; check them with `synthdet report`"
            objects = tuple(each._replace(mask=None) for each in stated.objects)
        self._images[how].append(stated.image)
        return replace(stated, width=width, height=height, objects=objects)

    def notices(self) -> list[str]:
        return [
            f"The labels state another size for {counted(len(images), 'image')} ({a_few(images)}). Boxes are {how}."
            for how, images in self._images.items()
        ]

    def _mirrors(self, image: str) -> tuple[bool, bool] | None:
        with Image.open(self._root / image) as picture:
            return _MIRRORS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))


def _moved(each: Object, stated: Annotation, width: int, height: int, mirrors: tuple[bool, bool] | None) -> Object:
    def moved(coordinates: Sequence[float]) -> Floats:
        points = np.reshape(coordinates, (-1, 2)) / (stated.width, stated.height)
        if mirrors:
            points = np.where(mirrors, 1 - points[:, ::-1], points[:, ::-1])
        return np.asarray(points * (width, height))

    box = Box(*np.sort(moved(each.box), axis=0).ravel().tolist())
    if each.corners:
        each = each._replace(corners=tuple(moved(each.corners).ravel().tolist()))
    if not each.mask:
        return each._replace(box=box)
    pixels = np.zeros((stated.height, stated.width), np.uint8)
    pixels[each.mask.box.inside(Box(0, 0, stated.width, stated.height))] = each.mask.decode()
    if mirrors:
        pixels = np.flip(pixels.T, [axis for axis, is_mirrored in zip((1, 0), mirrors, strict=True) if is_mirrored])
    resized = cv2.resize(np.ascontiguousarray(pixels), (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return each._replace(box=box, mask=Mask.of(resized))

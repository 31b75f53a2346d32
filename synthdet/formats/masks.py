"""Masks from polygons and from COCO's run-length encoding (RLE), and back to RLE."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco

from synthdet.core.annotations import Box, Mask, Object
from synthdet.core.imaging import Floats

_COMPRESSED = re.compile(r"[0-o]*[0-O]")
warnings.filterwarnings("ignore", "__array__ implementation", DeprecationWarning, "pycocotools")


def extent(polygons: Sequence[Floats]) -> Box[float]:
    points = np.concatenate(polygons)
    return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def with_mask_of_corners(each: Object, width: int, height: int) -> Object:
    """A rotated box serves as its object's mask, which follows a crop as corners would not."""
    if not each.corners:
        return each
    return each._replace(mask=mask_of_polygons([np.reshape(each.corners, (4, 2))], width, height))


def mask_of_polygons(polygons: Sequence[Floats], width: int, height: int) -> Mask | None:
    """The pixels whose centres lie in any of these polygons, each N x 2. None if there are none."""
    window = extent(polygons).padded().clipped(Box(0, 0, width, height))
    if not window.area:
        return None
    reach = 2 * max(width, height)  # filling takes time by the length of an edge, however far outside it runs
    rings = [(points - window[:2]).clip(-reach, reach).ravel().tolist() for points in polygons]
    filled = coco.decode(coco.merge(coco.frPyObjects(rings, window.height, window.width)))
    return Mask.of(filled, window.left, window.top)


def merged_mask(masks: Sequence[Mask]) -> Mask | None:
    box = extent([np.reshape(mask.box, (2, 2)) for mask in masks]).padded()
    pixels = np.zeros((box.height, box.width), np.uint8)
    for mask in masks:
        pixels[mask.box.inside(box)] |= mask.decode()
    return Mask.of(pixels, box.left, box.top)


def mask_of_rle(rle: dict[str, Any], width: int, height: int) -> Mask | None:
    """Raises ValueError if the RLE is not that of a width x height image."""
    counts, size = rle.get("counts"), [height, width]
    if rle.get("size") != size:
        raise ValueError(f"its `size` is {rle.get('size')}, and the image's is {size}")
    if isinstance(counts, str) and _COMPRESSED.fullmatch(counts):
        encoded: Any = {"size": size, "counts": counts.encode()}
    elif isinstance(counts, list) and sum(counts) == width * height and min(counts) >= 0:
        encoded = _compressed(counts, width, height)
    else:
        raise ValueError("its `counts` do not cover the image")
    pixels = coco.decode(encoded)
    left, top, across, down = map(int, coco.toBbox(encoded))
    pixels = pixels[top : top + down, left : left + across]
    if np.count_nonzero(pixels) != coco.area(encoded):
        raise ValueError("its `counts` do not cover the image")
    return Mask.of(pixels, left, top)


def rle_of(mask: Mask, width: int, height: int) -> tuple[dict[str, Any], int]:
    """The mask as compressed RLE, and its area."""
    flat = np.zeros(mask.box.width * height + 2, np.uint8)  # the box's columns, with a 0 at each end
    flat[1:-1].reshape(-1, height)[:, mask.box.top : mask.box.bottom] = mask.decode().T
    changes = (flat[1:] != flat[:-1]).nonzero()[0] + mask.box.left * height
    runs = np.diff(np.concatenate([[0], changes, [width * height]])).tolist()
    if not runs[-1]:
        runs.pop()
    counts = _compressed(runs, width, height)["counts"]
    return {"size": [height, width], "counts": counts.decode()}, sum(runs[1::2])


def _compressed(runs: list[int], width: int, height: int) -> Any:
    rle: Any = {"size": [height, width], "counts": runs}
    return coco.frPyObjects(rle, height, width)

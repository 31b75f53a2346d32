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
    rows, columns = np.divmod(_vertical_changes(mask), mask.box.width)
    changes = columns * height + rows + (mask.box.left * height + mask.box.top)
    changes.sort()
    if mask.box.height == height:  # a run may carry on from the foot of one column to the head of the next
        places, times = np.unique(changes, return_counts=True)
        changes = places[times == 1]
    edges = np.concatenate([[0], changes, [width * height]])
    runs = edges[1:] - edges[:-1]
    counts = _compressed(runs if runs[-1] else runs[:-1], width, height)["counts"]
    return {"size": [height, width], "counts": counts.decode()}, int(runs[1::2].sum())


def _vertical_changes(mask: Mask) -> Floats:
    """Where a pixel differs from the one above it, as indices along the rows of the box and of one row below.

    That is the mask XOR itself moved down a row, which takes time by its outline and not by its area.
    """
    lengths = mask.lengths()
    edges = lengths[: len(lengths) // 2 * 2].cumsum(dtype=np.int64)
    edges = np.concatenate([edges, edges + mask.box.width])
    edges.sort()
    starts, stops = edges[::2], edges[1::2]
    sizes = stops - starts
    totals = sizes.cumsum()
    return np.asarray(np.arange(totals[-1]) + (stops - totals).repeat(sizes))  # every range(start, stop), joined


def _compressed(runs: list[int] | Floats, width: int, height: int) -> Any:
    rle: Any = {"size": [height, width], "counts": runs}
    return coco.frPyObjects(rle, height, width)

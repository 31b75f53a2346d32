"""The rows of YOLO label files. A row does not say what its numbers are, so the whole folder is the evidence."""

import math
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthdet.core.annotations import Box, Object
from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import text_lines
from synthdet.formats.masks import extent, mask_of_polygons

BOX, TRIANGLE = 4, 6  # numbers in a row, after the class
LEAST, MOST = -1, 2  # a coordinate beyond these is no fraction of the image
ENOUGH_ROWS = 3  # that this many polygons all end on the image's edge is no coincidence


class Row(NamedTuple):
    file: Path
    line: int
    number: float
    """Of its class."""
    values: Sequence[float]

    def fault(self, text: str) -> SynthdetError:
        return SynthdetError(f"{self.file}, line {self.line}: {text}")


class Layout(NamedTuple):
    """What the rows of a dataset hold beside a box or a polygon, and an optional confidence."""

    keypoint_values: int
    has_track_ids: bool


def read_rows(file: Path) -> list[Row]:
    rows = []
    for line, text in enumerate(text_lines(file), 1):
        words = text.split()
        if not words:
            continue
        try:
            row = Row(file, line, float(words[0]), array("d", map(float, words[1:])))
        except ValueError:
            row = Row(file, line, 0, ())
        if len(row.values) < BOX or not math.isfinite(sum(row.values)):
            form = (
                "Put spaces between the numbers, and write decimals with a point. "
                if "," in text or ";" in text
                else ""
            )
            raise row.fault(
                f"`{text[:60]}` is no YOLO row. {form}Write `class x y width height`, as fractions of the image."
            )
        rows.append(row)
    return rows


def layout_of(rows: Sequence[Row], keypoint_values: int) -> Layout:
    """`keypoint_values` is from `kpt_shape`, or 0."""
    keypoint_values = keypoint_values or _flagged_keypoints(rows)
    if keypoint_values:
        return Layout(keypoint_values, False)
    # Ultralytics saves a box or polygon, then a confidence, then a track id; CVAT saves a track id alone.
    longer = [row for row in rows if len(row.values) > BOX]
    even = [row for row in longer if len(row.values) % 2 == 0]
    suspects = even or longer
    if not suspects or not all(row.values[-1].is_integer() for row in suspects):
        return Layout(0, False)
    if not even or any(row.values[-1] > 1 for row in even):
        return Layout(0, True)
    if any(len(row.values) != TRIANGLE for row in even):
        return Layout(0, False)
    if len(even) >= ENOUGH_ROWS or any(len(row.values) == BOX + 1 for row in longer):
        return Layout(0, True)
    raise even[0].fault(
        "these six numbers could be a triangle, or a box with a confidence and a track id. "
        "For a box, remove the last number; for a triangle, repeat its first point at the end."
    )


def object_of(row: Row, layout: Layout, names: Sequence[str], size: tuple[int, int], masks: bool) -> Object:
    if row.number not in range(len(names)):
        raise row.fault(f"class {row.number:g} has no name; only {len(names)} are listed, from 0.")
    shape, confidence = _shape_and_confidence(row, layout)
    if min(shape) < LEAST or max(shape) > MOST:
        raise row.fault("write `class x y width height`, as fractions of the image and not as pixels.")
    label, (width, height) = names[int(row.number)], size
    if len(shape) == BOX:
        x, y, across, down = shape
        box = Box((x - across / 2) * width, (y - down / 2) * height, (x + across / 2) * width, (y + down / 2) * height)
        return Object(label, box, confidence=confidence)
    polygons = [np.reshape(shape, (-1, 2)) * size]
    return Object(label, extent(polygons), mask_of_polygons(polygons, *size) if masks else None, confidence=confidence)


def _shape_and_confidence(row: Row, layout: Layout) -> tuple[Sequence[float], float | None]:
    values = row.values
    if layout.keypoint_values:
        rest = values[BOX + layout.keypoint_values :]
        if len(rest) > 2 or BOX < len(values) < BOX + layout.keypoint_values:
            wanted = BOX + layout.keypoint_values
            raise row.fault(f"`kpt_shape` asks for {wanted} numbers after the class, and it has {len(values)}.")
        return values[:BOX], rest[0] if rest and rest[0] < 1 else None
    if layout.has_track_ids and len(values) > BOX and values[-1].is_integer():
        values = values[:-1]
    if len(values) % 2 == 0:
        return values, None
    if not 0 <= values[-1] <= 1:
        raise row.fault(f"its last number, {values[-1]:g}, is neither a coordinate nor a confidence. Remove it.")
    return values[:-1], values[-1]


def _flagged_keypoints(rows: Sequence[Row]) -> int:
    """How many numbers follow the box, if in every row they are points with a visibility flag of 0, 1 or 2."""
    lengths = {len(row.values) - BOX for row in rows}
    count = max(lengths, default=0)
    if len(lengths) != 1 or count % 3:
        return 0
    flags = {flag for row in rows for flag in row.values[BOX + 2 :: 3]}
    return count if 2 in flags and flags <= {0, 1, 2} else 0

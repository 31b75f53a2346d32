"""Reading CreateML JSON in every known spelling, and making sure of what its numbers mean."""

import json
import math
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.decode import SUFFIXES
from synthdet.core.system.files import class_name
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.json_files import check_other_json, looks_like_createml, read_json
from synthdet.formats.read.labels import Collector, Labels, Reader, Request, UnclearLabelsError, check_units

IMAGE_KEYS = ("image", "imagefilename", "path")
BOX_KEYS = ("annotations", "annotation", "annotions")
_KEYS_OF_A_BOX = {"label", "coordinates", "x", "y", "width", "height"}
OVERSHOOT = 1  # pixels; some tools round the centre and the size separately
SOME_OUTSIDE, MANY_OUTSIDE = 0.02, 0.3  # shares of the boxes; sound files have none outside


class RawBox(NamedTuple):
    """As the file has it: neither what x and y point at, nor the unit, is recorded there."""

    label: str
    x: float
    y: float
    width: float
    height: float
    confidence: float | None


def read_entries(file: Path) -> list[tuple[str, list[RawBox]]] | None:
    """Each entry's image name and boxes, or None if this is JSON of another kind."""
    data = read_json(file, object_pairs_hook=_parsed)
    entries = data if isinstance(data, list) else [data]
    if not any(isinstance(entry, dict) and _is_about_an_image(entry) for entry in entries):
        return None
    read = [_entry(entry, f"{file}, entry {number}") for number, entry in enumerate(entries, 1)]
    if not any(entry.keys() & BOX_KEYS for entry in entries):
        raise SynthdetError(f"{file} names images but has no boxes. Each entry needs an `annotations` list.")
    return read


def _find(folder: Folder) -> list[str]:
    return [name for name in folder.with_suffix(".json") if looks_like_createml(folder.root / name)]


def _read(folder: Folder, files: list[str], request: Request) -> Labels:
    anchor, units = request.read_options.get("anchor"), request.read_options.get("units")
    collector, read = Collector(folder, request), []
    for file in files:
        entries = read_entries(folder.root / file)
        if entries is None:
            continue
        read.append(file)
        check_units(folder.root / file, (box[1:5] for _, boxes in entries for box in boxes), units)
        for name, boxes in entries:
            with collector.problems.noted():
                image = folder.image_listed(name, file)
                size = collector.size_of(image)
                scale = size if units == "fractions" else (1, 1)
                collector.add(file, Annotation(image, *size, tuple(_objects(boxes, anchor == "corner", *scale))))
            boxes.clear()  # so that a large file is never in memory twice
    labels = collector.labels("that no entry names")
    labels.notices += check_other_json(folder, read, "CreateML")
    if not anchor:
        _check_anchor(folder.root, labels.annotations.values())
    return labels


def _parsed(pairs: list[tuple[str, Any]]) -> dict[str, Any] | RawBox:
    """A JSON object with its keys in lower case, or as a RawBox if it is a sound one."""
    keyed = dict(pairs)
    if not _KEYS_OF_A_BOX.issuperset(keyed):
        keyed = {key.strip().lower(): value for key, value in pairs}
    if len(keyed) < len(pairs):
        raise ValueError(f"a key is given twice among {', '.join(key for key, _ in pairs)}")
    if "coordinates" not in keyed:
        return keyed
    try:
        label, at = keyed["label"], keyed["coordinates"]
        x, y, width, height = float(at["x"]), float(at["y"]), float(at["width"]), float(at["height"])
        confidence = keyed.get("confidence")
        if type(label) in (str, int) and math.isfinite(x + y + width + height):
            return RawBox(_label(label), x, y, width, height, None if confidence is None else float(confidence))
    except (TypeError, KeyError, ValueError, OverflowError, SynthdetError):
        pass
    return keyed


@lru_cache(1 << 16)
def _label(given: str | int) -> str:
    if not str(given).strip():
        raise ValueError("blank")
    return class_name(str(given), "")


def _is_about_an_image(entry: dict[str, Any]) -> bool:
    names = [str(entry[key]).lower() for key in IMAGE_KEYS if key in entry]
    if not names:
        return False
    return not entry.keys().isdisjoint(BOX_KEYS) or names[0].endswith(tuple(SUFFIXES))


def _entry(entry: Any, where: str) -> tuple[str, list[RawBox]]:
    name = next((entry[key] for key in IMAGE_KEYS if key in entry), None) if isinstance(entry, dict) else None
    if not isinstance(name, str):
        raise SynthdetError(f"{where} names no image. Give it an `image`.")
    where = f"{where} ({name})"
    if not entry.keys() & BOX_KEYS:
        for key, value in entry.items():
            if value and isinstance(value, list | dict | RawBox):
                raise SynthdetError(f"{where} has `{key}` where `annotations` should be. Rename it.")
    boxes = []
    for given in filter(None, map(entry.get, BOX_KEYS)):
        boxes += given if isinstance(given, list) else [given]
    for box in boxes:
        if not isinstance(box, RawBox):
            if isinstance(box, dict):
                class_name(str(box.get("label")), where)
            raise SynthdetError(
                f"{where}: a box needs a `label`, and `coordinates` with the numbers x, y, width and height. "
                f"Fix {json.dumps(box)[:200]}"
            )
    return name, boxes


def _objects(boxes: list[RawBox], are_corners: bool, across: int, down: int) -> Iterable[Object]:
    for label, x, y, width, height, confidence in boxes:
        left, top = (x, y) if are_corners else (x - width / 2, y - height / 2)
        box = Box(left * across, top * down, (left + width) * across, (top + height) * down)
        yield Object(label, box, confidence=confidence)


def _check_anchor(root: Path, as_centres: Iterable[Annotation]) -> None:
    total = centres = corners = 0
    for annotation in as_centres:
        width, height = annotation.width + OVERSHOOT, annotation.height + OVERSHOOT
        total += len(annotation.objects)
        for each in annotation.objects:
            left, top, right, bottom = each.box
            centres += left < -OVERSHOOT or top < -OVERSHOOT or right > width or bottom > height
            x, y = (left + right) / 2, (top + bottom) / 2
            corners += x < -OVERSHOOT or y < -OVERSHOOT or x + right - left > width or y + bottom - top > height
    evidence = f"{root}: {centres} of {total} boxes reach outside their image if x, y is the centre"
    # One box outside may be a slip, unless it is the only box.
    if centres >= max(min(2, total), SOME_OUTSIDE * total, 1) and corners <= centres / 3:
        raise UnclearLabelsError(
            f"{evidence}, but {corners} if it is the top left corner.",
            "--anchor corner to read corners, or --anchor centre to keep centres and clip",
        )
    if centres >= max(4, MANY_OUTSIDE * total):
        raise UnclearLabelsError(
            f"{evidence}, and {corners} if it is a corner. Were the images resized or turned after labelling?",
            "--anchor centre (or --anchor corner) to clip the boxes, if they are right",
        )


READER = Reader("CreateML", _find, _read)

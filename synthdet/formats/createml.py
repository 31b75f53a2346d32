"""CreateML JSON: one spelling written, every known one read. Coordinates are a centre and a size."""

import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from synthdet.core.annotations import Annotation, Box
from synthdet.core.decode import SUFFIXES
from synthdet.core.errors import SynthdetError
from synthdet.core.files import class_name

IMAGE_KEYS = ("image", "imagefilename", "path")
BOX_KEYS = ("annotations", "annotation", "annotions")


class RawBox(NamedTuple):
    """As the file has it: neither what x and y point at, nor the unit, is recorded there."""

    label: str
    x: float
    y: float
    width: float
    height: float

    def as_box(self, corner: bool) -> Box[float]:
        left, top = (self.x, self.y) if corner else (self.x - self.width / 2, self.y - self.height / 2)
        return Box(left, top, left + self.width, top + self.height)


def write_createml(annotations: Iterable[Annotation], stream: TextIO) -> None:
    stream.write("[")
    for number, annotation in enumerate(annotations):
        boxes = []
        for label, box, *_ in annotation.objects:
            x, y = box.centre
            boxes.append({"label": label, "coordinates": {"x": x, "y": y, "width": box.width, "height": box.height}})
        stream.write((",\n" if number else "\n") + json.dumps({"image": annotation.image, "annotations": boxes}))
    stream.write("\n]\n")


def read_createml(file: Path) -> list[tuple[str, list[RawBox]]] | None:
    """Each entry's image name and boxes, or None if this is JSON of another kind."""
    try:
        data = json.loads(file.read_bytes(), object_pairs_hook=_lower_keys)
    except UnicodeDecodeError:
        raise SynthdetError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SynthdetError(f"{file} is not valid JSON: {error}. Mend it, or export it again.") from None
    entries = data if isinstance(data, list) else [data]
    if not any(isinstance(entry, dict) and _is_about_an_image(entry) for entry in entries):
        return None
    read = [_entry(entry, f"{file}, entry {number}") for number, entry in enumerate(entries, 1)]
    if not any(entry.keys() & BOX_KEYS for entry in entries):
        raise SynthdetError(f"{file} names images but has no boxes. Each entry needs an `annotations` list.")
    return read


def _is_about_an_image(entry: dict[str, Any]) -> bool:
    names = [str(entry[key]).lower() for key in IMAGE_KEYS if key in entry]
    return bool(names and (entry.keys() & BOX_KEYS or names[0].endswith(tuple(SUFFIXES))))


def _lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keyed = {key.strip().lower(): value for key, value in pairs}
    if len(keyed) < len(pairs):
        raise ValueError(f"a key is given twice among {', '.join(key for key, _ in pairs)}")
    return keyed


def _entry(entry: Any, where: str) -> tuple[str, list[RawBox]]:
    name = next((entry[key] for key in IMAGE_KEYS if key in entry), None) if isinstance(entry, dict) else None
    if not isinstance(name, str):
        raise SynthdetError(f"{where} names no image. Give it an `image`.")
    if not entry.keys() & BOX_KEYS:
        for key, value in entry.items():
            if value and isinstance(value, list | dict):
                raise SynthdetError(f"{where} ({name}) has `{key}` where `annotations` should be. Rename it.")
    return name, [box for key in BOX_KEYS for box in _boxes(entry.get(key), f"{where} ({name})")]


def _boxes(given: Any, where: str) -> Iterator[RawBox]:
    for box in given if isinstance(given, list) else [given] if given else []:
        try:
            label, numbers = box["label"], [float(box["coordinates"][key]) for key in RawBox._fields[1:]]
            is_sound = type(label) in (str, int) and str(label).strip() and all(map(math.isfinite, numbers))
        except (TypeError, KeyError, ValueError, OverflowError):
            is_sound = False
        if not is_sound:
            raise SynthdetError(
                f"{where}: a box needs a `label`, and `coordinates` with the numbers x, y, width and height. "
                f"Mend {json.dumps(box)[:200]}"
            )
        yield RawBox(class_name(str(label), where), *numbers)

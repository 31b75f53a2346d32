"""Telling the kinds of JSON label file apart, and parsing them."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError, a_few
from synthdet.formats.read.folder import Folder

HEAD_BYTES = 1 << 20  # enough to reach the first entry that has a box
_IMAGE_KEY = re.compile(r'"\s*(image|imagefilename|path)\s*"\s*:', re.IGNORECASE)
_BOX_KEY = re.compile(r'"\s*(annotations?|annotions|coordinates)\s*"\s*:', re.IGNORECASE)


def looks_like_coco(file: Path) -> bool:
    data = file.read_bytes()
    encoding = json.detect_encoding(data)
    if not encoding.startswith("utf-8"):
        data = data.decode(encoding, "replace").encode()
    return all(key in data for key in (b'"images"', b'"categories"', b'"annotations"'))


def looks_like_createml(file: Path) -> bool:
    head = _head(file)
    return bool(_IMAGE_KEY.search(head) and _BOX_KEY.search(head)) and not looks_like_coco(file)


def looks_like_labelme(file: Path) -> bool:
    head = _head(file)
    return '"shapes"' in head and any(key in head for key in ('"imagePath"', '"imageData"', '"shape_type"'))


JSON_KINDS = looks_like_coco, looks_like_createml, looks_like_labelme


def read_json(file: Path, **hooks: Any) -> Any:
    """A hook should make each box a tuple as it is parsed: millions of dicts would take gigabytes."""
    try:
        return json.loads(_text(file), **hooks)
    except UnicodeDecodeError:
        raise SynthdetError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SynthdetError(f"{file} is not valid JSON: {error}. Fix it, or export it again.") from None


def check_other_json(folder: Folder, read: Collection[str], format_name: str) -> list[str]:
    """Return a notice of it. A file that was cut short looks like no format, and must not cost a split in silence."""
    others = sorted(set(folder.with_suffix(".json")).difference(read))
    for name in others:
        read_json(folder.root / name, object_pairs_hook=lambda _: None)
    if others and read:
        return [f"Passed over JSON that holds no {format_name} boxes: {a_few(others)}"]
    return []


def _head(file: Path) -> str:
    with file.open("rb") as stream:
        data = stream.read(HEAD_BYTES)
    return data.decode(json.detect_encoding(data), "replace")


def _text(file: Path) -> str:
    """Apart from the parsing, so that the bytes are freed first."""
    data = file.read_bytes()
    return data.decode(json.detect_encoding(data))

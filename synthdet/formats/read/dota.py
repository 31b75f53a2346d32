"""Reading DOTA: a text file for each image in `labelTxt/`, with the four corners and the class of each object."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from synthdet.core.annotations import Annotation, Object
from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import class_name, text_lines
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.labels import Collector, Labels, Reader, Request
from synthdet.formats.rotated import object_with_corners

HEADERS = ("imagesource:", "gsd:")


def is_dota_file(name: str) -> bool:
    return name.lower().endswith(".txt") and any(part.startswith("labeltxt") for part in name.lower().split("/")[:-1])


def _find(folder: Folder) -> list[str]:
    return list(filter(is_dota_file, folder.files))


def _read(folder: Folder, files: list[str], request: Request) -> Labels:
    collector = Collector(folder, request)
    for name in files:
        with collector.problems.noted():
            image, objects = folder.image_of(name), tuple(_objects(folder.root / name))
            collector.add(name, Annotation(image, *collector.size_of(image), objects))
    return collector.labels("with no file in labelTxt")


def _objects(file: Path) -> Iterator[Object]:
    for number, line in enumerate(text_lines(file), 1):
        words = line.split()
        if not words or words[0].startswith(HEADERS):
            continue
        try:
            points, label = np.asarray_chkfinite(words[:8], float).reshape(4, 2), words[8]
        except (ValueError, IndexError):
            raise SynthdetError(
                f"{file}, line {number}: `{line[:60]}` is no DOTA row. Write x1 y1 x2 y2 x3 y3 x4 y4 and the class."
            ) from None
        yield object_with_corners(class_name(label, file), points)


READER = Reader("DOTA", _find, _read)

"""Reading DOTA: a text file for each image in `labelTxt/`, with the four corners and the class of each object."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from synthdet.core.annotations import Object
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.decode import picture_size
from synthdet.core.system.files import class_name, text_lines
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.labels import Labels, Problems, Reader, Request, merged_labels, unlabelled
from synthdet.formats.rotated import object_with_corners

HEADERS = ("imagesource:", "gsd:")


def is_dota_file(name: str) -> bool:
    return name.lower().endswith(".txt") and any(part.startswith("labeltxt") for part in name.lower().split("/")[:-1])


def _find(folder: Folder) -> list[str]:
    return list(filter(is_dota_file, folder.files))


def _read(folder: Folder, files: list[str], request: Request) -> Labels:
    listed: dict[str, dict[str, list[Object]]] = {}
    sizes, problems = {}, Problems(request)
    for name in files:
        with problems.noted():
            image, objects = folder.image_of(name), list(_objects(folder.root / name))
            sizes[image] = picture_size(folder.root / image)
            listed.setdefault(image, {})[name] = objects
    notices = problems.check()
    labels = merged_labels(folder.root, listed, sizes)
    labels.notices = notices + unlabelled(folder, labels, "with no file in labelTxt")
    return labels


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

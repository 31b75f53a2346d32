"""COCO, in the folder layout that RF-DETR reads."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Unpack

import numpy as np

from synthdet.core.annotations import Annotation, Mask, Object
from synthdet.core.files import StrPath
from synthdet.dataset.split import SPLITS
from synthdet.formats.exporting import Entry, Exported, Split, export_dataset
from synthdet.formats.opening import Reading, open_dataset


def to_coco(
    folder: StrPath, out: StrPath | None = None, *, split: Split = None, **reading: Unpack[Reading]
) -> Exported:
    """Write train, valid and test in `out` (by default `folder/coco`), each with its images and one JSON."""
    dataset = open_dataset(folder, **reading)
    ids = {name: number for number, name in enumerate(dataset.classes, 1)}
    categories = [{"id": number, "name": name, "supercategory": "object"} for name, number in ids.items()]

    def write(entries: Iterator[Entry], target: Path) -> None:
        with ExitStack() as files:
            # Each file's second list waits in a spool, so that neither is held in memory.
            heads, spools = {}, {}
            for name in SPLITS:
                (target / name).mkdir()
                heads[name] = files.enter_context((target / name / "_annotations.coco.json").open("w", newline="\n"))
                spools[name] = files.enter_context(TemporaryFile("w+", dir=target))
                heads[name].write('{"info": {"description": "Written by synthdet"}, "licenses": [],\n')
                heads[name].write(f'"categories": {json.dumps(categories)},\n"images": [')
            images: Counter[str] = Counter()
            objects: Counter[str] = Counter()
            for entry in entries:
                name, annotation = entry.split, entry.annotation
                images[name] += 1
                size = {"width": annotation.width, "height": annotation.height}
                heads[name].write(_item(images[name], {"file_name": entry.place_image(target / name), **size}))
                for each in annotation.objects:
                    objects[name] += 1
                    links = {"image_id": images[name], "category_id": ids[each.label]}
                    spools[name].write(_item(objects[name], links | _shape(each, annotation)))
            for name in SPLITS:
                heads[name].write('],\n"annotations": [')
                spools[name].seek(0)
                shutil.copyfileobj(spools[name], heads[name])
                heads[name].write("]}\n")

    return export_dataset("coco", dataset, out, split, write, files=0)


def _item(number: int, fields: dict[str, Any]) -> str:
    """Ids start at 1: pycocotools scores a match with id 0 as a miss."""
    return (",\n" if number > 1 else "\n") + json.dumps({"id": number, **fields})


def _shape(each: Object, annotation: Annotation) -> dict[str, Any]:
    box = each.box
    shape: dict[str, Any] = {"bbox": [round(value, 3) for value in (*box[:2], box.width, box.height)], "iscrowd": 0}
    shape |= {"text": each.text} if each.text else {}
    if not each.mask:
        return shape | {"area": round(box.area, 3)}
    runs = _column_runs(each.mask, annotation.width, annotation.height)
    segmentation = {"size": [annotation.height, annotation.width], "counts": _compressed(runs)}
    return shape | {"area": sum(runs[1::2]), "segmentation": segmentation}


def _column_runs(mask: Mask, width: int, height: int) -> list[int]:
    """Run lengths down the columns of the whole image, outside first."""
    flat = np.zeros(mask.box.width * height + 2, np.uint8)  # the box's columns, with a 0 at each end
    flat[1:-1].reshape(-1, height)[:, mask.box.top : mask.box.bottom] = mask.decode().T
    changes = ((flat[1:] != flat[:-1]).nonzero()[0] + mask.box.left * height).tolist()
    runs = [after - before for before, after in pairwise([0, *changes, width * height])]
    return runs if runs[-1] else runs[:-1]


def _compressed(runs: list[int]) -> str:
    """COCO's string form: each run less the one two before it, signed, five bits a character."""
    letters = []
    for number, run in enumerate(runs):
        rest, more = run - runs[number - 2] if number > 2 else run, True
        while more:
            bits, rest = rest & 31, rest >> 5
            more = rest != (-1 if bits & 16 else 0)
            letters.append(48 + bits + 32 * more)
    return bytes(letters).decode()

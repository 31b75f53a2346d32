"""Writing COCO, in the folder layout that RF-DETR reads."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Unpack

from synthdet.core.annotations import Annotation, Object
from synthdet.core.files import StrPath
from synthdet.dataset.shares import SPLITS
from synthdet.dataset.split import SplitOption
from synthdet.formats.exporting import Entry, Exported, export_dataset
from synthdet.formats.masks import rle_of
from synthdet.formats.opening import Reading, open_dataset

DECIMALS = 3


def to_coco(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: SplitOption = None,
    link: bool = False,
    **reading: Unpack[Reading],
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

    return export_dataset("coco", dataset, out, split, write, link, files=0)


def _item(number: int, fields: dict[str, Any]) -> str:
    """Ids start at 1: pycocotools scores a match with id 0 as a miss."""
    return (",\n" if number > 1 else "\n") + json.dumps({"id": number, **fields})


def _shape(each: Object, annotation: Annotation) -> dict[str, Any]:
    left, top, right, bottom = each.box
    bbox = [round(number, DECIMALS) for number in (left, top, right - left, bottom - top)]
    shape: dict[str, Any] = {"bbox": bbox, "iscrowd": 0}
    if each.text:
        shape["text"] = each.text
    if each.confidence is not None:
        shape["score"] = each.confidence
    if each.mask:
        rle, area = rle_of(each.mask, annotation.width, annotation.height)
        return shape | {"area": area, "segmentation": rle}
    return shape | {"area": round(bbox[2] * bbox[3], DECIMALS)}

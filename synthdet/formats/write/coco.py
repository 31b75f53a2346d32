"""Writing COCO, in the folder layout that RF-DETR reads."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Unpack

from synthdet.core.annotations import Annotation, Object
from synthdet.core.system.files import StrPath
from synthdet.dataset.shares import SPLITS
from synthdet.dataset.split import SplitOption
from synthdet.formats.masks import rle_of
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.formats.write.exporting import Entry, Exported, export_dataset, rounded


def to_coco(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: SplitOption = None,
    link: bool = False,
    **read_options: Unpack[ReadOptions],
) -> Exported:
    """Write train, valid and test in `out` (by default `folder/coco`), each with its images and one JSON."""
    dataset = open_dataset(folder, **read_options)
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
                image = {"id": images[name], "file_name": entry.place_image(target / name)}
                image |= {"width": annotation.width, "height": annotation.height}
                _append(heads[name], [image])
                shapes = [
                    {"id": number, "image_id": image["id"], "category_id": ids[each.label], **_shape(each, annotation)}
                    for number, each in enumerate(annotation.objects, objects[name] + 1)
                ]
                objects[name] += len(shapes)
                _append(spools[name], shapes)
            for name in SPLITS:
                heads[name].write('],\n"annotations": [')
                spools[name].seek(0)
                shutil.copyfileobj(spools[name], heads[name])
                heads[name].write("]}\n")

    return export_dataset("coco", dataset, out, split, write, link, files=0)


def _append(stream: IO[str], items: list[dict[str, Any]]) -> None:
    """Continue a JSON list. Ids start at 1: pycocotools scores a match with id 0 as a miss."""
    if items:
        stream.write((",\n" if items[0]["id"] > 1 else "\n") + json.dumps(items)[1:-1])


def _shape(each: Object, annotation: Annotation) -> dict[str, Any]:
    left, top, right, bottom = each.box
    *bbox, area = rounded(left, top, right - left, bottom - top, (right - left) * (bottom - top))
    shape: dict[str, Any] = {"bbox": bbox, "iscrowd": 0, "area": area}
    if each.text:
        shape["text"] = each.text
    if each.confidence is not None:
        shape["score"] = each.confidence
    if each.mask:
        shape["segmentation"], shape["area"] = rle_of(each.mask, annotation.width, annotation.height)
    return shape

"""Writing COCO, in the folder layout that RF-DETR reads."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Unpack

from synthdet.core.annotations import Annotation, Object
from synthdet.core.arguments import checked
from synthdet.core.system.files import StrPath
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.shares import SPLITS
from synthdet.dataset.split import SplitOption
from synthdet.formats.masks import rle_of
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.formats.write.exporting import Entry, Exported, export_dataset, for_each, rounded


@checked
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
    return export_dataset("coco", dataset, out, split, partial(_write, dataset), link, files=0)


def _write(dataset: Dataset, entries: Iterator[Entry], target: Path) -> None:
    ids = {name: number for number, name in enumerate(dataset.classes, 1)}
    categories = [{"id": number, "name": name, "supercategory": "object"} for name, number in ids.items()]
    with ExitStack() as stack:
        # Each file's second list waits in a spool, so that neither is held in memory.
        heads, spools = {}, {}
        for name in SPLITS:
            (target / name).mkdir()
            heads[name] = stack.enter_context((target / name / "_annotations.coco.json").open("w", newline="\n"))
            spools[name] = stack.enter_context(TemporaryFile("w+", dir=target))
            heads[name].write('{"info": {"description": "Written by synthdet"}, "licenses": [],\n')
            heads[name].write(f'"categories": {json.dumps(categories)},\n"images": [')
        images: Counter[str] = Counter()
        objects: Counter[str] = Counter()
        written = stack.enter_context(closing(for_each(partial(_write_entry, target), entries, dataset.count)))
        for entry, (file_name, shapes) in written:
            name, annotation = entry.split, entry.annotation
            images[name] += 1
            image = {"id": images[name], "file_name": file_name, "width": annotation.width, "height": annotation.height}
            _append(heads[name], [image])
            numbered = []
            for each, shape in zip(annotation.objects, shapes, strict=True):
                objects[name] += 1
                numbered.append({"id": objects[name], "image_id": image["id"], "category_id": ids[each.label], **shape})
            _append(spools[name], numbered)
        for name in SPLITS:
            heads[name].write('],\n"annotations": [')
            spools[name].seek(0)
            shutil.copyfileobj(spools[name], heads[name])
            heads[name].write("]}\n")


def _write_entry(target: Path, entry: Entry) -> tuple[str, list[dict[str, Any]]]:
    """Place the image. Return its name, and its annotations without their ids."""
    shapes = [_shape(each, entry.annotation) for each in entry.annotation.objects]
    return entry.place_image(f"{target}/{entry.split}"), shapes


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

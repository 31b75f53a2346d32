"""From a folder in any of the formats to a Dataset: choosing the reader, and checking what it read."""

import gc
import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from synthdet.core.annotations import Annotation, Box
from synthdet.core.errors import SynthdetError, a_few, counted, muted, notice
from synthdet.dataset.dataset import Dataset
from synthdet.formats.read import coco, createml, dota, labelme, voc
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.given_splits import given_splits
from synthdet.formats.read.labels import Labels, Reader, Request
from synthdet.formats.read.yolo import reader as yolo

READERS = tuple(each.READER for each in (createml, coco, yolo, voc, labelme, dota))
"""Where several formats label equally many images, the first is read."""
ROUNDING = 0.01  # pixels; a box that is clipped by less goes uncounted
_FORMATS = """synthdet reads:
  CreateML    a JSON list of images, each with its `annotations`
  COCO        a JSON file with `images`, `annotations` and `categories`
  YOLO        a .txt file for each image, in labels/ or beside it
  Pascal VOC  an .xml file for each image, in Annotations/ or beside it
  LabelMe     a .json file for each image, with its `shapes`
  DOTA        a .txt file for each image, in labelTxt/"""


def open_foreign(folder: Folder, request: Request) -> Dataset:
    with collector_paused():
        labels = _read_best(folder, request)
        splits, unlisted = given_splits(folder, labels)
        if unlisted:
            notice(
                f"Left out {counted(len(unlisted), 'image')} that none of its splits takes in: {a_few(unlisted)}. "
                "To use an image, put it in train, valid or test."
            )
        apart = [_cleaned(labels.annotations.pop(image), Counter()) for image in unlisted]
        return replace(dataset_of(folder, labels, splits, request), unlisted=tuple(apart))


def dataset_of(folder: Folder, labels: Labels, splits: Mapping[str, str], request: Request) -> Dataset:
    faults: Counter[str] = Counter()
    annotations = [_cleaned(each, faults) for each in labels.annotations.values()]
    for fault, count in (+faults).items():
        notice(fault.format(counted(count, "box")))
    held = {each.label for annotation in annotations for each in annotation.objects}
    if not held:
        raise SynthdetError(f"{folder.root} lists {counted(len(annotations), 'image')} but no boxes. Label some first.")
    classes = tuple(dict.fromkeys([*labels.classes, *sorted(held)]))

    files = sorted({*labels.annotations, *(file for files in labels.files.values() for file in files)})
    stats = [(name, (stat := os.stat(f"{folder.root}/{name}")).st_size, stat.st_mtime_ns) for name in files]  # noqa: PTH116
    options = request.read_options.get("anchor") == "corner", request.read_options.get("units") == "fractions"
    fingerprint = hashlib.sha256(ascii((stats, classes, splits, options)).encode()).hexdigest()[:20]
    has_masks = any(each.mask or each.corners for annotation in annotations for each in annotation.objects)
    return Dataset(
        root=folder.root,
        images=folder.root,
        classes=classes,
        count=len(annotations),
        annotations=lambda: annotations,
        fingerprint=fingerprint,
        given_splits=splits,
        has_masks=has_masks,
    )


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of tuples and no cycles, and the garbage collector would go over them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # with the next line, this files them among the old objects, which it seldom visits
        gc.unfreeze()
        if was_enabled:
            gc.enable()


def _read_best(folder: Folder, request: Request) -> Labels:
    found = {reader: files for reader in READERS if (files := reader.find(folder))}
    if found:
        best = _most_complete(folder, found, request) if len(found) > 1 else next(iter(found))
        labels = best.read(folder, found.pop(best), request)
        for reader, files in found.items():
            notice(f"{folder.root} is read as {best.format}. Its {reader.format} labels are not used: {a_few(files)}")
        if labels.annotations:
            return labels
    for name in folder.with_suffix(".json"):
        createml.read_entries(folder.root / name)  # says what is wrong with a file that was meant as labels
    cause = "no labels in a known format" if folder.images else "no images"
    raise SynthdetError(f"{folder.root} holds {cause}. Give the folder that holds both images and labels. {_FORMATS}")


def _most_complete(folder: Folder, found: Mapping[Reader, list[str]], request: Request) -> Reader:
    """The format that labels most images. A damaged one yields only to one that labels most of the folder."""
    labelled, damaged = {}, []
    for reader, files in found.items():
        try:
            with muted():
                labelled[reader] = len(reader.read(folder, files, request._replace(masks=False)).files)
        except SynthdetError:
            damaged.append(reader)
    if damaged and max(labelled.values(), default=0) <= len(folder.images) / 2:
        return damaged[0]
    return max(labelled, key=labelled.__getitem__)


def _cleaned(annotation: Annotation, faults: Counter[str]) -> Annotation:
    """With its boxes clipped to the image, and without empty boxes and exact repeats."""
    width, height = annotation.width, annotation.height
    distinct = dict.fromkeys(annotation.objects)
    faults["Dropped {} that repeated another exactly."] += len(annotation.objects) - len(distinct)
    objects = []
    for each in distinct:
        left, top, right, bottom = each.box
        if 0 <= left < right <= width and 0 <= top < bottom <= height:
            objects.append(each)
        elif (box := each.box.clipped(Box(0.0, 0.0, width, height))).area:
            moved = max(abs(was - now) for was, now in zip(each.box, box, strict=True))
            faults["Clipped {} that reached outside the image."] += moved > ROUNDING
            objects.append(each._replace(box=box))
        else:
            faults["Dropped {} with no width or height inside the image."] += 1
    return replace(annotation, objects=tuple(objects))

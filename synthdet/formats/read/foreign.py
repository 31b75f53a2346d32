"""From a folder in any of the formats to a Dataset: choosing the reader, and checking what it read."""

import gc
import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from synthdet.core.annotations import Annotation, Box
from synthdet.core.errors import SynthdetError, a_few, bullets, counted
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.manifest import Manifest
from synthdet.dataset.store import Store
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
    with _collector_paused():
        labels = _read_best(folder, request)
        splits, unlisted = given_splits(folder, labels)
        if unlisted:
            labels.notices.append(
                f"Left out {counted(len(unlisted), 'image')} that none of its splits takes in: {a_few(unlisted)}. "
                "To use an image, put it in train, valid or test."
            )
        apart = [_cleaned(labels.annotations.pop(image), Counter()) for image in unlisted]
        return replace(_dataset_of(folder, labels, splits, request), unlisted=tuple(apart))


def open_edited(store: Store, manifest: Manifest, request: Request) -> Dataset:
    """A generated dataset whose labels the user has corrected or added to."""
    folder, labels = Folder(store.images), Labels(classes=list(manifest.classes))
    labels.notices.append(f"The labels in {store.images} have been edited, so they are read from there.")
    # The generated boxes are centres, in pixels, and they outnumber any slips among the edits.
    request = request._replace(
        read_options={"anchor": "centre", "classes": request.read_options.get("classes")}, classes=manifest.classes
    )
    with _collector_paused():
        if not store.listing.exists():
            labels.annotations = {each.image: each for each in store.annotations() if folder.at(each.image)}
        for reader in READERS:  # CreateML comes first, so a file that was saved for one image replaces its entry
            files = reader.find(folder)
            if not files:
                continue
            # Its notices are left aside, as it counts the images of the other readers as unlabelled.
            read = reader.read(folder, files, request)
            labels.annotations |= {image: read.annotations[image] for image in read.files}
            labels.files |= read.files
            if reader is not READERS[0]:
                labels.notices.append(f"Using the {reader.format} labels in {a_few(files)}.")
        unlabelled = [image for image in folder.images if image not in labels.annotations]
        if unlabelled:
            labels.notices.append(f"Left out, as no entry names them: {a_few(unlabelled)}")
        for original in store.annotations():
            if original.image in labels.annotations:
                labels.annotations[original.image] = _with_masks(labels.annotations[original.image], original)
        dataset = _dataset_of(folder, labels, {}, request)
    return replace(dataset, root=store.root, is_generated=True, is_edited=True)


def _with_masks(edited: Annotation, original: Annotation) -> Annotation:
    """A box that has not moved keeps its mask, its angle and its transcript."""
    if (edited.width, edited.height) != (original.width, original.height):
        return edited
    unmatched, objects = list(original.objects), []
    for each in edited.objects:
        box = tuple(map(round, each.box))
        same = next((was for was in unmatched if tuple(map(round, was.box)) == box), None)
        if same:
            unmatched.remove(same)
        objects.append(same._replace(label=each.label) if same else each)
    if [each.label for each in objects] != [each.label for each in original.objects]:
        objects = [each._replace(text=None) for each in objects]  # its characters may have changed
    return replace(original, objects=tuple(objects))


def _dataset_of(folder: Folder, labels: Labels, splits: Mapping[str, str], request: Request) -> Dataset:
    faults: Counter[str] = Counter()
    annotations = [_cleaned(each, faults) for each in labels.annotations.values()]
    notices = labels.notices + [fault.format(counted(count, "box")) for fault, count in faults.items() if count]
    held = {each.label for annotation in annotations for each in annotation.objects}
    if not held:
        cause = f"{folder.root} lists {counted(len(annotations), 'image')} but no boxes. Label some first."
        raise SynthdetError(bullets(cause, notices))
    classes = tuple(dict.fromkeys([*labels.classes, *sorted(held)]))

    files = sorted({*labels.annotations, *(file for files in labels.files.values() for file in files)})
    stats = [_stat_of(folder, name) for name in files]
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
        notices=tuple(notices),
    )


def _stat_of(folder: Folder, name: str) -> tuple[str, int, int]:
    stat = os.stat(f"{folder.root}/{name}")  # noqa: PTH116 - a Path costs more than the call
    return name, stat.st_size, stat.st_mtime_ns


@contextmanager
def _collector_paused() -> Iterator[None]:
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
    found = {reader: reader.find(folder) for reader in READERS}
    found = {reader: files for reader, files in found.items() if files}
    labels = Labels()
    if found:
        best = _most_complete(folder, found, request) if len(found) > 1 else next(iter(found))
        labels = best.read(folder, found.pop(best), request)
        for reader, files in found.items():
            unused = f"Its {reader.format} labels are not used: {a_few(files)}"
            labels.notices.append(f"{folder.root} is read as {best.format}. {unused}")
    if labels.annotations:
        return labels
    for name in folder.with_suffix(".json"):
        createml.read_entries(folder.root / name)  # says what is wrong with a file that was meant as labels
    cause = "no labels in a known format" if folder.images else "no images"
    message = f"{folder.root} holds {cause}. Give the folder that holds both images and labels. {_FORMATS}"
    raise SynthdetError("\n".join([*labels.notices, message]))


def _most_complete(folder: Folder, found: Mapping[Reader, list[str]], request: Request) -> Reader:
    """The format that labels most images. A damaged one yields only to one that labels most of the folder."""
    labelled, damaged = {}, []
    for reader, files in found.items():
        try:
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
            continue
        box = each.box.clipped(Box(0.0, 0.0, width, height))
        if box.area:
            moved = max(abs(was - now) for was, now in zip(each.box, box, strict=True))
            faults["Clipped {} that reached outside the image."] += moved > ROUNDING
            objects.append(each._replace(box=box))
        else:
            faults["Dropped {} with no width or height inside the image."] += 1
    return replace(annotation, objects=tuple(objects))

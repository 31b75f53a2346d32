"""Opening a folder of labelled images, whoever made it."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack, get_args

from synthdet.core.annotations import Annotation, Box
from synthdet.core.errors import SynthdetError, UsageError, counted, muted, notice
from synthdet.core.files import DATASET_MARK, StrPath, walk
from synthdet.dataset.dataset import Dataset as Dataset
from synthdet.dataset.manifest import Manifest
from synthdet.dataset.store import Store
from synthdet.formats.createml_folder import Anchor, Units, read_createml_folder
from synthdet.formats.yolo_folder import read_yolo_folder
from synthdet.recipe import Recipe

_SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLIT_NAMES |= dict.fromkeys(("val", "valid", "validation"), "valid")


class Reading(TypedDict, total=False):
    """What other people's files leave unsaid."""

    anchor: Anchor | None
    units: Units | None
    classes: StrPath | None


def holds_labels(folder: StrPath) -> bool:
    """Whether this is a labelled dataset in a known format, as against plain photos. It raises and prints nothing."""
    try:
        with muted():
            open_dataset(folder)
    except SynthdetError as error:
        return "holds no CreateML" not in str(error) and Path(folder).is_dir()
    return True


def open_dataset(folder: StrPath, **reading: Unpack[Reading]) -> Dataset:
    for key, choices in (("anchor", get_args(Anchor)), ("units", get_args(Units))):
        if reading.get(key) not in (None, *choices):
            raise UsageError(f"--{key} is one of {', '.join(choices)}.")
    root = dataset_root(folder)
    store = Store(root)
    if not (manifest := store.read_manifest()):
        return _open_foreign(root, root, reading)
    if store.is_edited(manifest):
        notice(f"The labels in {store.images} have been edited, so they are read from there, without masks.")
        return _open_foreign(root, store.images, reading, manifest.classes)
    if not manifest.listing or store.missing(manifest):
        raise SynthdetError(
            f"{root} is unfinished, or some images were lost or changed. Let the run end, or mend it with: "
            f"synthdet generate --config {store.recipe_file} --out {root}"
        )
    recipe, classes = Recipe.model_validate(manifest.recipe), tuple(manifest.classes)
    return Dataset(
        root,
        store.images,
        classes,
        manifest.count,
        store.annotations,
        manifest.fingerprint,
        recipe,
        has_masks=True,
        is_generated=True,
    )


def dataset_root(folder: StrPath) -> Path:
    """`output/createml` and `output/yolo` mean `output`."""
    root = Path(folder)
    if not root.is_dir():
        raise SynthdetError(f"{root} is not a folder. Give the folder that holds the images and their labels.")
    place = root.resolve()
    if place.name in ("createml", "yolo") and (place.parent / DATASET_MARK).is_dir():
        return root.parent if root.name == place.name else place.parent
    return root


def _open_foreign(root: Path, images: Path, reading: Reading, known: Iterable[str] = ()) -> Dataset:
    files = list(walk(images))
    listed_in = read_createml_folder(images, files, reading.get("anchor"), reading.get("units"))
    annotations = list(listed_in)
    if not annotations:
        names = reading.get("classes")
        annotations, known = read_yolo_folder(images, files, Path(names) if names else None)
    if not annotations:
        raise SynthdetError(f"{root} holds no CreateML JSON and no YOLO labels. Give the folder that holds them.")

    splits = {}
    for annotation in annotations:
        words = annotation.image.lower().split("/")[:-1]
        words += listed_in[annotation].relative_to(images).with_suffix("").parts if listed_in else ()
        if split := next(filter(None, (_SPLIT_NAMES.get(word.lower()) for word in words)), None):
            splits[annotation.image] = split
    if len(splits) == len(annotations) and "train" not in splits.values():  # one split on its own is just images
        splits = {}
    annotations = _clipped(annotations)
    labels = {each.label for annotation in annotations for each in annotation.objects}
    if not labels:
        raise SynthdetError(f"{root} lists {counted(len(annotations), 'image')} but no boxes. Label some first.")
    stats = [(stat.st_size, stat.st_mtime_ns) for stat in ((images / each.image).stat() for each in annotations)]
    classes = tuple(dict.fromkeys([*known, *sorted(labels)]))
    fingerprint = hashlib.sha256(ascii((annotations, classes, splits, stats)).encode()).hexdigest()[:20]
    return Dataset(
        root,
        images,
        classes,
        len(annotations),
        lambda: annotations,
        fingerprint,
        given_splits=splits,
        is_generated=images != root,
    )


def _clipped(annotations: list[Annotation]) -> list[Annotation]:
    clipped = dropped = 0
    sound = []
    for annotation in annotations:
        frame, objects = Box(0.0, 0.0, annotation.width, annotation.height), []
        for each in annotation.objects:
            box = each.box.clipped(frame)
            dropped += not box.area
            if box.area:
                clipped += max(abs(was - now) for was, now in zip(each.box, box, strict=True)) > 0.01
                objects.append(each._replace(box=box))
        sound.append(replace(annotation, objects=tuple(objects)))
    if clipped:
        notice(f"Clipped {counted(clipped, 'box')} that reached outside the image.")
    if dropped:
        notice(f"Dropped {counted(dropped, 'box')} with no width or height inside the image.")
    return sound


def generated_fingerprint(manifest: Manifest) -> str:
    return manifest.fingerprint

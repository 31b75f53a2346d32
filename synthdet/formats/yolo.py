"""YOLO, as Ultralytics reads it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, Unpack, get_args

import yaml

from synthdet.core.annotations import Annotation, Object
from synthdet.core.errors import SynthdetError, UsageError, a_few, notice
from synthdet.core.files import StrPath
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.split import SPLITS
from synthdet.formats.exporting import Entry, Exported, Split, export_dataset
from synthdet.formats.opening import Reading, open_dataset
from synthdet.formats.outlines import oriented_box, polygon

Task = Literal["detect", "segment", "obb"]
LEAST_SIDE = 10  # Ultralytics skips smaller images


def to_yolo(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: Split = None,
    task: Task = "detect",
    **reading: Unpack[Reading],
) -> Exported:
    """Write data.yaml and train, valid and test in `out` (by default `folder/yolo`)."""
    return write_yolo(open_dataset(folder, **reading), out, split, task)


def write_yolo(dataset: Dataset, out: StrPath | None, split: Split, task: Task) -> Exported:
    if task not in get_args(Task):
        raise UsageError(f"--task is one of {', '.join(get_args(Task))}.")
    if task != "detect" and not dataset.has_masks:
        raise SynthdetError(
            f"{dataset.root} has boxes only, and --task {task} needs masks, which only generated datasets have. "
            "Use --task detect."
        )

    def write(entries: Iterator[Entry], target: Path) -> None:
        used = write_entries(entries, target, dataset.classes, task, SPLITS)
        folders = {"train": "train/images", "val": "valid/images"} | ({"test": "test/images"} if "test" in used else {})
        write_data_yaml(target, folders, dataset.classes)

    recipe = dataset.recipe and dataset.recipe.model_dump(mode="json", exclude_defaults=True)  # for training on a copy
    return export_dataset("yolo", dataset, out, split, write, task=task, recipe=recipe)


def write_entries(
    entries: Iterator[Entry], target: Path, classes: Sequence[str], task: Task, splits: Sequence[str]
) -> set[str]:
    """Write each image and its label file, and return the splits that got any."""
    numbers = {name: number for number, name in enumerate(classes)}
    for split in splits:
        for part in ("images", "labels"):
            (target / split / part).mkdir(parents=True)
    used, tiny = set(), []
    for entry in entries:
        annotation = entry.annotation
        entry.place_image(target / entry.split / "images")
        rows = "".join(f"{numbers[each.label]} {_numbers(each, annotation, task)}\n" for each in annotation.objects)
        (target / entry.split / "labels" / f"{entry.stem}.txt").write_bytes(rows.encode())
        used.add(entry.split)
        tiny += [annotation.image] if min(annotation.width, annotation.height) < LEAST_SIDE else []
    if tiny:
        notice(f"Ultralytics will skip images with a side under {LEAST_SIDE} pixels: {a_few(tiny)}")
    return used


def write_data_yaml(target: Path, folders: Mapping[str, object], classes: Sequence[str]) -> Path:
    """With no `path` key, so that the folder can move."""
    text = yaml.safe_dump({**folders, "names": dict(enumerate(classes))}, allow_unicode=True, sort_keys=False)
    (target / "data.yaml").write_bytes(text.encode())
    return target / "data.yaml"


def _numbers(each: Object, annotation: Annotation, task: Task) -> str:
    width, height = annotation.width, annotation.height
    left, top, right, bottom = each.box
    if task == "detect":
        points = [each.box.centre, (each.box.width, each.box.height)]
    elif not each.mask:  # for scoring a segmenter's boxes
        points = [(left, top), (right, top), (right, bottom), (left, bottom)]
    else:
        points = (polygon(each.mask) if task == "segment" else oriented_box(each.mask, width, height)).tolist()
    return " ".join(f"{round(x / width, 6):g} {round(y / height, 6):g}" for x, y in points)

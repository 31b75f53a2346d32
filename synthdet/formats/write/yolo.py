"""Writing YOLO, as Ultralytics reads it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import yaml
from numpy.typing import NDArray

from synthdet.core.annotations import Annotation, Object
from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.imaging import Floats
from synthdet.core.system.files import BLOCK, StrPath
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.origin import origin_of
from synthdet.dataset.shares import SPLITS
from synthdet.dataset.split import SplitOption
from synthdet.formats.masks import mask_of_polygons
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.formats.outlines import oriented_box, polygon
from synthdet.formats.rotated import corners_of
from synthdet.formats.write.exporting import Entry, Exported, export_dataset, for_each

Task = Literal["detect", "segment", "obb"]
LEAST_SIDE = 10  # Ultralytics skips smaller images


@checked
def to_yolo(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: SplitOption = None,
    task: Task = "detect",
    link: bool = False,
    **read_options: Unpack[ReadOptions],
) -> Exported:
    """Write data.yaml and train, valid and test in `out` (by default `folder/yolo`)."""
    dataset = open_dataset(folder, masks=task != "detect", **read_options)
    return write_yolo(dataset, out, split, task, link)


def write_yolo(dataset: Dataset, out: StrPath | None, split: SplitOption, task: Task, link: bool = False) -> Exported:
    if task != "detect" and not dataset.has_masks:
        raise SynthdetError(
            f"{dataset.root} has boxes only, and --task {task} needs masks, polygons or rotated boxes. "
            "Use --task detect."
        )
    without_masks = 0

    def counting(entries: Iterator[Entry]) -> Iterator[Entry]:
        nonlocal without_masks
        for entry in entries:
            without_masks += sum(not (each.mask or each.corners) for each in entry.annotation.objects)
            yield entry

    def write(entries: Iterator[Entry], target: Path) -> None:
        entries = entries if task == "detect" else counting(entries)
        used = write_entries(entries, target, dataset.classes, task, SPLITS, dataset.count)
        folders = {"train": "train/images", "val": "valid/images"}
        if "test" in used:
            folders["test"] = "test/images"
        write_data_yaml(target, folders, dataset.classes)

    # With the recipe, training on a copy of the export has the same defaults.
    recipe = dataset.recipe.model_dump(mode="json", exclude_defaults=True) if dataset.recipe else None
    made = export_dataset(
        "yolo", dataset, out, split, write, link, task=task, recipe=recipe, origin=origin_of(dataset.root)
    )
    if without_masks:
        notice(f"Wrote the bounding box as a rectangle for {counted(without_masks, 'object')} with no mask.")
    return made


def is_yolo_export(folder: Path) -> bool:
    metadata = read_metadata(folder)
    return metadata is not None and metadata.kind == "yolo"


def write_entries(
    entries: Iterator[Entry], target: Path, classes: Sequence[str], task: Task, splits: Sequence[str], count: int = 0
) -> set[str]:
    """Write each image and its label file, and return the splits that got any."""
    numbers = {name: number for number, name in enumerate(classes)}
    for split in splits:
        (target / split / "images").mkdir(parents=True)
        (target / split / "labels").mkdir()
    write = partial(_write_entry, target, numbers, task)
    used, tiny = set(), []
    with closing(for_each(write, entries, count)) as written:
        for entry, _ in written:
            used.add(entry.split)
            if min(entry.annotation.width, entry.annotation.height) < LEAST_SIDE:
                tiny.append(entry.annotation.image)
    if tiny:
        notice(f"Ultralytics will skip images with a side under {LEAST_SIDE} pixels: {a_few(tiny)}")
    return used


def write_data_yaml(target: Path, folders: Mapping[str, object], classes: Sequence[str]) -> Path:
    """With no `path` key, so that the folder can move."""
    text = yaml.safe_dump({**folders, "names": dict(enumerate(classes))}, allow_unicode=True, sort_keys=False)
    (target / "data.yaml").write_bytes(text.encode())
    return target / "data.yaml"


def _write_entry(target: Path, numbers: Mapping[str, int], task: Task, entry: Entry) -> None:
    folder, annotation = f"{target}/{entry.split}", entry.annotation
    entry.place_image(f"{folder}/images")
    rows = [f"{numbers[each.label]} {_numbers(each, annotation, task)}\n" for each in annotation.objects]
    with open(f"{folder}/labels/{entry.stem}.txt", "wb", buffering=BLOCK) as file:  # noqa: PTH123 - for speed
        file.write("".join(rows).encode())


def _numbers(each: Object, annotation: Annotation, task: Task) -> str:
    width, height = annotation.width, annotation.height
    left, top, right, bottom = each.box
    if task == "detect":
        x, y = (left + right) / 2, (top + bottom) / 2
        numbers = [x / width, y / height, (right - left) / width, (bottom - top) / height]
        return " ".join(map(_decimal, numbers))
    points = _outline(each, annotation, task)
    if points.dtype != np.int32:
        return " ".join(map(_decimal, (points / (width, height)).ravel().tolist()))
    # A traced mask has hundreds of points, all on whole pixels, so their text is looked up.
    words = np.empty(points.shape, object)
    words[:, 0] = _fractions_of(width).take(points[:, 0])
    words[:, 1] = _fractions_of(height).take(points[:, 1])
    return " ".join(words.ravel().tolist())


@lru_cache(64)
def _fractions_of(side: int) -> NDArray[np.object_]:
    """The text of each pixel edge from 0 to `side`, as a fraction of it."""
    return np.array([_decimal(edge / side) for edge in range(side + 1)], object)


@lru_cache(1 << 14)  # boxes lie on whole pixels, so the same numbers recur
def _decimal(number: float) -> str:
    return f"{number:.6f}".rstrip("0").rstrip(".")


def _outline(each: Object, annotation: Annotation, task: Task) -> Floats:
    size = annotation.width, annotation.height
    if each.corners:
        corners = np.reshape(each.corners, (4, 2))
        if (corners == corners.clip(0, size)).all():
            return corners
        each = each._replace(mask=mask_of_polygons([corners], *size))  # of which the part in the image is outlined
    if not each.mask:
        return corners_of(each.box)
    if task == "segment":
        return polygon(each.mask)
    return oriented_box(each.mask, annotation.width, annotation.height, each.angle)

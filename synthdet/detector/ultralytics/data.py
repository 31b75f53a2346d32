"""The data.yaml files that Ultralytics reads.

It repairs images in place and writes caches beside their labels, so it is given only copies of the user's images.
"""

import math
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from synthdet.core.errors import SynthdetError, counted, notice
from synthdet.core.files import is_empty, is_litter
from synthdet.dataset.dataset import Dataset
from synthdet.detector.trainer import Mix, TrainingJob
from synthdet.formats.exporting import Entry, entries_of
from synthdet.formats.yolo import Task, write_data_yaml, write_entries

VALIDATION_SHARE = 0.1  # of the training images, where only some of a dataset are used


def training_data(job: TrainingJob) -> Path:
    export = job.export.resolve()
    if job.stream:
        return _streamed_data(job)
    train, valid = export / "train" / "images", export / "valid" / "images"
    if is_empty(valid):
        raise SynthdetError(f"{job.export} has no validation images, which training needs. Add images to the dataset.")
    limit = job.schedule.image_limit
    if not job.mix and not limit:
        return export / "data.yaml"

    folder = job.run / "data"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    sources, count = [train], sum(1 for _ in train.iterdir())
    if limit:
        sources, count = [_subset(train, limit, folder / "train.txt", job.schedule.round_number)], limit
        if job.pasted:
            pasted = replace(job.pasted, classes=job.classes)  # it may have fewer, or another order
            sources.append(_copy(pasted, folder / "pasted", "detect"))
            count += job.pasted.count
        valid = _subset(valid, math.ceil(count * VALIDATION_SHARE), folder / "valid.txt")
    if job.mix:
        sources += _mixed_in(job.mix, count, folder)
    return write_data_yaml(folder, {"train": list(map(str, sources)), "val": str(valid)}, job.classes)


def validation_data(dataset: Dataset, folder: Path, task: Task) -> tuple[Path, list[str]]:
    """The data.yaml, and the stem of each image's copy."""
    images = str(_copy(dataset, folder, task))
    stems = [entry.stem for entry in _entries(dataset)]
    return write_data_yaml(folder, {"train": images, "val": images}, dataset.classes), stems


def _streamed_data(job: TrainingJob) -> Path:
    """Ultralytics needs `train` to name some images, though it is given the stream's in their place."""
    files = sorted(job.export.resolve().glob("*/images/*"))
    listing = _write_list([file for file in files if file.name not in job.not_for_validation], job.run / "valid.txt")
    return write_data_yaml(job.run, {"train": str(listing), "val": str(listing)}, job.classes)


def _subset(images: Path, count: int, listing: Path, number: int = 0) -> Path:
    """List `count` of the images, which follow those of the `number` before. A resumed run gets the same ones."""
    files = sorted(file for file in images.iterdir() if not is_litter(file.name))
    shuffled, count = Random(0).sample(files, len(files)), min(count, len(files))
    return _write_list([shuffled[(number * count + offset) % len(files)] for offset in range(count)], listing)


def _write_list(files: list[Path], listing: Path) -> Path:
    listing.write_text("".join(f"{file}\n" for file in files), encoding="utf-8")
    return listing.resolve()


def _mixed_in(mix: Mix, other_images: int, folder: Path) -> list[Path]:
    """The folder of the real images, once for each time that an epoch shows them; or a list of some of them."""
    images = _copy(mix.dataset, folder, "detect")
    wanted = max(1, round(other_images * mix.share / (1 - mix.share)))
    if wanted < mix.dataset.count:  # as only some of the other images are used, too
        notice(f"Mixing in {wanted:,} of the {counted(mix.dataset.count, 'real image')}.")
        return [_subset(images, wanted, folder / "mix.txt")]
    repeats = math.ceil(wanted / mix.dataset.count)
    notice(f"Mixing in {counted(mix.dataset.count, 'real image')}, each {counted(repeats, 'time')} an epoch.")
    return [images] * repeats


def _copy(dataset: Dataset, folder: Path, task: Task) -> Path:
    """Copy the images and write their labels. Return the folder of the images."""
    write_entries(_entries(dataset), folder, dataset.classes, task, ["real"])
    return (folder / "real" / "images").resolve()


def _entries(dataset: Dataset) -> Iterator[Entry]:
    return entries_of(dataset, ((annotation, "real") for annotation in dataset.annotations()))

"""The data.yaml files that Ultralytics reads.

It repairs images in place and writes caches beside their labels, so it is given only copies of the user's images.
"""

import math
import shutil
from pathlib import Path
from random import Random

from synthdet.core.errors import counted, notice
from synthdet.core.system.files import is_junk
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.split import has_latest_split
from synthdet.detector.trainer import Mix, Stream, TrainingJob
from synthdet.formats.write.exporting import entries_of
from synthdet.formats.write.yolo import Task, is_yolo_export, write_data_yaml, write_entries, write_yolo

VALIDATION_SHARE = 0.1  # of the training images, where only some of a dataset are used


def training_data(job: TrainingJob) -> Path:
    """The data.yaml. It names the dataset's own YOLO export, and anything else is copied into the run."""
    folder = job.run / "data"
    shutil.rmtree(folder, ignore_errors=True)
    if isinstance(job.train, Stream):
        # Ultralytics needs `train` to name some images, though it is given the stream's in their place.
        images = str(_copy(job.valid, folder))
        return write_data_yaml(job.run, {"train": images, "val": images}, job.dataset.classes)
    limit, task = job.schedule.image_limit, job.settings.task
    if job.is_derived:
        train, valid = _copy(job.train, folder / "train", task), _copy(job.valid, folder / "valid", task)
    else:
        export = _current_export(job.dataset, task).resolve()
        train, valid = export / "train" / "images", export / "valid" / "images"
        if not job.mix and not limit:
            return export / "data.yaml"

    folder.mkdir(parents=True, exist_ok=True)
    sources, count = [train], sum(1 for _ in train.iterdir())
    if limit:
        sources, count = [_subset(train, limit, folder / "train.txt")], limit
        valid = _subset(valid, math.ceil(count * VALIDATION_SHARE), folder / "valid.txt")
    if job.mix:
        sources += _mixed_in(job.mix, count, folder)
    return write_data_yaml(folder, {"train": list(map(str, sources)), "val": str(valid)}, job.dataset.classes)


def _current_export(dataset: Dataset, task: Task) -> Path:
    if is_yolo_export(dataset.root):
        return dataset.root
    export = dataset.root / "yolo"
    metadata = read_metadata(export)
    is_of_dataset = metadata and (metadata.kind, metadata.fingerprint) == ("yolo", dataset.fingerprint)
    # Another export may have split the dataset afresh since, and its valid images must not be trained on.
    if not (is_of_dataset and has_latest_split(export, dataset)):
        notice(f"Converting to YOLO in {export}.")
        write_yolo(dataset, export, None, task)
    return export


def _subset(images: Path, count: int, listing: Path) -> Path:
    """List `count` of the images. A resumed run gets the same ones."""
    files = sorted(file for file in images.iterdir() if not is_junk(file.name))
    return _write_list(Random(0).sample(files, min(count, len(files))), listing)


def _write_list(files: list[Path], listing: Path) -> Path:
    listing.write_text("".join(f"{file}\n" for file in files), encoding="utf-8")
    return listing.resolve()


def _mixed_in(mix: Mix, other_images: int, folder: Path) -> list[Path]:
    """The folder of the real images, once for each time that an epoch shows them; or a list of some of them."""
    images = _copy(mix.dataset, folder)
    wanted = max(1, round(other_images * mix.share / (1 - mix.share)))
    if wanted < mix.dataset.count:  # as only some of the other images are used, too
        notice(f"Mixing in {wanted:,} of the {counted(mix.dataset.count, 'real image')}.")
        return [_subset(images, wanted, folder / "mix.txt")]
    repeats = math.ceil(wanted / mix.dataset.count)
    notice(f"Mixing in {counted(mix.dataset.count, 'real image')}, each {counted(repeats, 'time')} an epoch.")
    return [images] * repeats


def _copy(dataset: Dataset, folder: Path, task: Task = "detect") -> Path:
    """Copy the images and write their labels. Return the folder of the images."""
    entries = entries_of(dataset, ((annotation, "real") for annotation in dataset.annotations()))
    write_entries(entries, folder, dataset.classes, task, ["real"])
    return (folder / "real" / "images").resolve()

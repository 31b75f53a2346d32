"""The one answer to "which of these images may be trained on?". Every way into training asks `divide`.

An image is held out if the dataset, a recorded split or a folder's name says so, or if it is a copy of such an image.
The place that the user names may be only a part of a dataset, so the folders just above it count too.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from synthdet.core.errors import SynthdetError, counted, notice
from synthdet.core.imaging.decode import SUFFIXES
from synthdet.core.imaging.duplicates import find_copies
from synthdet.core.imaging.video import is_video
from synthdet.core.system.files import absolute, walk
from synthdet.dataset.dataset import LEVELS_UP, Dataset
from synthdet.dataset.split import record_in, settled_splits
from synthdet.dataset.split_record import name_in_record
from synthdet.formats.opening import ROUGHLY, lists_splits, read_dataset
from synthdet.formats.read.split_names import HELD_OUT, splits_among


@dataclass(frozen=True)
class Division:
    usable: list[Path]
    left_out: int
    """How many of the place's own files are held out."""
    held_out: list[Path]
    """Those files, and the held-out ones in the rest of their dataset."""


def divide(place: Path, dataset: Dataset | None, files: Sequence[Path] | None = None) -> Division:
    """`dataset` is what `labelled_images` gives for `place`. By default, the `files` to divide are its images."""
    if files is None:
        assert dataset
        files = [dataset.images / each.image for each in dataset.annotations()]
    own = {absolute(file): file for file in files}
    held_out = set(_said_to_be_held_out(absolute(place), dataset, set(own)))
    held_out = {file for file in held_out if file.is_file()}
    held_out.update(_copies([file for file in own if file not in held_out], sorted(held_out)))
    usable = [file for path, file in own.items() if path not in held_out]
    return Division(usable, len(own) - len(usable), sorted(held_out))


def training_files(place: Path, flag: str, dataset: Dataset | None, files: Sequence[Path] | None = None) -> Division:
    """As `divide`, and it tells the user what `flag` leaves out."""
    division = divide(place, dataset, files)
    if not division.usable:
        raise SynthdetError(
            f"{flag}: every image in {place} is held out for validation or testing, by its dataset's split or by "
            "the name of a folder that it is in, such as val/ beside train/. Give a folder with training images."
        )
    if division.left_out:
        notice(f"{flag} leaves out the {counted(division.left_out, 'held-out image')} in {place}.")
    return division


def training_part(place: Path, flag: str, dataset: Dataset) -> Dataset:
    """The same as a dataset."""
    division = training_files(place, flag, dataset)
    usable = set(division.usable)
    kept = [each for each in dataset.annotations() if dataset.images / each.image in usable]
    return replace(dataset, annotations=lambda: kept, count=len(kept), held_out=tuple(division.held_out))


def _said_to_be_held_out(place: Path, dataset: Dataset | None, files: set[Path]) -> Iterator[Path]:
    root = absolute(dataset.root) if dataset else None
    settled = _settled(dataset) if dataset else {}
    yield from (file for file, split in settled.items() if split in HELD_OUT)

    top = root or (place if place.is_dir() else place.parent)
    with_files = {file.parent for file in files}
    inside = {folder for parent in with_files for folder in (parent, *parent.parents) if folder.is_relative_to(top)}
    for folder in inside:
        # The dataset has weighed these names already, and --split may have overruled them.
        yield from (file for file in _in_held_out_folders(folder, folder in with_files) if file not in settled)
        if folder != root:
            yield from _recorded_in(folder, files)
    has_own_split = dataset is not None and {"train", "valid"} <= set(dataset.given_splits.values())
    for start in {top, top.resolve()}:
        for folder in start.parents[:LEVELS_UP]:
            with suppress(PermissionError):
                if not has_own_split and _lies_in_a_split(start, folder):
                    yield from _in_held_out_folders(folder, has_own_images=False)
                yield from _recorded_in(folder, files)
                yield from _listed_in(folder, files)


def _lies_in_a_split(place: Path, above: Path) -> bool:
    """`val/mugs` is a part of a dataset if another split has `mugs` too. `~/dev/photos` beside `~/test` is none."""
    name, *below = place.relative_to(above).parts
    splits = _split_folders(above, has_own_images=False)
    if name not in splits or not below:
        return name in splits
    return any((above / other / below[0]).exists() for other in splits if other != name)


def _settled(dataset: Dataset) -> dict[Path, str]:
    images = absolute(dataset.images)
    return {images / image: split for image, split in settled_splits(dataset).items()}


def _split_folders(folder: Path, has_own_images: bool) -> dict[str, str]:
    """Beside loose images, a folder named for a split is no class."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.is_dir()]
    return splits_among(names, may_be_classes=not has_own_images)


def _in_held_out_folders(folder: Path, has_own_images: bool) -> Iterator[Path]:
    for name, split in _split_folders(folder, has_own_images).items():
        if split in HELD_OUT:
            yield from (file for file in walk(folder / name) if file.suffix.lower() in SUFFIXES or is_video(file))


def _recorded_in(folder: Path, files: set[Path]) -> Iterator[Path]:
    """By the split that `folder` got when it was exported or trained on, if that took in any of these files."""
    record = record_in(folder)
    if not record:
        return
    names = {file: file.relative_to(folder).as_posix() for file in files if file.is_relative_to(folder)}
    splits = {file: record.split_of(name, file) for file, name in names.items() if file.is_file()}
    if any(name_in_record(name) in record.by_name for name in names.values()):
        yield from (file for file, split in splits.items() if split in HELD_OUT)
        others = (folder / row.image for row in record.by_name.values() if row.split in HELD_OUT)
        yield from (file for file in others if file not in splits)


def _listed_in(folder: Path, files: set[Path]) -> Iterator[Path]:
    """By a data.yaml or a val.txt in `folder`, if its dataset takes in any of these files."""
    settled = {}
    if lists_splits(folder):
        with suppress(SynthdetError):  # it may be a dataset that has nothing to do with them
            settled = _settled(read_dataset(folder, ROUGHLY))
    if not files.isdisjoint(settled):
        yield from (file for file, split in settled.items() if split in HELD_OUT)


def _copies(files: list[Path], held_out: list[Path]) -> Iterator[Path]:
    """A video counts as one if any of its frames does."""
    yield from find_copies([file for file in files if not is_video(file)], held_out)
    pictures = [file for file in held_out if not is_video(file)]
    yield from (file for file in files if is_video(file) and find_copies(pictures, [file]))

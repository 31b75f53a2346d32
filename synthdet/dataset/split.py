"""The split of a dataset. An image stays in train, valid or test until the user asks for other shares."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from synthdet.core.annotations import Annotation, is_generated_name
from synthdet.core.errors import UsageError, a_few, counted, notice
from synthdet.core.imaging.duplicates import find_copies
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import exports_in
from synthdet.dataset.old_splits import latest_old_record, old_files_of
from synthdet.dataset.placing import labels_in, place_generated, place_others
from synthdet.dataset.shares import DEFAULT_SHARES, parse_shares, shares_text
from synthdet.dataset.split_record import IN_EXPORT, RECORD, Row, SplitRecord, name_in_record
from synthdet.dataset.store import Store

SplitOption = str | Sequence[float] | None
GIVEN = "given"
BESIDE_A_GIVEN_TEST = (0.9, 0.1, 0.0)


@dataclass(frozen=True)
class Split:
    record: SplitRecord
    """To be saved once the export is in place."""
    images: Iterator[tuple[Annotation, str]]
    """Each image with its split. A generated dataset is streamed."""


def split_dataset(dataset: Dataset, option: SplitOption = None, target: Path | None = None) -> Split:
    """`option` is what the user gave as --split, and `target` the folder of the export."""
    record = record_in(dataset.root, dataset)
    if target and not (record and os.access(dataset.root, os.W_OK)):
        record = _copy_in(target, dataset) or record
    record = _as_asked(record, dataset, option)
    if dataset.is_generated and not dataset.is_edited:
        # Only an export of synthdet 0.3 puts generated images in the record, and --overwrite has reused their names.
        record = replace(record, rows=tuple(row for row in record.rows if not is_generated_name(row.image)))
        images = place_generated(dataset.annotations(), record.shares or DEFAULT_SHARES)
    else:
        record, images = _split_other(dataset, record)
    return Split(record, _checked(images, dataset.classes))


def save_record(record: SplitRecord, root: Path) -> bool:
    """Return whether the dataset's folder now holds it."""
    with suppress(OSError):
        if SplitRecord.read(root / RECORD) != record:
            record.write(root / RECORD)
        return True
    return False


def record_in(folder: Path, dataset: Dataset | None = None) -> SplitRecord | None:
    """None if the folder was never split. An earlier release's record moves into the folder, where it can."""
    record = SplitRecord.read(folder / RECORD)
    if record:
        return record
    exports, old_files = [export for export, _ in exports_in(folder)], old_files_of(folder)
    copies = [export / IN_EXPORT for export in exports if (export / IN_EXPORT).is_file()]
    if copies:
        return SplitRecord.read(max(copies, key=os.path.getmtime))
    record = latest_old_record(old_files, exports, dataset)
    if record and old_files and save_record(record, folder):
        with suppress(OSError):
            for file in old_files:
                file.unlink()
    return record


def has_latest_split(export: Path, dataset: Dataset) -> bool:
    """False if the dataset has been split afresh since this export was made."""
    latest, own = record_in(dataset.root, dataset) or SplitRecord(), _copy_in(export, dataset) or SplitRecord()
    has_moved = any(latest.by_name.get(name, row).split != row.split for name, row in own.by_name.items())
    return own.shares == latest.shares and not has_moved


def settled_splits(dataset: Dataset, record: SplitRecord | None = None) -> dict[str, str]:
    """The splits that are not open to choice: as generated, as given, or as recorded.

    For a part of a dataset, they cover the rest of it too.
    """
    record = record or record_in(dataset.root, dataset) or SplitRecord()
    splits = {} if record.shares else dict(dataset.given_splits)
    if "valid" not in splits.values():  # so it is taken from the given train
        splits = {image: split for image, split in splits.items() if split == "test"}
    if dataset.is_generated:  # by the labels as they were generated, so that no edit moves an image
        for each, split in place_generated(Store(dataset.root).annotations(), record.shares or DEFAULT_SHARES):
            splits[each.image] = record.by_name.get(each.image, Row(split, "")).split
    recorded = (image for image in record.by_name if (dataset.images / image).is_file())
    for image in {*(each.image for each in dataset.annotations()), *recorded}.difference(splits):
        found = record.split_of(image, dataset.images / image)
        if found:
            splits[image] = found
    return splits


def _copy_in(export: Path, dataset: Dataset) -> SplitRecord | None:
    """Unless the export was made from another dataset."""
    record = SplitRecord.read(export / IN_EXPORT) or latest_old_record((), [export], dataset)
    names = (name_in_record(each.image) for each in dataset.annotations())
    return record if record and (dataset.is_generated or not record.by_name.keys().isdisjoint(names)) else None


def _as_asked(earlier: SplitRecord | None, dataset: Dataset, option: SplitOption) -> SplitRecord:
    record = earlier or SplitRecord()
    if option is None or (isinstance(option, str) and not option):
        if record.shares and (record.shares != DEFAULT_SHARES or dataset.given_splits):
            notice(f"Keeping the split of the earlier export, {shares_text(record.shares)}.")
        return record
    wants_given = isinstance(option, str) and option == GIVEN
    if wants_given and not dataset.given_splits:
        raise UsageError(f"{dataset.root} came with no split. Give --split three shares, such as 85/10/5.")
    shares = None if wants_given else parse_shares(option)
    holds_out = any(split != "train" for split in dataset.given_splits.values())
    if shares == record.shares or (not record.shares and shares == DEFAULT_SHARES and not holds_out):
        return record
    if earlier:
        notice("The images are split afresh, so do not score an earlier model on the new valid and test.")
    return SplitRecord(shares)


def _split_other(dataset: Dataset, record: SplitRecord) -> tuple[SplitRecord, Iterator[tuple[Annotation, str]]]:
    annotations = sorted(dataset.annotations(), key=lambda annotation: annotation.image)
    settled = settled_splits(dataset, record)
    splits = {each.image: settled[each.image] for each in annotations if each.image in settled}
    given = set() if record.shares else set(dataset.given_splits.values())
    if len(splits) < len(annotations):
        shares, sharing = record.shares or DEFAULT_SHARES, annotations
        if given and "valid" not in given:
            notice("The dataset has no validation split, so one is taken from its training images.")
        if "test" in given:
            # An image of the given train may go to valid, but must not follow one that is like it into test.
            shares, sharing = BESIDE_A_GIVEN_TEST, [each for each in annotations if splits.get(each.image) != "test"]
        splits |= place_others(dataset.images, sharing, splits, shares)
    if given:
        splits |= _copies_of_held_out(dataset.images, splits)
    # Given splits are recorded too, so that none moves if the user deletes all of valid.
    by_rule = {image for image in splits if dataset.is_generated and is_generated_name(image)} - record.by_name.keys()
    record = record.with_images(dataset.images, {image: splits[image] for image in sorted(splits.keys() - by_rule)})
    return record, ((annotation, splits[annotation.image]) for annotation in annotations)


def _copies_of_held_out(folder: Path, splits: dict[str, str]) -> dict[str, str]:
    """Each goes where its twin is."""
    train = {folder / image: image for image, split in splits.items() if split == "train"}
    held_out = {folder / image: split for image, split in splits.items() if split != "train"}
    moved = {train[file]: held_out[twin] for file, twin in find_copies(list(train), list(held_out)).items()}
    if moved:
        notice(f"Kept {counted(len(moved), 'image')} out of train, being in valid or test too: {a_few(moved)}")
    return moved


def _checked(images: Iterator[tuple[Annotation, str]], classes: Sequence[str]) -> Iterator[tuple[Annotation, str]]:
    unseen, has_valid = set(classes), False
    for annotation, split in images:
        if split == "train" and unseen:
            unseen -= labels_in([annotation])
        has_valid |= split == "valid"
        yield annotation, split
    absent = [name for name in classes if name in unseen]
    if absent:
        notice(f"No training image holds {a_few(absent)}. Add images, or those classes cannot be learnt.")
    if not has_valid:
        notice("valid is empty: no image could be spared, or its share is 0. Training needs some; add images.")

"""The split of a dataset. An image stays in train, valid or test until the user asks for other shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from synthdet.core.annotations import Annotation, is_generated_name
from synthdet.core.errors import UsageError, a_few, notice
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.placing import labels_in, place_generated, place_others
from synthdet.dataset.shares import DEFAULT_SHARES, parse_shares, shares_text
from synthdet.dataset.split_record import SplitRecord, read_record, save_record, splits_in_other_folders
from synthdet.dataset.store import Store

SplitOption = str | Sequence[float] | None
Images = Iterator[tuple[Annotation, str]]
GIVEN = "given"
BESIDE_A_GIVEN_TEST = (0.9, 0.1, 0.0)


@dataclass(frozen=True)
class Split:
    record: SplitRecord
    """To be saved once the export is in place."""
    images: Images
    """Each image with its split. A generated dataset is streamed."""


def split_dataset(dataset: Dataset, option: SplitOption = None, target: Path | None = None) -> Split:
    """`option` is what the user gave as --split, and `target` the folder of the export. This writes nothing."""
    earlier = read_record(dataset, target) or SplitRecord()
    return _split(dataset, earlier, _as_asked(earlier, dataset, option))


def split_for_training(dataset: Dataset) -> dict[str, str]:
    """The split of each held-out image. It is recorded as an export's is, so that every later one agrees."""
    earlier = read_record(dataset) or SplitRecord()
    chosen = _split(dataset, earlier, earlier)
    held_out = {annotation.image: split for annotation, split in chosen.images if split != "train"}
    save_record(chosen.record, dataset)
    return held_out


def held_out_images(dataset: Dataset) -> frozenset[str]:
    """The images that are in valid or test: as given, as generated, or as placed by an export."""
    splits = list(_settled(dataset, read_record(dataset) or SplitRecord()).items())
    if not dataset.is_generated:
        splits += splits_in_other_folders(dataset)
    return frozenset(image for image, split in splits if split != "train")


def _split(dataset: Dataset, earlier: SplitRecord, asked: SplitRecord) -> Split:
    split = _split_generated if dataset.is_generated and not dataset.is_edited else _split_other
    record, images = split(dataset, asked)
    revision = earlier.revision if record == earlier else earlier.revision + 1
    return Split(replace(record, revision=revision), _checked(images, dataset.classes))


def _as_asked(record: SplitRecord, dataset: Dataset, option: SplitOption) -> SplitRecord:
    if not option:
        if record.shares and (record.shares != DEFAULT_SHARES or dataset.given_splits):
            notice(f"Keeping the split of the earlier export, {shares_text(record.shares)}.")
        return record
    if option == GIVEN and not dataset.given_splits:
        raise UsageError(f"{dataset.root} came with no split. Give --split three shares, such as 85/10/5.")
    shares = None if option == GIVEN else parse_shares(option)
    is_default = not record.shares and shares == DEFAULT_SHARES and not _holds_out(dataset)
    if shares == record.shares or is_default:
        return record
    if record.revision or record.placed:
        notice("The images are split afresh, so do not score an earlier model on the new valid and test.")
    return SplitRecord(shares)


def _split_generated(dataset: Dataset, record: SplitRecord) -> tuple[SplitRecord, Images]:
    # Only an export of synthdet 0.3 puts generated images in the record, and --overwrite has reused their names.
    placed = {image: split for image, split in record.placed.items() if not is_generated_name(image)}
    return replace(record, placed=placed), place_generated(dataset.annotations(), record.shares or DEFAULT_SHARES)


def _split_other(dataset: Dataset, record: SplitRecord) -> tuple[SplitRecord, Images]:
    annotations = sorted(dataset.annotations(), key=lambda annotation: annotation.image)
    splits, by_content = _settled(dataset, record), dict(record.by_content)
    # Given splits are recorded too, so that none moves if the user deletes all of valid.
    placed = {image: split for image, split in splits.items() if not _is_generated(dataset, image)}
    if len(splits) < len(annotations):
        shares, sharing = record.shares or DEFAULT_SHARES, annotations
        given = set() if record.shares else set(dataset.given_splits.values())
        if given and "valid" not in given:
            notice("The dataset has no validation split, so one is taken from its training images.")
        if "test" in given:
            # An image of the given train may go to valid, but must not follow one that is like it into test.
            shares, sharing = BESIDE_A_GIVEN_TEST, [each for each in annotations if splits.get(each.image) != "test"]
        placed |= place_others(dataset.images, sharing, splits, by_content, shares)
        splits |= placed
    images = ((annotation, splits[annotation.image]) for annotation in annotations)
    return replace(record, by_content=by_content).with_placed(dataset.images, placed), images


def _is_generated(dataset: Dataset, image: str) -> bool:
    return dataset.is_generated and is_generated_name(image)


def _holds_out(dataset: Dataset) -> bool:
    return any(split != "train" for split in dataset.given_splits.values())


def _settled(dataset: Dataset, record: SplitRecord) -> dict[str, str]:
    """The splits that are not open to choice."""
    given = {} if record.shares else dict(dataset.given_splits)
    if "valid" not in given.values():  # so it is taken from the given train
        given = {image: split for image, split in given.items() if split == "test"}
    generated = {}
    if dataset.is_generated:  # by the labels as they were generated, so that no edit moves an image
        pairs = place_generated(Store(dataset.root).annotations(), record.shares or DEFAULT_SHARES)
        generated = {annotation.image: split for annotation, split in pairs}

    def split_of(image: str) -> str | None:
        if image in generated:
            return record.placed.get(image, generated[image])
        return given.get(image) or record.split_of(image, dataset.images / image)

    splits = {each.image: split_of(each.image) for each in dataset.annotations()}
    return {image: split for image, split in splits.items() if split}


def _checked(images: Images, classes: Sequence[str]) -> Images:
    unseen, has_valid = set(classes), False
    for annotation, split in images:
        if split == "train" and unseen:
            unseen -= labels_in([annotation])
        has_valid |= split == "valid"
        yield annotation, split
    if absent := [name for name in classes if name in unseen]:
        notice(f"No training image holds {a_few(absent)}. Add images, or those classes cannot be learnt.")
    if not has_valid:
        notice("valid is empty: no image could be spared, or its share is 0. Training needs some; add images.")

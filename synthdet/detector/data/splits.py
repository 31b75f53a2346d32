"""What a run trains on: a dataset in its splits, or the stream that the dataset is the start of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from synthdet.core.annotations import PHOTO_GROUP, Annotation
from synthdet.core.errors import SynthdetError, bullets
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.origin import Origin, origin_of
from synthdet.dataset.split import save_record, split_dataset
from synthdet.dataset.store import Store
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.formats.write.yolo import Task, is_yolo_export
from synthdet.generator import Generator
from synthdet.recipe import Recipe
from synthdet.run.provenance import manifest_of
from synthdet.sources.backgrounds import Backgrounds


@dataclass(frozen=True)
class RealSources:
    """The real pictures that a generated dataset was made from."""

    origin: Origin

    @classmethod
    def of(cls, root: Path) -> Self | None:
        origin = origin_of(root)
        return cls(origin) if origin else None

    @cached_property
    def backgrounds(self) -> Backgrounds | None:
        """None if it had none, or if they have gone."""
        folder = self.origin["backgrounds"]
        return Backgrounds(Path(folder)) if folder and Path(folder).exists() else None


@dataclass(frozen=True)
class TrainingData:
    dataset: Dataset
    train: Dataset
    valid: Dataset
    test: Dataset

    @cached_property
    def sources(self) -> RealSources | None:
        return RealSources.of(self.dataset.root)


def open_for_training(root: Path, task: Task, read_options: ReadOptions) -> Dataset:
    """`root` is a dataset, or an export of `to_yolo`, which knows the recipe that it came from."""
    dataset = open_dataset(root, masks=task != "detect", **read_options)
    metadata = read_metadata(root)
    if not (metadata and is_yolo_export(root)):
        return dataset
    keys = metadata.options["recipe"]
    recipe = None if keys is None else Recipe.model_validate(keys)
    return replace(dataset, fingerprint=metadata.fingerprint, recipe=recipe)


def task_of(root: Path) -> Task:
    """What the dataset was last exported for."""
    metadata = read_metadata(root if is_yolo_export(root) else root / "yolo")
    task: Task = metadata.options.get("task", "detect") if metadata else "detect"
    return task


def in_splits(dataset: Dataset) -> TrainingData:
    if is_yolo_export(dataset.root):
        held_out = {image: split for image, split in dataset.given_splits.items() if split != "train"}
    else:
        chosen = split_dataset(dataset)
        held_out = {annotation.image: split for annotation, split in chosen.images if split != "train"}
        save_record(chosen.record, dataset.root)

    def part(split: str, count: int) -> Dataset:
        return _filtered(dataset, lambda each: held_out.get(each.image, "train") == split, count)

    valid = sum(split == "valid" for split in held_out.values())
    train = part("train", dataset.count - len(held_out))
    return TrainingData(dataset, train, part("valid", valid), part("test", len(held_out) - valid))


def validation_for_stream(dataset: Dataset) -> Dataset:
    """A stream trains on every labelled background photo, so an image that was pasted on one cannot validate it."""

    def is_free(annotation: Annotation) -> bool:
        return not (annotation.group or "").startswith(PHOTO_GROUP)

    count = sum(map(is_free, dataset.annotations()))
    if not count:
        raise SynthdetError(
            "Every image of this stream has a labelled photo as its background, which leaves none to validate on. "
            "Generate a dataset and train on that: its split keeps some of the photos for validation."
        )
    return _filtered(dataset, is_free, count)


def resumed_generator(root: Path, recipe: Recipe | None = None) -> Generator:
    """The generator of the stream that began in `root`, from its saved recipe or from one that must agree with it.

    The sprites are read afresh, so without this check a resumed run could learn other things under the old names.
    Library versions may differ: no image is kept, and refusing would lose the training so far.
    """
    store = Store(root)
    generator = Generator(None, recipe or store.recipe_file)
    began = store.read_manifest()
    changes = began.conflicts(manifest_of(generator, began.count), is_whole=True) if began else []
    if changes:
        differences = bullets(f"The recipe or its sources differ from those that {root} began with:", changes)
        raise SynthdetError(
            f"{differences}\nUndo that, or start a new run: `synthdet train --stream` with --overwrite and no --resume."
        )
    return generator


def _filtered(dataset: Dataset, is_kept: Callable[[Annotation], bool], count: int) -> Dataset:
    def annotations() -> Iterator[Annotation]:
        return filter(is_kept, dataset.annotations())

    return replace(dataset, annotations=annotations, count=count)

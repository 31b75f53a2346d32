"""What a run trains on: a dataset with its YOLO export, or the stream that the dataset is the start of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from synthdet.compose.generator import Generator
from synthdet.core.annotations import PHOTO_GROUP
from synthdet.core.errors import SynthdetError, bullets, muted, notice
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.split_record import has_latest_split
from synthdet.dataset.store import Store
from synthdet.formats.opening import Reading, open_dataset
from synthdet.formats.yolo import Task, write_yolo
from synthdet.recipe import Recipe
from synthdet.run.provenance import manifest_of


@dataclass(frozen=True)
class TrainingData:
    dataset: Dataset
    export: Path
    task: Task

    def update_export(self) -> None:
        if not self._is_export_current():
            notice(f"Converting to YOLO in {self.export}.")
            write_yolo(self.dataset, self.export, None, self.task)

    def count_training_images(self) -> int:
        return sum(1 for _ in self.images_in("train"))

    def images_in(self, split: str) -> Iterator[Path]:
        return self.export.glob(f"{split}/images/*")

    def _is_export_current(self) -> bool:
        metadata = read_metadata(self.export)
        if not metadata or (metadata.kind, metadata.fingerprint) != ("yolo", self.dataset.fingerprint):
            return False
        if self.export == self.dataset.root:
            return True
        # Another export may have split the dataset afresh since, and its valid images must not be trained on.
        return has_latest_split(self.export, self.dataset)


def open_training_data(root: Path, reading: Reading) -> TrainingData:
    """`root` is a dataset, or an export of `to_yolo`, which knows the recipe that it came from."""
    metadata = read_metadata(root)
    if not metadata or metadata.kind != "yolo":
        task = task_of(root / "yolo")
        return TrainingData(open_dataset(root, masks=task != "detect", **reading), root / "yolo", task)
    dataset = open_dataset(root, masks=False, **reading)
    keys = metadata.options["recipe"]
    recipe = None if keys is None else Recipe.model_validate(keys)
    return TrainingData(replace(dataset, fingerprint=metadata.fingerprint, recipe=recipe), root, task_of(root))


def task_of(export: Path) -> Task:
    metadata = read_metadata(export)
    task: Task = metadata.options.get("task", "detect") if metadata else "detect"
    return task


def resumed_generator(root: Path, recipe: Recipe | None = None) -> Generator:
    """The generator of the stream that began in `root`, from its saved recipe or from one that must agree with it.

    The sprites are read afresh, so without this check a resumed run could learn other things under the old names.
    Library versions may differ: no image is kept, and refusing would lose the training so far.
    """
    store = Store(root)
    with muted():
        generator = Generator(None, recipe or store.recipe_file)
    began = store.read_manifest()
    if began and (changes := began.conflicts(manifest_of(generator, began.count), is_whole=True)):
        differences = bullets(f"The recipe or its sources differ from those that {root} began with:", changes)
        raise SynthdetError(
            f"{differences}\nUndo that, or start a new run: `synthdet train --stream` with --overwrite and no --resume."
        )
    return generator


def images_on_labelled_photos(dataset: Dataset) -> frozenset[str]:
    """A stream trains on every labelled background photo, so an image that was pasted on one cannot validate it."""
    images = frozenset(each.image for each in dataset.annotations() if (each.group or "").startswith(PHOTO_GROUP))
    if len(images) == dataset.count:
        raise SynthdetError(
            "Every image of this stream has a labelled photo as its background, which leaves none to validate on. "
            "Generate a dataset and train on that: its split keeps some of the photos for validation."
        )
    return images

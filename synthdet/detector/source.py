"""What a run trains on: a dataset with its YOLO export, or the stream that the dataset is the start of."""

from dataclasses import dataclass, replace
from pathlib import Path

from synthdet.compose.generator import Generator
from synthdet.core.errors import SynthdetError, bullets, muted, notice
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.store import Store
from synthdet.formats.opening import Reading, open_dataset
from synthdet.formats.yolo import Task, write_yolo
from synthdet.recipe import Recipe
from synthdet.run.provenance import manifest_of


@dataclass(frozen=True)
class Source:
    dataset: Dataset
    export: Path
    task: Task

    def update_export(self) -> None:
        metadata = read_metadata(self.export)
        if not metadata or (metadata.kind, metadata.fingerprint) != ("yolo", self.dataset.fingerprint):
            notice(f"Converting to YOLO in {self.export}.")
            write_yolo(self.dataset, self.export, None, self.task)

    def count_training_images(self) -> int:
        return sum(1 for _ in (self.export / "train" / "images").iterdir())


def open_source(root: Path, reading: Reading) -> Source:
    """`root` is a dataset, or an export of `to_yolo`, which knows the recipe that it came from."""
    dataset, metadata = open_dataset(root, **reading), read_metadata(root)
    if not metadata or metadata.kind != "yolo":
        return Source(dataset, root / "yolo", task_of(root / "yolo"))
    keys = metadata.options["recipe"]
    recipe = None if keys is None else Recipe.model_validate(keys)
    return Source(replace(dataset, fingerprint=metadata.fingerprint, recipe=recipe), root, task_of(root))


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

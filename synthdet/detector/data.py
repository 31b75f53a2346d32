"""The data.yaml that a training run reads: an export, the same with real images mixed in, or a stream."""

import math
import shutil
from pathlib import Path

from synthdet.compose.generator import Generator
from synthdet.core.errors import SynthdetError, bullets, counted, muted, notice
from synthdet.core.files import is_empty
from synthdet.dataset.store import Store
from synthdet.detector.real import lay_out
from synthdet.formats.opening import Dataset
from synthdet.formats.yolo import write_data_yaml
from synthdet.recipe import Recipe
from synthdet.run.provenance import manifest_of

MIX_SHARE = 0.25  # of the images in an epoch


def stored_data(run: Path, dataset: Dataset, export: Path, mix: Dataset | None) -> Path:
    if is_empty(export / "valid" / "images"):
        raise SynthdetError(f"{export} has no validation images, which training needs. Add images to the dataset.")
    if not mix:
        return export / "data.yaml"
    shutil.rmtree(run / "mix", ignore_errors=True)
    made, real = (export / "train" / "images").resolve(), lay_out(mix, run / "mix").resolve()
    repeats = math.ceil(sum(1 for _ in made.iterdir()) * MIX_SHARE / (1 - MIX_SHARE) / mix.count)
    notice(f"Mixing in {counted(mix.count, 'real image')}, each {counted(repeats, 'time')} an epoch.")
    folders = {"train": [str(made), *[str(real)] * repeats], "val": str((export / "valid" / "images").resolve())}
    return write_data_yaml(run / "mix", folders, dataset.classes)


def streamed_data(run: Path, dataset: Dataset, export: Path, images: int) -> Path:
    folders = [str(folder.resolve()) for folder in sorted(export.glob("*/images")) if not is_empty(folder)]
    log = run / "results.csv"  # a line for each epoch done, so that a resumed run starts on new images too
    epoch = len(log.read_bytes().splitlines()) if log.exists() else 0
    stream = {"recipe": str(Store(dataset.root).recipe_file.resolve()), "images": images, "epoch": epoch}
    return write_data_yaml(run, {"train": folders, "val": folders, "stream": stream}, dataset.classes)


def check_same_stream(root: Path, recipe: Recipe | None = None) -> None:
    """A stream reads its recipe and sprites afresh, so a resumed run could learn other things under the old names.

    Versions may differ: no image is kept, and refusing would lose the training so far.
    """
    store = Store(root)
    with muted():
        generator = Generator(recipe=recipe or store.recipe_file)
    if (old := store.read_manifest()) and (changes := old.conflicts(manifest_of(generator, old.count), is_whole=True)):
        differences = bullets(f"The recipe or its sources differ from those that {root} began with:", changes)
        raise SynthdetError(
            f"{differences}\nUndo that, or start a new run: `synthdet train --stream` with --overwrite and no --resume."
        )

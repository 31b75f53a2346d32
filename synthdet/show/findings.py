"""What a person should know about a dataset before training on it, in plain words."""

import shlex
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from synthdet.core.errors import a_few
from synthdet.recipe import Recipe
from synthdet.show.stats import TINY, TRAINING_SIDE, DatasetStats, quantile
from synthdet.sources.like import RealScenes

FEW = 15  # objects of one class
MOST_TINY, MOST_CROWDED_OUT = 0.05, 0.1  # of the objects
SIZE_TOLERANCE = 1.15  # a detector copes with this much more or less than it was shown
MOST_MISSED = 0.2  # of a class's real boxes


class Finding(NamedTuple):
    title: str
    text: str
    flags: str = ""


def dataset_findings(stats: DatasetStats) -> Iterator[Finding]:
    usual = statistics.median(stats.classes.values())
    if rare := [f"{name} ({count})" for name, count in stats.classes.items() if count < max(FEW, usual / 4)]:
        yield Finding("Rare classes", f"Too few objects to learn well: {a_few(rare, 12)}. Add images that hold them.")
    spellings = Counter(name.casefold() for name in stats.classes)
    if twins := [name for name in stats.classes if spellings[name.casefold()] > 1]:
        yield Finding("Names that differ only in case", f"Each is a class of its own: {a_few(twins, 12)}.")
    if stats.tiny > MOST_TINY * stats.objects:
        yield Finding(
            "Objects too small",
            f"{stats.tiny / stats.objects:.0%} of the objects are under {TINY} pixels long at a training "
            f"size of {TRAINING_SIDE}. Use larger objects, or train with a larger --imgsz.",
        )
    if stats.shrunk + stats.left_out > MOST_CROWDED_OUT * stats.objects:
        yield Finding(
            "Crowded images",
            f"{stats.shrunk:,} objects were shrunk and {stats.left_out:,} left out. Lower --objects or --object-size.",
        )


def real_findings(made: DatasetStats, real: RealScenes, folder: Path, recipe: Recipe | None) -> Iterator[Finding]:
    """`real` measures the labelled images in `folder`, as `--like` does."""
    if unknown := [name for name in real.sizes if name not in made.classes]:
        yield Finding("Real classes with no match", f"Only the real images hold {a_few(unknown, 12)}. Check the names.")
    (canvas, _), misses = made.shapes.most_common(1)[0], []
    for name, sizes in real.sizes.items():
        if not made.classes[name]:
            continue
        low, high = _size_range(made, name, recipe)
        missed = sum(not low / SIZE_TOLERANCE <= size <= high * SIZE_TOLERANCE for size in sizes)
        if missed > MOST_MISSED * len(sizes):
            least, most = real.size_range(name, canvas)
            misses.append(f"{name} ({missed / len(sizes):.0%} missed; --object-size {least:.2f}:{most:.2f} would fit)")
    if misses:
        yield Finding(
            "The recipe misses the real sizes",
            f"Many real objects are smaller or larger than this dataset's: {a_few(misses, 12)}. To fit each class's "
            "sizes, generate again with this flag in place of --size, --objects and --object-size (and then score on "
            "other real images):",
            f"--like {shlex.quote(folder.as_posix())}",
        )


def _size_range(made: DatasetStats, name: str, recipe: Recipe | None) -> tuple[float, float]:
    """A class's boxes, over the image's long side. A small dataset shows less than its recipe's whole range."""
    low, high = (quantile(made.class_sizes[name], share) for share in (0.01, 0.99))
    if recipe and recipe.layout.close < 1:
        least, most = recipe.sizes_of(name)
        short_side = min(recipe.size) / max(recipe.size)
        low, high = min(low, least * short_side), max(high, most * short_side)
    return low, high

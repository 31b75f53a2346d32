"""What a person should know about a dataset before training on it, in plain words."""

import statistics
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.arrays import Floats, Pixels
from synthdet.core.errors import a_few, counted
from synthdet.recipe import Recipe
from synthdet.show.stats import TINY, TRAINING_SIDE, DatasetStats, quantile
from synthdet.sources.catalog import Catalog

FEW = 15  # objects of one class
THUMBNAIL_SIDE = 20  # pixels: sprites are compared at about the size a detector may meet them
ALIKE = 0.06  # the difference between two thumbnails, from 0 to 1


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
    if stats.tiny > 0.05 * stats.objects:
        yield Finding(
            "Objects too small",
            f"{stats.tiny / stats.objects:.0%} of the objects are under {TINY} pixels long at a training "
            f"size of {TRAINING_SIDE}. Use larger objects, or train with a larger --imgsz.",
        )
    if stats.shrunk + stats.left_out > 0.1 * stats.objects:
        yield Finding(
            "Crowded images",
            f"{stats.shrunk:,} objects were shrunk and {stats.left_out:,} left out. Lower --objects or --object-size.",
        )


def sprite_findings(catalog: Catalog, recipe: Recipe) -> Iterator[Finding]:
    sprites = [sprite for variants in catalog.variants.values() for sprite in variants]
    if whole := [sprite.file.name for sprite in sprites if sprite.file and sprite.shape.is_opaque]:
        yield Finding(
            "Sprites with an opaque backdrop",
            f"Pasted as whole rectangles: {a_few(whole, 12)}. Unless the objects are rectangles, the detector learns "
            "the backdrop. Cut them out, or generate with --cutout.",
        )
    labels = np.array([catalog.labels[sprite] for sprite in sprites])
    thumbnails = np.array([_thumbnail(sprite.pixels()) for sprite in sprites])
    alike = _pairs(labels, thumbnails, thumbnails)
    if alike:
        yield Finding(
            "Classes that look alike",
            f"Hard to tell apart when small: {a_few(alike, 12)}. Keep objects large, or merge each pair.",
        )
    if mirrored := [pair for pair in _pairs(labels, thumbnails, thumbnails[:, :, ::-1]) if pair not in alike]:
        advice = "pose.mirror is on, so their labels contradict each other. Turn it off"
        advice = advice if recipe.pose.mirror else "Keep mirroring off, in the trainer too (fliplr=0)"
        yield Finding("Classes that mirror each other", f"Mirror images: {a_few(mirrored, 12)}. {advice}.")


def real_findings(made: DatasetStats, real: DatasetStats, recipe: Recipe | None) -> Iterator[Finding]:
    if unknown := [name for name, count in real.classes.items() if count and name not in made.classes]:
        yield Finding("Real classes with no match", f"Only the real images hold {a_few(unknown, 12)}. Check the names.")
    if not made.objects:
        return
    least, most = quantile(real.sizes, 0.03), quantile(real.sizes, 0.97)
    low, high = quantile(made.sizes, 0.01), quantile(made.sizes, 0.99)
    missed = sum(count for size, count in real.sizes.items() if not low <= size <= high) / real.objects
    # A turned object's box is longer than the object, and --object-size means the object.
    growth = quantile(made.sizes, 0.5) / statistics.mean(recipe.object_size) if recipe else 1
    growth = min(max(growth, 1), 1.3) if recipe and any(recipe.rotation) else 1
    fewest, crowd = max(quantile(real.object_counts, 0.03), 1), max(quantile(real.object_counts, 0.97), 1)
    (width, height), _ = real.shapes.most_common(1)[0]
    scale = min(1, 1280 / max(width, height))
    flags = (
        f"--size {max(round(width * scale), 16)}x{max(round(height * scale), 16)} --objects {fewest}:{crowd} "
        f"--object-size {min(max(least / growth, 0.01), 2):.2f}:{min(max(most / growth, 0.01), 2):.2f}"
    )
    yield Finding(
        "The recipe misses the real sizes" if missed > 0.1 else "The sizes cover the real ones",
        f"{missed:.0%} of the real objects are smaller or larger than this dataset's. Most real boxes are "
        f"{least:.2f} to {most:.2f} of the image's short side, with up to {counted(crowd, 'object')} an image. "
        "These flags would match the real images:",
        flags,
    )


def _thumbnail(sprite: Pixels) -> Floats:
    height, width = sprite.shape[:2]
    down, across = max(width - height, 0), max(height - width, 0)
    square = np.pad(sprite, ((down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)))
    return cv2.resize(square, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _pairs(labels: Floats, these: Floats, those: Floats) -> list[str]:
    """Classes with a sprite in `these` that is close to another class's in `those`."""
    these, those = these.reshape(len(labels), -1), those.reshape(len(labels), -1)
    energy, pairs = (those**2).sum(axis=1), set()
    ink = 4 * these[:, 3::4].sum(axis=1)  # so that two thin things are not alike just for being mostly empty
    for start in range(0, len(labels), 256):
        block = slice(start, start + 256)
        distance = (energy[block, None] + energy - 2 * these[block] @ those.T) / ink[block, None]
        distance[labels[block, None] == labels] = np.inf
        for label, row in zip(labels[block], distance, strict=True):
            if row.min() < ALIKE**2:
                pairs.add(" and ".join(sorted([label, labels[row.argmin()]])))
    return sorted(pairs)

"""What a person should know about their sprites, in plain words."""

from collections.abc import Iterator

import cv2
import numpy as np

from synthdet.core.errors import a_few
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.flaws import Flaw
from synthdet.recipe import Recipe
from synthdet.show.findings import Finding
from synthdet.sources.catalog import Catalog, names_with
from synthdet.sources.sprites.sprite import Sprite

THUMBNAIL_SIDE = 20  # pixels: sprites are compared at about the size a detector may meet them
ALIKE = 0.06  # the difference between two thumbnails, from 0 to 1
FLAWS = {
    Flaw.OPAQUE: Finding(
        "Sprites with an opaque backdrop",
        "Pasted as whole rectangles: {}. Unless the objects are rectangles, the detector learns the backdrop. "
        "Generate with --cutout, or cut them out with `synthdet extract`.",
    ),
    Flaw.LEFTOVER_BACKDROP: Finding(
        "Sprites with leftover backdrop",
        "The cut seems not to follow the object in {}, so the bounding box takes in backdrop. "
        "Cut them out with `synthdet extract`, or remove them.",
    ),
    Flaw.SHEET: Finding(
        "Sprite sheets", "Several frames are pasted as one object: {}. `synthdet extract` cuts the frames apart."
    ),
    Flaw.SCRAPS: Finding(
        "Sprites with scraps",
        "Small specks far from the object were erased from {}. If one was part of the object, join it to the rest.",
    ),
    Flaw.LOOSE_PARTS: Finding(
        "Sprites with large scraps",
        "A small part far from the rest widens the bounding box of {}. Erase it, unless it belongs to the object.",
    ),
    Flaw.GLASS_OR_SHADOW: Finding(
        "Glass or shadow",
        "A translucent area could be either glass or a shadow in {}. Check the box on each sprite below. "
        "If it is wrong, erase the shadow, or make the glass more opaque.",
    ),
}


def sprite_findings(catalog: Catalog, recipe: Recipe) -> Iterator[Finding]:
    sprites = [sprite for variants in catalog.variants.values() for sprite in variants]
    for flaw, finding in FLAWS.items():
        if names := names_with(flaw, sprites):
            yield finding._replace(text=finding.text.format(a_few(names, 12)))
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


def flaw_titles(sprite: Sprite) -> list[str]:
    return [finding.title for flaw, finding in FLAWS.items() if flaw in sprite.shape.flaws]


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

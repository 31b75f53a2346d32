"""Sprites as things to draw."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from synthdet.compose.drawable import Drawable, Part, Placement
from synthdet.compose.paints import Paint
from synthdet.compose.patch import Matrix, Patch, warp
from synthdet.core.annotations import Box
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.matte import object_mask
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.sources.sprites.sprite import Sprite

# The unit of blur is the smaller of these shares.
BLUR_OF_CANVAS = 1 / 320
BLUR_OF_SMALLEST_OBJECT = 1 / 16


class SpriteDrawable(NamedTuple):
    sprite: Sprite
    paint: Paint | None = None
    """If set, only the sprite's outline is used."""

    @property
    def bounds(self) -> Box[float]:
        return self.sprite.shape.bounds

    @property
    def hull(self) -> Floats:
        return self.sprite.shape.hull

    @property
    def least_size(self) -> float:
        return 0

    @property
    def may_be_covered(self) -> bool:
        return True

    @property
    def is_line_art(self) -> bool:
        return self.sprite.shape.is_line_art and self.paint is None

    @property
    def may_be_deformed(self) -> bool:
        return self.paint is None

    def uncroppable_box(self, matrix: Matrix) -> None:
        return None

    def mask(self, placement: Placement) -> Pixels:
        return object_mask(self._posed(self.sprite.mask_at_scale(placement.scale), placement))

    def draw(self, placement: Placement, canvas: Pixels) -> tuple[Patch, list[Part]]:
        # A copy, as a warp waits on every read that misses the processor's cache.
        pixels = self.sprite.at_scale(placement.scale).copy()
        if placement.markings:
            pixels = placement.markings.apply(pixels, self.sprite)
        patch = Patch.of(self._posed(pixels, placement), placement.window)
        if self.sprite.shape.has_own_mask:
            patch = patch._replace(mask=self.mask(placement))
        if self.paint:
            patch = self.paint.apply(patch)
        return patch, []

    def _posed(self, pixels: Pixels, placement: Placement) -> Pixels:
        is_nearest = self.sprite.has_hard_pixels(placement.scale)
        return warp(pixels, self.bounds, placement.matrix, placement.window, is_nearest)


class SpriteSource:
    """Each class is a set of sprites, its variants."""

    def __init__(self, recipe: Recipe, catalog: Catalog) -> None:
        if not catalog.variants:
            raise SynthdetError("Every sprite is also a distractor or a background. Give each its own folder.")
        self.classes: Sequence[str] = sorted(catalog.variants)
        self.sampled_classes: Sequence[str] = self.classes
        self.files: Sequence[tuple[Path, str]] = ()
        self.libraries: Sequence[str] = ()
        self.allows_stray_words = True
        self._variants = catalog.variants
        self._elongations = {
            label: median(each.shape.elongation for each in variants) for label, variants in catalog.variants.items()
        }
        self._blur_unit = min(recipe.size) * min(BLUR_OF_CANVAS, recipe.size_range[0] * BLUR_OF_SMALLEST_OBJECT)

    def pick(
        self, rng: Random, classes: Sequence[str], cycle: int, aspect: float | None
    ) -> Iterator[tuple[Drawable, str]]:
        guaranteed, *others = classes
        # The guaranteed class takes its variants in turn, so that a small dataset shows as many as it can.
        variants = self._variants[guaranteed]
        yield SpriteDrawable(variants[cycle % len(variants)]), guaranteed
        for label in others:
            yield SpriteDrawable(rng.choice(self._variants[label])), label

    def elongation(self, label: str) -> float:
        return self._elongations[label]

    def decoy_outline(self, rng: Random) -> Sprite | None:
        sprite = rng.choice(self._variants[rng.choice(self.classes)])
        return None if sprite.shape.has_distinctive_outline else sprite

    def blur_unit(self, placements: Sequence[Placement]) -> float:
        return self._blur_unit

    def caption_fonts(self, label: str) -> Sequence[Path]:
        return ()

    def pinned(self, recipe: Recipe) -> Recipe:
        return recipe

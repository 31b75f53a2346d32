"""What lies behind the objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, Self

import cv2

from synthdet.compose.backgrounds.clutter import draw_panels, draw_shape, draw_text
from synthdet.compose.backgrounds.crop import Crop
from synthdet.compose.backgrounds.surfaces import calm_surface, mixed_surfaces
from synthdet.compose.backgrounds.textures import (
    Colour,
    bgr_of,
    filled,
    gradient,
    paper_colour,
)
from synthdet.compose.randomness import new_seed
from synthdet.core.imaging import Pixels
from synthdet.recipe import Recipe
from synthdet.sources.photos.photo import BackgroundPhoto

BLEND_PROBABILITY = 0.5  # of a photo with a texture: on bare photos alone, a detector does worse
BLEND_SHARES = 0.3, 0.8  # of the photo, in such a blend
MOST_PANELS = 4
CALM_DIVISOR = 10  # a calm background has a tenth of the clutter


@dataclass(frozen=True)
class Background:
    size: tuple[int, int]
    kind: Literal["colour", "texture", "interface", "paper"]
    colour: Colour
    crop: Crop | None
    seed: int
    is_blended: bool = False
    """Whether its photo is mixed with a texture."""
    is_calm: bool = False
    """One surface with little on it, as a table or a wall is."""
    has_panels: bool = False
    shapes: int = 0
    words: int = 0

    @classmethod
    def sample(cls, rng: Random, size: tuple[int, int], recipe: Recipe, photos: Sequence[BackgroundPhoto]) -> Self:
        settings = recipe.background
        colour = bgr_of(settings.colour or f"#{rng.randbytes(3).hex()}")
        crop = None
        if photos and rng.random() < settings.photos:
            crop = Crop.sample(rng, rng.choice(photos), size, recipe)
        background = cls(size, settings.kind, colour, crop, new_seed(rng))
        if background.is_labelled:
            return background  # clutter would hide the photo's own objects

        shapes, words = rng.randint(*settings.shapes), rng.randint(*settings.text)
        is_calm = settings.kind == "texture" and rng.random() < settings.calm
        if is_calm:
            shapes, words = shapes // CALM_DIVISOR, 0
        elif crop:  # a photo brings clutter of its own
            shapes = shapes * 2 // 3
        may_blend = crop is not None and settings.kind == "texture" and not (is_calm or settings.whole)
        is_blended = may_blend and rng.random() < BLEND_PROBABILITY
        # On the user's screenshots, panels are clutter like any other shape.
        has_panels = settings.kind == "interface" and (crop is None or settings.shapes[1] > 0)
        return replace(
            background, is_blended=is_blended, is_calm=is_calm, has_panels=has_panels, shapes=shapes, words=words
        )

    @property
    def is_labelled(self) -> bool:
        return bool(self.crop and self.crop.photo.annotation)

    @property
    def is_flat(self) -> bool:
        """One colour, under any clutter."""
        return self.kind == "colour" and self.crop is None

    @property
    def is_one_colour(self) -> bool:
        return self.is_flat and not (self.shapes or self.words)

    @property
    def can_flip(self) -> bool:
        return self.kind != "interface" and self.crop is None

    def draw(self) -> Pixels:
        if self.is_one_colour:
            return filled(*self.size, self.colour)
        rng = Random(self.seed)
        canvas = self._base(rng)
        if self.has_panels:
            for _ in range(rng.randint(0, MOST_PANELS)):
                draw_panels(canvas, rng)
        for _ in range(self.shapes):
            draw_shape(canvas, rng)
        for _ in range(self.words):
            draw_text(canvas, rng)
        return canvas

    def _base(self, rng: Random) -> Pixels:
        if self.crop:
            canvas = self.crop.draw()
            if self.is_blended:
                share = rng.uniform(*BLEND_SHARES)
                cv2.addWeighted(canvas, share, mixed_surfaces(rng, self.size), 1 - share, 0, canvas)
            return canvas
        if self.kind == "colour":
            return filled(*self.size, self.colour)
        if self.kind == "paper":
            return gradient(rng, *self.size, paper_colour(rng), paper_colour(rng))
        if self.is_calm:
            return calm_surface(rng, *self.size)
        return mixed_surfaces(rng, self.size)

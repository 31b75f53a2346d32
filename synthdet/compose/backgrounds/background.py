"""What lies behind the objects."""

import math
from dataclasses import dataclass
from random import Random
from typing import Literal, Self

import cv2
import numpy as np

from synthdet.compose.backgrounds.clutter import draw_panels, draw_shape, draw_text
from synthdet.compose.backgrounds.textures import (
    Colour,
    bgr_of,
    filled,
    gradient,
    grey_window,
    natural_colour,
    paper_colour,
    texture,
)
from synthdet.compose.randomness import scale_between
from synthdet.core.arrays import Pixels
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog

WORKING_SIDE = 352  # textures are laid out no larger than this, and then enlarged


@dataclass(frozen=True)
class Backdrop:
    kind: Literal["colour", "texture", "interface", "paper"]
    colour: Colour
    photo: int | None
    shapes: int
    text: int
    seed: int

    @classmethod
    def sample(cls, rng: Random, recipe: Recipe, catalog: Catalog) -> Self:
        settings, photos = recipe.background, len(catalog.photos)
        colour = bgr_of(settings.colour or f"#{rng.randbytes(3).hex()}")
        photo = rng.choice(range(photos)) if photos and rng.random() < settings.photos else None
        shapes, text = rng.randint(*settings.shapes), rng.randint(*settings.text) * (not catalog.has_loose_characters)
        if photo is not None:  # a photo brings clutter of its own
            shapes = shapes * 2 // 3
        return cls(settings.kind, colour, photo, shapes, text, rng.getrandbits(48))

    @property
    def is_flat(self) -> bool:
        return self.kind == "colour" and self.photo is None

    @property
    def is_bare(self) -> bool:
        return self.is_flat and not (self.shapes or self.text)

    @property
    def can_flip(self) -> bool:
        return self.kind != "interface" and self.photo is None

    def draw(self, catalog: Catalog, width: int, height: int) -> Pixels:
        if self.is_bare:
            return filled(width, height, self.colour)
        rng = Random(self.seed)
        if self.photo is not None:
            canvas = _crop(rng, catalog.photo(self.photo), width, height)
            if self.kind == "texture" and rng.random() < 0.5:  # on bare photos alone, a detector does worse
                share = rng.uniform(0.3, 0.8)
                cv2.addWeighted(canvas, share, _surfaces(rng, (width, height)), 1 - share, 0, canvas)
        elif self.is_flat:
            canvas = filled(width, height, self.colour)
        elif self.kind == "paper":
            canvas = gradient(rng, width, height, paper_colour(rng), paper_colour(rng))
        else:
            canvas = _surfaces(rng, (width, height))
        for _ in range(rng.randint(0, 4) if self.kind == "interface" else 0):
            draw_panels(canvas, rng)
        for _ in range(self.shapes):
            draw_shape(canvas, rng)
        for _ in range(self.text):
            draw_text(canvas, rng)
        return canvas


def _crop(rng: Random, photo: Pixels, width: int, height: int) -> Pixels:
    """A window with the canvas's proportions, so that nothing is stretched."""
    whole = min(photo.shape[1] / width, photo.shape[0] / height)
    scale = scale_between(rng, min(0.6 * whole, 0.7), whole)  # any closer, and it would blur
    wide, tall = max(1, round(width * scale)), max(1, round(height * scale))
    x, y = rng.randint(0, photo.shape[1] - wide), rng.randint(0, photo.shape[0] - tall)
    return cv2.resize(photo[y : y + tall, x : x + wide], (width, height))


def _surfaces(rng: Random, size: tuple[int, int]) -> Pixels:
    """A few surfaces that meet along straight or ragged edges: a table and a floor, or trees and the sky."""
    width, height = (math.ceil(side * min(1, WORKING_SIDE / max(size))) for side in size)
    canvas = _surface(rng, width, height)
    for _ in range(rng.randint(0, 4)):
        wide, tall = (math.ceil(side * scale_between(rng, 0.25, 1)) for side in (width, height))
        x, y = rng.randint(0, width - wide), rng.randint(0, height - tall)
        cv2.copyTo(_surface(rng, wide, tall), _outline(rng, wide, tall), canvas[y : y + tall, x : x + wide])
    return cv2.resize(canvas, size)


def _surface(rng: Random, width: int, height: int) -> Pixels:
    if rng.random() < 0.2:
        return gradient(rng, width, height, natural_colour(rng), natural_colour(rng))
    return texture(rng, width, height)


def _outline(rng: Random, width: int, height: int) -> Pixels:
    if rng.random() < 0.5:
        dome = cv2.resize(np.pad(np.full((2, 2), 255, np.uint8), 1), (width, height))
        ragged = cv2.addWeighted(dome, 0.5, cv2.resize(grey_window(rng, max(width, height)), (width, height)), 0.5, 0)
        return cv2.threshold(ragged, 110, 1, cv2.THRESH_BINARY)[1]
    slant = rng.choice((0, 0.4)) * np.array([rng.random() for _ in range(4)])
    corners = np.array([[slant[0], 0], [1, slant[1]], [1 - slant[2], 1], [0, 1 - slant[3]]]) * (width, height)
    return cv2.fillConvexPoly(np.zeros((height, width), np.uint8), corners.astype(np.int32), (1,))

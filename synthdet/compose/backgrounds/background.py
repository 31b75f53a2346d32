"""What lies behind the objects."""

import math
from collections.abc import Sequence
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
    printed_colour,
    texture,
)
from synthdet.compose.effects.base import lit
from synthdet.compose.randomness import new_seed, scale_between
from synthdet.core.arrays import Pixels
from synthdet.recipe.model import BackgroundConfig
from synthdet.sources.photo import Photo

WORKING_SIDE = 352  # textures are laid out no larger than this, and then enlarged
BLEND_PROBABILITY = 0.5  # of a photo with a texture: on bare photos alone, a detector does worse
BLEND_SHARES = 0.3, 0.8  # of the photo, in such a blend
MOST_PANELS = 4
CALM_DIVISOR = 10  # a calm background has a tenth of the clutter


@dataclass(frozen=True)
class Background:
    size: tuple[int, int]
    kind: Literal["colour", "texture", "interface", "paper"]
    colour: Colour
    photo: Photo | None
    shapes: int
    words: int
    is_calm: bool
    """One surface with little on it, as a table or a wall is."""
    seed: int

    @classmethod
    def sample(
        cls, rng: Random, size: tuple[int, int], settings: BackgroundConfig, photos: Sequence[Photo], has_words: bool
    ) -> Self:
        colour = bgr_of(settings.colour or f"#{rng.randbytes(3).hex()}")
        photo = rng.choice(photos) if photos and rng.random() < settings.photos else None
        shapes, words = rng.randint(*settings.shapes), rng.randint(*settings.text)
        if photo:  # a photo brings clutter of its own
            shapes = shapes * 2 // 3
        is_calm = bool(settings.calm) and rng.random() < settings.calm
        if is_calm:
            shapes, words = shapes // CALM_DIVISOR, 0
        return cls(size, settings.kind, colour, photo, shapes, words if has_words else 0, is_calm, new_seed(rng))

    @property
    def is_flat(self) -> bool:
        """One colour, under any clutter."""
        return self.kind == "colour" and self.photo is None

    @property
    def is_one_colour(self) -> bool:
        return self.is_flat and not (self.shapes or self.words)

    @property
    def can_flip(self) -> bool:
        return self.kind != "interface" and self.photo is None

    def draw(self) -> Pixels:
        if self.is_one_colour:
            return filled(*self.size, self.colour)
        rng = Random(self.seed)
        canvas = self._base(rng)
        if self.kind == "interface":
            for _ in range(rng.randint(0, MOST_PANELS)):
                draw_panels(canvas, rng)
        for _ in range(self.shapes):
            draw_shape(canvas, rng)
        for _ in range(self.words):
            draw_text(canvas, rng)
        return canvas

    def _base(self, rng: Random) -> Pixels:
        if self.photo:
            canvas = _crop(rng, self.photo.pixels(), *self.size)
            if self.kind == "texture" and not self.is_calm and rng.random() < BLEND_PROBABILITY:
                share = rng.uniform(*BLEND_SHARES)
                cv2.addWeighted(canvas, share, _surfaces(rng, self.size), 1 - share, 0, canvas)
            return canvas
        if self.kind == "colour":
            return filled(*self.size, self.colour)
        if self.kind == "paper":
            return gradient(rng, *self.size, paper_colour(rng), paper_colour(rng))
        if self.is_calm:
            return _calm_surface(rng, *self.size)
        return _surfaces(rng, self.size)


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


def _calm_surface(rng: Random, width: int, height: int) -> Pixels:
    """A faint texture under uneven light, with perhaps a lamp's reflection."""
    size = tuple(math.ceil(side * min(1, WORKING_SIDE / max(width, height))) for side in (width, height))
    colour = rng.choice((natural_colour, printed_colour))(rng)
    share = scale_between(rng, 0.08, 0.7)
    canvas = cv2.addWeighted(texture(rng, *size), share, filled(size[0], size[1], colour), 1 - share, 0)
    if rng.random() < 0.4:
        down, across = np.mgrid[0:1:24j, 0:1:24j]
        spread = (down - rng.random()) / scale_between(rng, 0.06, 0.6), (across - rng.random()) / scale_between(rng, 0.06, 0.6)
        spot = rng.uniform(0.3, 1.3) * np.exp(-(spread[0] ** 2) - spread[1] ** 2)
        canvas = cv2.add(canvas, lit(cv2.bitwise_not(canvas), spot))
    return cv2.resize(canvas, (width, height))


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

"""What an outline is painted with, to make a hard negative of it."""

from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Protocol

import cv2
import numpy as np

from synthdet.compose.backgrounds.clutter import draw_shape, draw_text, text_size, write
from synthdet.compose.backgrounds.fine_textures import fine_texture
from synthdet.compose.backgrounds.textures import Colour, filled, gradient, natural_colour, printed_colour, texture
from synthdet.compose.patch import Patch
from synthdet.compose.randomness import scale_between
from synthdet.core.imaging import Pixels
from synthdet.sources.sprites.sprite import Sprite

FACES, FACE_SIDE = 400, 96
BORDER_PROBABILITY = 0.4

COLLAGE_ZOOMS = 1, 1.8
COLLAGE_TURNS = 40, 320  # degrees; far enough that no piece lies as it does on its sprite
RECOLOUR_PROBABILITY = 0.5
OWN_RIM_PROBABILITY, RIM_WIDTH = 0.5, 0.07  # the icons of a set often share their frame


class Paint(Protocol):
    def apply(self, patch: Patch) -> Patch: ...


@dataclass(frozen=True)
class Solid:
    colour: Colour

    def apply(self, patch: Patch) -> Patch:
        return _painted(patch, _filled_like(patch, self.colour))


@dataclass(frozen=True)
class RandomFace:
    seed: int
    is_wordless: bool

    def apply(self, patch: Patch) -> Patch:
        rng = Random(self.seed)
        face = cv2.resize(_face(rng.randrange(FACES), self.is_wordless), patch.alpha.shape[::-1])
        return _painted(patch, _perhaps_bordered(face, patch, rng))


@dataclass(frozen=True)
class Badge:
    """A number on one colour."""

    seed: int

    def apply(self, patch: Patch) -> Patch:
        rng, (height, width) = Random(self.seed), patch.alpha.shape
        ground, text = printed_colour(rng), str(int(scale_between(rng, 1, 100)))
        size, ink = text_size(0.7 * min(width, height)), (0, 0, 0) if sum(ground) > 400 else (255, 255, 255)
        face, corner = (
            filled(width, height, ground),
            (int(width / 2 - 0.3 * size * len(text)), int(height / 2 + 0.37 * size)),
        )
        write(face, text, corner, ink, size, 700)
        return _painted(patch, _perhaps_bordered(face, patch, rng))


@dataclass(frozen=True)
class Collage:
    """Pieces of sprites, turned, enlarged and perhaps recoloured: in the style of the objects, but none of them."""

    seed: int
    sprites: tuple[Sprite, ...]

    def apply(self, patch: Patch) -> Patch:
        rng, (height, width) = Random(self.seed), patch.alpha.shape
        face, *others = (_piece(sprite, width, height, rng) for sprite in self.sprites)
        for number, piece in enumerate(others, 1):
            if self.sprites[number] in self.sprites[:number]:  # pieces of one ball or coin would be that object again
                cv2.bitwise_not(piece, piece)
            coarse = np.array(rng.sample([0, 255] * 4 + [128], 9), np.uint8).reshape(3, 3)
            share = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
            cv2.copyTo(piece, (share > 127).view(np.uint8), face)
        if rng.random() < OWN_RIM_PROBABILITY:
            face = cv2.copyTo(face, _inside(patch, RIM_WIDTH), patch.colour.copy())
        return _painted(patch, _perhaps_bordered(face, patch, rng))


def _piece(sprite: Sprite, width: int, height: int, rng: Random) -> Pixels:
    pixels = sprite.at_scale(max(width, height) * rng.uniform(*COLLAGE_ZOOMS))
    x, y = (side * rng.uniform(0.4, 0.6) for side in pixels.shape[1::-1])
    matrix = cv2.getRotationMatrix2D((x, y), rng.uniform(*COLLAGE_TURNS), 1)
    matrix[:, 2] = matrix[:, 2] + (width / 2 - x, height / 2 - y)
    piece = cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
    channels = rng.sample(range(3), 3) if rng.random() < RECOLOUR_PROBABILITY else [0, 1, 2]
    return np.ascontiguousarray(piece[..., channels])


def _painted(patch: Patch, face: Pixels) -> Patch:
    return patch._replace(colour=cv2.multiply(face, patch.coverage, scale=1 / 255))


def _filled_like(patch: Patch, colour: Colour) -> Pixels:
    height, width = patch.alpha.shape
    return filled(width, height, colour)


def _perhaps_bordered(face: Pixels, patch: Patch, rng: Random) -> Pixels:
    if rng.random() >= BORDER_PROBABILITY:
        return face
    inside = _inside(patch, rng.uniform(0.02, 0.12))
    return cv2.copyTo(face, inside, _filled_like(patch, printed_colour(rng)))


def _inside(patch: Patch, rim: float) -> Pixels:
    """Ones on what is left of the outline without its rim, whose width is a share of the short side."""
    side = 2 * max(1, round(min(patch.alpha.shape) * rim)) + 1
    inner = cv2.blur(patch.alpha, (side, side), borderType=cv2.BORDER_CONSTANT)
    return np.asarray((inner > 0.97 * inner.max()).view(np.uint8))


@cache
def _face(number: int, is_wordless: bool) -> Pixels:
    """A surface, a label, a cover, a sign: anything but the objects."""
    rng, width, height = Random(number), FACE_SIDE, FACE_SIDE
    if rng.random() < 0.3:
        return texture(rng, width, height)
    if rng.random() < 0.2:
        return fine_texture(rng, width, height)
    ground = printed_colour(rng)
    face = gradient(rng, width, height, ground, rng.choice((ground, natural_colour(rng))))
    if rng.random() < 0.4:
        inset = face[height // 5 : int(height * rng.uniform(0.5, 0.9)), width // 6 : width - width // 6]
        inset[:] = texture(rng, *inset.shape[1::-1])
    for _ in range(rng.randint(0, 6)):
        draw_shape(face, rng)
    for _ in range(0 if is_wordless else rng.randint(0, 2)):
        draw_text(face, rng, 0.08, 0.35)
    return face

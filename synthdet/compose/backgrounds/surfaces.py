"""Made-up backgrounds, laid out from textures."""

import math
from random import Random

import cv2
import numpy as np

from synthdet.compose.backgrounds.fine_textures import fine_texture
from synthdet.compose.backgrounds.textures import (
    filled,
    gradient,
    grey_window,
    lit,
    natural_colour,
    printed_colour,
    texture,
)
from synthdet.compose.randomness import scale_between
from synthdet.core.imaging import Pixels

WORKING_SIDE = 352  # textures are laid out no larger than this, and then enlarged
CALM_TEXTURE_SHARES = 0.08, 0.7  # from paint to wood grain
FINE_PROBABILITY = 0.25  # of each surface
REFLECTION_PROBABILITY = 0.4  # on a calm surface


def mixed_surfaces(rng: Random, size: tuple[int, int]) -> Pixels:
    """A few surfaces that meet along straight or ragged edges: a table and a floor, or trees and the sky."""
    width, height = _working_size(*size)
    canvas = _surface(rng, width, height)
    for _ in range(rng.randint(0, 4)):
        wide, tall = (math.ceil(side * scale_between(rng, 0.25, 1)) for side in (width, height))
        x, y = rng.randint(0, width - wide), rng.randint(0, height - tall)
        cv2.copyTo(_surface(rng, wide, tall), _outline(rng, wide, tall), canvas[y : y + tall, x : x + wide])
    return cv2.resize(canvas, size)


def calm_surface(rng: Random, width: int, height: int) -> Pixels:
    """One texture under uneven light, with perhaps a lamp's reflection."""
    size = _working_size(width, height)
    colour = rng.choice((natural_colour, printed_colour))(rng)
    share = scale_between(rng, *CALM_TEXTURE_SHARES)
    if rng.random() < FINE_PROBABILITY:
        canvas = fine_texture(rng, *size)
    else:
        canvas = cv2.addWeighted(texture(rng, *size), share, filled(*size, colour), 1 - share, 0)
    if rng.random() < REFLECTION_PROBABILITY:
        down, across = np.mgrid[0:1:24j, 0:1:24j]
        y, x = ((axis - rng.random()) / scale_between(rng, 0.06, 0.6) for axis in (down, across))
        spot = rng.uniform(0.3, 1.3) * np.exp(-(x**2) - y**2)
        canvas = cv2.add(canvas, lit(cv2.bitwise_not(canvas), spot))
    return cv2.resize(canvas, (width, height))


def _surface(rng: Random, width: int, height: int) -> Pixels:
    if rng.random() < FINE_PROBABILITY:
        return fine_texture(rng, width, height)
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


def _working_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1, WORKING_SIDE / max(width, height))
    return math.ceil(width * scale), math.ceil(height * scale)

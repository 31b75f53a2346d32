"""Fine, crisp surfaces: cloth, mesh, keys, granite.

The other textures are smooth at the scale of a pixel. With only those, a detector takes any fine detail for an object.
"""

import math
from functools import cache
from random import Random

import cv2
import numpy as np

from synthdet.compose.backgrounds.textures import natural_colour
from synthdet.compose.randomness import new_seed, scale_between
from synthdet.core.imaging import Floats, Pixels

BANK, SIDE = 32, 192
PERIODS = 3, 14  # pixels from one thread or hole to the next
CONTRASTS = 0.5, 2.5  # the natural logarithm of the lightest shade over the darkest


def fine_texture(rng: Random, width: int, height: int) -> Pixels:
    """A tile of the bank at any angle, in shades of one colour."""
    angle = rng.choice((rng.uniform(-8, 8), rng.uniform(0, 180)))
    matrix = cv2.getRotationMatrix2D((SIDE * rng.random(), SIDE * rng.random()), angle, rng.uniform(0.8, 1.4))
    grey = cv2.warpAffine(_tile(rng.randrange(BANK)), matrix, (width, height), borderMode=cv2.BORDER_WRAP)
    shades = np.exp(np.linspace(-0.65, 0.35, 256) * rng.uniform(*CONTRASTS))
    palette = (shades[:, None, None] * natural_colour(rng)).clip(0, 255).astype(np.uint8)
    return cv2.applyColorMap(grey, palette)


@cache
def _tile(number: int) -> Pixels:
    """It wraps round without a seam."""
    rng = Random(number)
    kinds = _weave, _weave, _grid, _speckles
    field = kinds[number % len(kinds)](rng)
    field = field / field.std() + rng.uniform(0.1, 0.6) * _noise(rng, 1)
    return np.asarray((128 + 60 * (field - field.mean()) / field.std()).clip(0, 255).astype(np.uint8))


def _weave(rng: Random) -> Floats:
    """Threads that pass over and under each other, each a little unlike the next."""
    across, down = _waves(rng)
    return np.asarray(np.sin(across) * np.sin(down) * (1 + 0.4 * _noise(rng, 2)) + 0.2 * _noise(rng, 1)[0])


def _grid(rng: Random) -> Floats:
    """Rows of holes, studs or keys."""
    across, down = (np.cos(wave) for wave in _waves(rng))
    cells = np.minimum(across, down) if rng.random() < 0.5 else (across + down) / 2
    return np.asarray(rng.choice((-1, 1)) * np.tanh(4 * (cells - rng.uniform(-0.6, 0.5))))


def _speckles(rng: Random) -> Floats:
    """Granite, gravel, carpet."""
    noise = _noise(rng, scale_between(rng, 1.5, 4))
    return np.asarray(rng.choice((-1, 1)) * np.exp(rng.uniform(0.3, 1) * noise))


def _waves(rng: Random) -> tuple[Floats, Floats]:
    """Phases along a row and down a column, each a whole number of periods."""
    period, phases = scale_between(rng, *PERIODS), np.arange(SIDE) * math.tau / SIDE
    return phases[None] * round(SIDE / period), phases[:, None] * round(SIDE / period / rng.uniform(1, 1.6))


def _noise(rng: Random, size: float) -> Floats:
    """With features of about this size in pixels, and a deviation of about 1."""
    side = round(SIDE / size)
    coarse = np.random.default_rng(new_seed(rng)).standard_normal((side, side), np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)

"""What all effects share: a recipe gives a probability and a strength, and sampling gives a fixed operation."""

import math
from collections.abc import Iterable
from random import Random
from typing import Protocol, Self

import cv2
import numpy as np

from synthdet.core.imaging import Floats, Pixels


class Effect(Protocol):
    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self: ...


def colour_cast(rng: Random, spread: float) -> tuple[float, ...]:
    """Gains for B, G and R: mostly warm against cool, as real light varies."""
    warm, green = rng.uniform(-spread, spread), rng.uniform(-spread, spread)
    return math.exp(-warm), math.exp(green / 3), math.exp(warm)


def lit(pixels: Pixels, gains: Floats) -> Pixels:
    """`pixels` times a coarse grid of gains (0 to 2), stretched smoothly over them."""
    coarse = cv2.cvtColor((gains * 128).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    field = cv2.resize(coarse, pixels.shape[1::-1])
    return cv2.multiply(pixels, field, field, scale=1 / 128)


def scaling(gains: Iterable[float]) -> Floats:
    """A matrix that scales each channel. OpenCV is slower on one that is exactly diagonal."""
    return np.asarray(np.diag(list(gains)) + 1e-4)

"""What all effects share: a recipe gives a probability and a strength, and sampling gives a fixed operation."""

import math
from collections.abc import Iterable
from random import Random
from typing import Protocol, Self

import numpy as np

from synthdet.core.imaging import Floats


class Effect(Protocol):
    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self: ...


def colour_cast(rng: Random, spread: float) -> tuple[float, ...]:
    """Gains for B, G and R: mostly warm against cool, as real light varies."""
    warm, green = rng.uniform(-spread, spread), rng.uniform(-spread, spread)
    return math.exp(-warm), math.exp(green / 3), math.exp(warm)


def scaling(gains: Iterable[float]) -> Floats:
    """A matrix that scales each channel. OpenCV is slower on one that is exactly diagonal."""
    return np.asarray(np.diag(list(gains)) + 1e-4)

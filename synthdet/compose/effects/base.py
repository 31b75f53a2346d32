"""What all effects share: a recipe gives a chance and a strength, and sampling gives a fixed operation."""

import math
from collections.abc import Mapping
from random import Random
from typing import Protocol, Self, TypeVar

import cv2
import numpy as np

from synthdet.core.arrays import Floats, Pixels
from synthdet.recipe.model import Dose, Section

LUMA = np.array([0.114, 0.587, 0.299])


class Effect(Protocol):
    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self: ...


E = TypeVar("E", bound=Effect)


def doses(settings: Section, kinds: Mapping[str, type[E]]) -> list[tuple[type[E], Dose]]:
    """The effects that are on, in the order in which they apply."""
    return [(kind, dose) for name, kind in kinds.items() if (dose := getattr(settings, name)).chance]


def sample_effects(dosed: list[tuple[type[E], Dose]], rng: Random, among: float = 1) -> tuple[E, ...]:
    """`among` is the share of things that get this far, whose chances rise to make up for the rest."""
    return tuple(kind.sample(rng, dose.strength) for kind, dose in dosed if rng.random() * among < dose.chance)


def colour_cast(rng: Random, spread: float) -> tuple[float, ...]:
    """Gains for B, G and R: mostly warm against cool, as real light varies."""
    warm, green = rng.uniform(-spread, spread), rng.uniform(-spread, spread)
    return math.exp(-warm), math.exp(green / 3), math.exp(warm)


def lit(pixels: Pixels, gains: Floats) -> Pixels:
    """`pixels` times a coarse grid of gains (0 to 2), stretched smoothly over them."""
    coarse = cv2.cvtColor((gains * 128).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    field = cv2.resize(coarse, pixels.shape[1::-1])
    return cv2.multiply(pixels, field, field, scale=1 / 128)

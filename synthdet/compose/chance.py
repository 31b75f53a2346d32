"""Random streams, each a function of the seed, a stage and an index."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Rng = np.random.Generator


class Stage(IntEnum):
    """Each has its own stream, so that turning on blur moves no object. The numbers are part of the output."""

    COUNTS = 0
    CLASSES = 1
    OBJECTS = 2
    NEGATIVES = 3
    BACKGROUND = 4
    APPEARANCE = 5
    CAMERA = 6


def stream(seed: int, stage: Stage, index: int, attempt: int = 0) -> Rng:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index, stage, attempt)))


def new_seed(rng: Rng) -> int:
    return int(rng.random() * 2**48)


def between(rng: Rng, low: float, high: float) -> float:
    return low + (high - low) * rng.random()  # a third of the time that rng.uniform takes


def scale_between(rng: Rng, low: float, high: float) -> float:
    """Even on a log scale: halving is as likely as doubling."""
    return low * math.pow(high / low, rng.random())


def whole_between(rng: Rng, low: int, high: int) -> int:
    """Both ends included."""
    return low + int((high - low + 1) * rng.random())


def pick(rng: Rng, items: Sequence[T]) -> T:
    return items[int(len(items) * rng.random())]

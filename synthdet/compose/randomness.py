"""Random streams, each a function of the seed, a stage and an index."""

import math
from random import Random
from typing import Literal

Stage = Literal["counts", "classes", "objects", "negatives", "background", "view", "appearance", "camera"]


def stream(seed: int, stage: Stage, index: int, attempt: int = 0) -> Random:
    """Each stage has its own, so that turning on blur moves no object.

    Random hashes a text seed with SHA-512, and draws one number ten times faster than NumPy does.
    """
    return Random(f"{seed} {stage} {index} {attempt}")


def scale_between(rng: Random, low: float, high: float) -> float:
    """Even on a log scale: halving is as likely as doubling."""
    return low * math.pow(high / low, rng.random())


def new_seed(rng: Random) -> int:
    """For something that makes its own choices when it is drawn."""
    return rng.getrandbits(48)

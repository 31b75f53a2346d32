"""Bolder or finer markings, a little out of place, inside the same outline: no real object is quite its sprite."""

import math
from dataclasses import dataclass
from random import Random
from typing import Self

import cv2
import numpy as np

from synthdet.core.imaging import Floats, Pixels
from synthdet.sources.sprites.sprite import Sprite

REACHES = 0.028, 0.035, 0.045  # the size of the markings that change most, as shares of the object's
LARGE = 128  # pixels; past this, shifts by whole pixels are fine enough, and take a third of the time
_OUTWARDS = [step for y in (-1, -1 / 3, 1 / 3, 1) for x in (-1, -1 / 3, 1 / 3, 1) for step in (x, y)]


@dataclass(frozen=True)
class Markings:
    boldness: float
    reach: float
    drift: tuple[float, ...]
    """4 x 4 shifts in x and y, as shares of the object's size."""

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        zoom = rng.uniform(-0.05, 0.05)
        drift = tuple([strength * (zoom * step + 0.034 * (rng.random() - 0.5)) for step in _OUTWARDS])
        return cls(strength * rng.uniform(-2, 0.6), rng.choice(REACHES), drift)

    def apply(self, pixels: Pixels, sprite: Sprite) -> Pixels:
        """`pixels` is that sprite at any size, before it is posed."""
        slope, back, ahead = sprite.derived(f"relief{self.reach}", lambda whole: _relief(whole, self.reach))
        drift = cv2.resize(np.array(self.drift, np.float32).reshape(4, 4, 2), slope.shape[1::-1])
        # Reading from further up the slope of darkness spreads dark markings; from further down, it shrinks them.
        shift = cv2.min(cv2.max(cv2.scaleAdd(slope, self.boldness, drift), back), ahead)
        side = math.sqrt(sprite.shape.fill * pixels.shape[0] * pixels.shape[1])
        across, down = (cv2.resize(each, pixels.shape[1::-1]) for each in cv2.split(shift * side))
        sampling = cv2.INTER_NEAREST if max(pixels.shape) > LARGE else cv2.INTER_LINEAR
        moved = cv2.remap(pixels, across, down, sampling | cv2.WARP_RELATIVE_MAP)
        cv2.mixChannels([pixels], [moved], [3, 3])
        return np.asarray(moved)


def _relief(pixels: Pixels, reach: float) -> Floats:
    """Coarse grids of x and y, in shares of the object's size: the slope of darkness, and a shift's two limits."""
    side = math.sqrt(cv2.countNonZero(cv2.extractChannel(pixels, 3)))
    cell = max(reach * side / 1.5, 1)
    coarse = [max(2, round(length / cell)) for length in pixels.shape[1::-1]]
    blue, green, red, alpha = cv2.split(cv2.resize(pixels, coarse, interpolation=cv2.INTER_AREA))
    dark = cv2.subtract(alpha, cv2.min(cv2.min(blue, green), red), dtype=cv2.CV_32F)
    # Less its wider surroundings, so that each marking changes in place and a group is not pulled together.
    dark = (cv2.GaussianBlur(dark, (7, 7), 1.5) - cv2.blur(dark, (11, 11))) * (reach / 500)
    slope = cv2.merge([cv2.Sobel(dark, -1, 1, 0), cv2.Sobel(dark, -1, 0, 1)])

    # The rim stays put: a detector places the box by it.
    solid = cv2.erode((alpha >= alpha.max() - 1).view(np.uint8), np.ones((3, 3), np.uint8), borderValue=(0,))
    room = (cv2.distanceTransform(solid, cv2.DIST_L1, 3) * (cell / side) - 0.05).clip(0) / 2
    return np.array([slope, cv2.merge([-room, -room]), cv2.merge([room, room])])

"""Effects on the whole image. None moves anything.

Lengths are in *grains*: 1/320 of the canvas's short side, or less where that would smear the smallest objects.
"""

import math
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Protocol, Self

import cv2
import numpy as np

from synthdet.arrays import Pixels
from synthdet.compose.chance import scale_between
from synthdet.compose.effects import Effect, colour_cast, lit
from synthdet.recipe import Recipe

NOISE_SIDE = 512


class CameraEffect(Effect, Protocol):
    def apply(self, image: Pixels, grain: float) -> Pixels: ...


def grain_of(recipe: Recipe) -> float:
    return min(recipe.size) * min(1 / 320, recipe.object_size[0] / 16)


@dataclass(frozen=True)
class UnevenLight:
    gains: tuple[float, ...]
    """3 x 3 over the image."""

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(tuple(scale_between(rng, 0.55, 1.35) ** strength for _ in range(9)))

    def apply(self, image: Pixels, grain: float) -> Pixels:
        return lit(image, cv2.resize(np.reshape(self.gains, (3, 3)), (24, 24), interpolation=cv2.INTER_CUBIC))


@dataclass(frozen=True)
class WhiteBalance:
    gains: tuple[float, ...]

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(colour_cast(rng, 0.15 * strength))

    def apply(self, image: Pixels, grain: float) -> Pixels:
        return cv2.transform(image, np.diag(self.gains) + 1e-4)  # OpenCV is slower on an exactly diagonal matrix


@dataclass(frozen=True)
class Exposure:
    gain: float
    black: float
    """The level that black takes: crushed below 0, or lifted by flare."""

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(scale_between(rng, 0.6, 1.4) ** strength, strength * rng.uniform(-20, 15))

    def apply(self, image: Pixels, grain: float) -> Pixels:
        return cv2.addWeighted(image, self.gain, image, 0, self.black, image)


@dataclass(frozen=True)
class Defocus:
    radius: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * rng.uniform(0.3, 1))

    def apply(self, image: Pixels, grain: float) -> Pixels:
        sigma = max(self.radius * grain, 0.45)
        if sigma < 1:
            return cv2.GaussianBlur(image, (3, 3), sigma)
        return cv2.blur(image, (2 * round(1.5 * sigma) + 1,) * 2)  # a real lens blurs evenly too, and this is faster


@dataclass(frozen=True)
class Motion:
    length: float
    direction: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * rng.uniform(1.5, 4), rng.uniform(0, math.pi))

    def apply(self, image: Pixels, grain: float) -> Pixels:
        reach = max(self.length * grain / 2, 1)
        middle = math.ceil(reach)
        path = np.outer([math.sin(self.direction), math.cos(self.direction)], np.linspace(-reach, reach, 32))
        kernel = np.zeros((2 * middle + 1,) * 2, np.float32)
        np.add.at(kernel, tuple(path.round().astype(int) + middle), 1 / 32)
        return cv2.filter2D(image, -1, kernel)


@dataclass(frozen=True)
class LowResolution:
    pixel: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * rng.uniform(1.1, 1.8))

    def apply(self, image: Pixels, grain: float) -> Pixels:
        size, factor = image.shape[1::-1], max(self.pixel * grain, 1.1)
        small = image
        while factor > 2:  # linear resizing aliases past a half
            small, factor = cv2.resize(small, (-(-small.shape[1] // 2), -(-small.shape[0] // 2))), factor / 2
        small = cv2.resize(small, (math.ceil(small.shape[1] / factor), math.ceil(small.shape[0] / factor)))
        return cv2.resize(small, size)


@dataclass(frozen=True)
class Noise:
    sigma: float
    x: float
    y: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * scale_between(rng, 1.5, 8), rng.random(), rng.random())

    def apply(self, image: Pixels, grain: float) -> Pixels:
        x, y, side = int(self.x * NOISE_SIDE), int(self.y * NOISE_SIDE), NOISE_SIDE
        noise, weight = _noise_bank()[y : y + side, x : x + side], self.sigma / 32
        for top in range(0, image.shape[0], side):
            for left in range(0, image.shape[1], side):
                part = image[top : top + side, left : left + side]
                cv2.addWeighted(part, 1, noise[: part.shape[0], : part.shape[1]], weight, -128 * weight, part)
        return image


@cache
def _noise_bank() -> Pixels:
    """Gaussian about 128 with sigma 32. A window of it costs a fiftieth of fresh noise."""
    rng = np.random.default_rng(0)
    noise = 27 * rng.standard_normal((NOISE_SIDE, NOISE_SIDE, 1), np.float32)
    noise = noise + 17 * rng.standard_normal((NOISE_SIDE, NOISE_SIDE, 3), np.float32)
    return np.tile((noise + 128.5).clip(0, 255).astype(np.uint8), (2, 2, 1))


@dataclass(frozen=True)
class Compression:
    quality: int

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(max(5, round(95 - strength * rng.uniform(15, 55))))

    def apply(self, image: Pixels, grain: float) -> Pixels:
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1], 1))


CAMERA_EFFECTS: dict[str, type[CameraEffect]] = {
    "uneven_light": UnevenLight,
    "white_balance": WhiteBalance,
    "exposure": Exposure,
    "defocus": Defocus,
    "motion": Motion,
    "low_resolution": LowResolution,
    "noise": Noise,
    "compression": Compression,
}

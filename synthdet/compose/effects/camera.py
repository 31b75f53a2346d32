"""Effects on the whole image. None moves anything.

Lengths are multiples of `blur_unit`, which the source sets so that no blur wipes out the smallest objects.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from random import Random
from typing import Protocol, Self

import cv2
import numpy as np

from synthdet.compose.backgrounds.textures import lit
from synthdet.compose.effects.base import Effect, colour_cast, scaling
from synthdet.compose.randomness import scale_between
from synthdet.core.imaging import Pixels

NOISE_SIDE = 512


class CameraEffect(Effect, Protocol):
    def apply(self, image: Pixels, blur_unit: float) -> Pixels: ...


@dataclass(frozen=True)
class UnevenLight:
    gains: tuple[float, ...]
    """3 x 3 over the image."""

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(tuple(scale_between(rng, 0.55, 1.35) ** strength for _ in range(9)))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        return lit(image, cv2.resize(np.reshape(self.gains, (3, 3)), (24, 24), interpolation=cv2.INTER_CUBIC))


@dataclass(frozen=True)
class WhiteBalance:
    gains: tuple[float, ...]

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(colour_cast(rng, 0.15 * strength))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        return cv2.transform(image, scaling(self.gains))


@dataclass(frozen=True)
class Exposure:
    gain: float
    black: float
    """The level that black takes: crushed below 0, or lifted by flare."""

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(gain := rng.uniform(0.2, 1.6) ** strength, strength * min(gain, 1) * rng.uniform(-12, 16))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        return cv2.transform(image, np.column_stack([scaling([self.gain] * 3), [self.black] * 3]))


@dataclass(frozen=True)
class Gamma:
    """A camera's tone curve, which mostly lifts the shadows."""

    exponent: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(rng.uniform(0.55, 1.1) ** strength)

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        curve = (255 * np.linspace(0, 1, 256) ** self.exponent).round().astype(np.uint8)
        return cv2.LUT(image, curve, image)


@dataclass(frozen=True)
class Sharpen:
    """An unsharp mask, as phones apply. Pasting softens an object a little, and a real photo is crisp."""

    amount: float
    radius: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * rng.uniform(0.3, 1.6), rng.uniform(0.8, 1.8))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        side = 3 if self.radius * blur_unit < 1.2 else 5  # the two fast box filters
        return cv2.addWeighted(image, 1 + self.amount, cv2.blur(image, (side, side)), -self.amount, 0, image)


@dataclass(frozen=True)
class Defocus:
    radius: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * rng.uniform(0.3, 1))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        sigma = max(self.radius * blur_unit, 0.45)
        if sigma < 1:
            return cv2.GaussianBlur(image, (3, 3), sigma)
        if sigma > 3:
            return cv2.blur(image, (2 * round(1.5 * sigma) + 1,) * 2)  # a real lens blurs evenly too
        for _ in range(max(1, round(sigma**2 / 2.4))):  # in steps, as a box of 5 is five times faster than of 7
            cv2.blur(image, (5, 5), image)
        return image


@dataclass(frozen=True)
class Motion:
    length: float
    direction: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * rng.uniform(1.5, 4), rng.uniform(0, math.pi))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        reach = max(self.length * blur_unit / 2, 1)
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

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        size, factor = image.shape[1::-1], max(self.pixel * blur_unit, 1.1)
        small = image
        while factor > 2:  # linear resizing aliases past a half
            small, factor = cv2.resize(small, (-(-small.shape[1] // 2), -(-small.shape[0] // 2))), factor / 2
        small = cv2.resize(small, (math.ceil(small.shape[1] / factor), math.ceil(small.shape[0] / factor)))
        return cv2.resize(small, size, image)


@dataclass(frozen=True)
class Noise:
    amplitude: int
    corners: tuple[int, ...]
    """Of two windows into the noise bank: x, y, x, y."""

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(math.ceil(strength * rng.choice((4, 7, 11, 18))), tuple(rng.choices(range(NOISE_SIDE), k=4)))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        bank, (x, y, other_x, other_y) = _noise_bank(self.amplitude), self.corners
        for top, left in product(range(0, image.shape[0], NOISE_SIDE), range(0, image.shape[1], NOISE_SIDE)):
            part = image[top : top + NOISE_SIDE, left : left + NOISE_SIDE]
            height, width = part.shape[:2]
            cv2.add(part, bank[y : y + height, x : x + width], part)
            cv2.subtract(part, bank[other_y : other_y + height, other_x : other_x + width], part)
        return image


@lru_cache(4)
def _noise_bank(amplitude: int) -> Pixels:
    """One window less another is bell-shaped about 0, at a hundredth of the cost of fresh noise."""
    rng = np.random.default_rng(0)
    grey, colour = (rng.random((NOISE_SIDE, NOISE_SIDE, channels), np.float32) for channels in (1, 3))
    return np.tile((amplitude * (grey + colour / 2)).astype(np.uint8), (2, 2, 1))


@dataclass(frozen=True)
class Compression:
    quality: int

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(max(5, round(95 - strength * rng.uniform(15, 55))))

    def apply(self, image: Pixels, blur_unit: float) -> Pixels:
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1], 1))


CAMERA_EFFECTS: dict[str, type[CameraEffect]] = {
    "uneven_light": UnevenLight,
    "white_balance": WhiteBalance,
    "exposure": Exposure,
    "gamma": Gamma,
    "defocus": Defocus,
    "motion": Motion,
    "low_resolution": LowResolution,
    "sharpen": Sharpen,
    "noise": Noise,
    "compression": Compression,
}

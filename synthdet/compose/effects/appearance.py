"""Effects on one object. None changes which pixels belong to it, and none moves a hue far enough to change a class."""

import math
from dataclasses import dataclass
from random import Random
from typing import Protocol, Self

import cv2
import numpy as np

from synthdet.compose.backgrounds.textures import LUMA, Colour, lit, printed_colour
from synthdet.compose.effects.base import Effect, colour_cast
from synthdet.compose.patch import Patch
from synthdet.compose.randomness import scale_between
from synthdet.cutouts.matte import object_mask

BRIGHT_OBJECT = 180  # the mean level of its brightest channel, from which an object gets the full shade
GLOW_OPACITY = 0.65  # so that a neighbour under the halo still shows

_DOWN, _ACROSS = np.mgrid[-1:1:16j, -1:1:16j]
_CHROMA = np.eye(3) - LUMA
_SQUARE, _CROSS = (cv2.getStructuringElement(shape, (3, 3)) for shape in (cv2.MORPH_RECT, cv2.MORPH_CROSS))


class ObjectEffect(Effect, Protocol):
    def apply(self, patch: Patch) -> Patch: ...


@dataclass(frozen=True)
class Bloom:
    """Light parts bleed into dark ones, as through a lens, which thins fine dark lines."""

    amount: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(min(strength * rng.uniform(0.15, 0.6), 0.9))

    def apply(self, patch: Patch) -> Patch:
        radius = max(patch.alpha.shape) / 80  # under a pixel, a weaker blend stands in for a smaller radius
        spread = cv2.dilate(patch.colour, np.ones((2 * max(round(radius), 1) + 1,) * 2, np.uint8))
        amount = self.amount * min(radius, 1)
        return patch._replace(
            colour=cv2.addWeighted(patch.colour, 1 - amount, cv2.min(spread, patch.coverage), amount, 0)
        )


@dataclass(frozen=True)
class Edges:
    """A hard or a feathered edge in place of the smooth one, so that the seam teaches nothing."""

    feather: float
    """A share of the object's short side; 0 is a hard edge."""

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(0 if rng.random() < 0.35 else strength * rng.uniform(0.005, 0.02))

    def apply(self, patch: Patch) -> Patch:
        if patch.mask is not None:  # the edge of its alpha is not the object's
            return patch
        peak = cv2.norm(patch.alpha, cv2.NORM_INF)
        if self.feather:
            side = 2 * math.ceil(self.feather * min(patch.alpha.shape)) + 1
            soft = cv2.blur(patch.alpha, (side, side), borderType=cv2.BORDER_CONSTANT)
            # Only the rim fades, and never out of the object: a thin stroke keeps its ink.
            nearby = cv2.dilate(soft, np.ones((side, side), np.uint8))
            thin = cv2.threshold(nearby, peak - 1, 255, cv2.THRESH_BINARY_INV)[1]
            alpha = cv2.min(patch.alpha, cv2.max(cv2.max(soft, thin), np.full_like(soft, math.ceil(peak / 3))))
        else:
            mask = object_mask(patch.alpha)
            rim = mask - cv2.erode(mask, _SQUARE, borderValue=(0,))
            alpha = cv2.max(patch.alpha * mask, rim * int(peak))
        ratio = cv2.cvtColor(cv2.divide(alpha, patch.alpha, scale=51), cv2.COLOR_GRAY2BGR)
        return Patch(cv2.multiply(patch.colour, ratio, scale=1 / 51), alpha, patch.window)


@dataclass(frozen=True)
class Tint:
    """Coloured light, and paint that is faded or vivid."""

    gains: tuple[float, ...]
    saturation: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(colour_cast(rng, 0.14 * strength), scale_between(rng, 0.55, 1.2) ** strength)

    def apply(self, patch: Patch) -> Patch:
        tinted = cv2.transform(patch.colour, (self.saturation * _CHROMA + LUMA) * self.gains)
        return patch._replace(colour=cv2.min(tinted, patch.coverage))  # premultiplied colour cannot pass its alpha


@dataclass(frozen=True)
class Haze:
    """Less contrast, as through dust or distance."""

    density: float
    grey: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(strength * rng.uniform(0.05, 0.35), rng.uniform(0.2, 1))

    def apply(self, patch: Patch) -> Patch:
        hazy = cv2.addWeighted(patch.colour, 1 - self.density, patch.coverage, self.density * self.grey, 0)
        return patch._replace(colour=hazy)


@dataclass(frozen=True)
class Shading:
    """One side darker: a slow fall-off, or the edge of a shadow."""

    direction: float
    offset: float
    sharpness: float
    depth: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        direction, offset = rng.uniform(0, math.tau), rng.uniform(-0.6, 0.6)
        return cls(direction, offset, scale_between(rng, 0.5, 6), 1 - rng.uniform(0.45, 0.9) ** strength)

    def apply(self, patch: Patch) -> Patch:
        along = _ACROSS * math.cos(self.direction) + _DOWN * math.sin(self.direction) - self.offset
        return patch._replace(colour=lit(patch.colour, 1 - self.depth * (along * self.sharpness + 0.5).clip(0, 1)))


@dataclass(frozen=True)
class Glare:
    """A bright spot, as on a glossy surface."""

    x: float
    y: float
    radius: float
    peak: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        peak = min(strength * rng.uniform(0.3, 0.7), 0.85)
        return cls(rng.uniform(-0.8, 0.8), rng.uniform(-0.8, 0.8), rng.uniform(0.3, 1), peak)

    def apply(self, patch: Patch) -> Patch:
        spot = self.peak * np.exp(-((_ACROSS - self.x) ** 2 + (_DOWN - self.y) ** 2) / self.radius**2)
        return patch._replace(colour=cv2.add(patch.colour, lit(cv2.subtract(patch.coverage, patch.colour), spot)))


@dataclass(frozen=True)
class Light:
    """From deep shade to washed out."""

    gain: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(math.exp(strength * rng.triangular(-1.8, 0.6, 0)))

    def apply(self, patch: Patch) -> Patch:
        if self.gain <= 1:
            # A dark object is shaded less, or it would be a black silhouette.
            brightness = 255 * max(cv2.sumElems(patch.colour)) / max(cv2.sumElems(patch.alpha)[0], 1)
            gain = self.gain ** min(brightness / BRIGHT_OBJECT, 1) ** 2
            return patch._replace(colour=cv2.convertScaleAbs(patch.colour, alpha=gain))
        # Clipping a channel would turn orange into yellow: bright colours stop rising, and pale instead.
        blue, green, red = cv2.split(patch.colour)
        headroom = cv2.divide(patch.alpha, cv2.max(cv2.max(blue, green), red), scale=64)
        gains = cv2.cvtColor(np.minimum(headroom, min(round(64 * self.gain), 255)), cv2.COLOR_GRAY2BGR)
        pale = min((self.gain - 1) / 3, 0.5)
        raised = cv2.multiply(patch.colour, gains, scale=1 / 64)
        return patch._replace(colour=cv2.addWeighted(raised, 1 - pale, patch.coverage, pale, 0))


@dataclass(frozen=True)
class Translucency:
    """What lies behind shows through, as when an icon fades in or is disabled."""

    opacity: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(rng.uniform(0.55, 0.9) ** strength)

    def apply(self, patch: Patch) -> Patch:
        colour, alpha = (cv2.convertScaleAbs(each, alpha=self.opacity) for each in patch[:2])
        return patch._replace(colour=colour, alpha=alpha)


@dataclass(frozen=True)
class Glow:
    """A coloured halo, crisp or soft, as round a selected icon. It is no part of the object."""

    colour: Colour
    width: float
    """A share of the object's short side."""
    is_soft: bool

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        return cls(printed_colour(rng), strength * rng.uniform(0.03, 0.12), rng.random() < 0.6)

    def apply(self, patch: Patch) -> Patch:
        reach = math.ceil(self.width * min(patch.alpha.shape))
        padded, side = patch.padded(2 * reach), (2 * reach + 1,) * 2
        halo = padded.alpha
        for step in range(reach):  # an octagon, in a fraction of the time that a disc takes
            halo = cv2.dilate(halo, _SQUARE if step % 2 else _CROSS)
        halo = cv2.subtract(cv2.blur(halo, side) if self.is_soft else halo, padded.alpha)
        halo = cv2.convertScaleAbs(halo, alpha=GLOW_OPACITY)
        light = cv2.multiply(cv2.cvtColor(halo, cv2.COLOR_GRAY2BGR), (*self.colour, 0), scale=1 / 255)
        return Patch(cv2.add(padded.colour, light), cv2.add(padded.alpha, halo), padded.window)


@dataclass(frozen=True)
class Shadow:
    """Cast on what lies behind. It is no part of the object. Lengths are shares of the object's short side."""

    x: float
    y: float
    softness: float
    darkness: float

    @classmethod
    def sample(cls, rng: Random, strength: float) -> Self:
        x, y = strength * rng.uniform(-0.06, 0.06), strength * rng.uniform(-0.04, 0.08)
        return cls(x, y, rng.uniform(0.01, 0.06), rng.uniform(0.2, 0.65))

    def apply(self, patch: Patch) -> Patch:
        side = min(patch.alpha.shape)
        x, y, blur = round(self.x * side), round(self.y * side), math.ceil(self.softness * side)
        pad = max(abs(x), abs(y)) + blur
        colour, alpha, window, _ = patch.padded(pad)
        shade = cv2.copyMakeBorder(patch.alpha, pad + y, pad - y, pad + x, pad - x, cv2.BORDER_CONSTANT)
        shade = cv2.multiply(cv2.blur(shade, (2 * blur + 1,) * 2), cv2.bitwise_not(alpha), scale=self.darkness / 255)
        return Patch(colour, cv2.add(alpha, shade), window)


OBJECT_EFFECTS: dict[str, type[ObjectEffect]] = {
    "bloom": Bloom,
    "edges": Edges,
    "tint": Tint,
    "haze": Haze,
    "shading": Shading,
    "glare": Glare,
    "light": Light,
    "translucency": Translucency,
    "glow": Glow,
    "shadow": Shadow,
}

"""Characters on their carrier, which is posed and lit as one object; and drawing them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.compose.backgrounds.textures import Colour
from synthdet.compose.effects.base import LUMA
from synthdet.compose.patch import Patch, warp
from synthdet.core.annotations import Box
from synthdet.core.arrays import Floats, Pixels
from synthdet.sources.catalog import Catalog
from synthdet.sources.sprite import object_mask
from synthdet.text.fonts import Font
from synthdet.text.glyphs import glyph_of, is_ideograph
from synthdet.text.panel import Panel

SURROUND = 2  # pixels of a letter's window round its ink


class Letter(NamedTuple):
    character: str
    glyph: tuple[Font, str, float, int]
    """The arguments of `glyph_of`."""
    box: Box[float]
    """Of its ink, in the carrier's sprite units."""
    is_labelled: bool


class Inked(NamedTuple):
    """A labelled letter as it was drawn."""

    character: str
    window: Box[int]
    mask: Pixels


class Lettering(NamedTuple):
    carrier: Panel | int | None
    """A panel, the sprite of a template, or none: straight on the background."""
    bounds: Box[float]
    letters: tuple[Letter, ...]
    """In reading order."""
    inks: tuple[Colour, ...]
    """The one that stands out most from the background is used."""
    height: float
    """Of the line, in sprite units."""

    @property
    def hull(self) -> Floats:
        return np.array(_corners(self.bounds))

    @property
    def grain(self) -> float:
        """The size of its finest detail, in sprite units."""
        is_dense = any(is_ideograph(letter.character) for letter in self.letters)
        return self.height / (50 if is_dense else 26)

    def windows(self, matrix: tuple[float, ...]) -> list[Box[int]]:
        """Of each letter, from the corner of the carrier's window."""
        return [landing(letter.box, matrix) for letter in self.letters]

    def outline(self, catalog: Catalog, scale: float) -> Pixels:
        """The carrier's alpha, before it is posed."""
        if isinstance(self.carrier, int):
            return cv2.extractChannel(catalog.level(self.carrier, scale), 3)
        return np.full([math.ceil(scale * side) for side in (self.bounds.height, self.bounds.width)], 255, np.uint8)

    def draw(
        self, catalog: Catalog, matrix: tuple[float, ...], scale: float, window: Box[int], behind: Pixels
    ) -> tuple[Patch, list[Inked]]:
        ink, inked = np.zeros((window.height, window.width), np.uint8), []
        whole = window.moved(-window.left, -window.top)
        for letter, (left, top, right, bottom) in zip(self.letters, self.windows(matrix), strict=True):
            own = Box(left - SURROUND, top - SURROUND, right + SURROUND, bottom + SURROUND).clipped(whole)
            size = [max(2, math.ceil(1.2 * scale * side)) for side in (letter.box.width, letter.box.height)]
            glyph = cv2.resize(glyph_of(*letter.glyph).alpha, size, interpolation=cv2.INTER_AREA)
            alpha, part = warp(glyph, letter.box, _from(own, matrix), own), ink[own.inside(whole)]
            cv2.max(part, alpha, part)
            if letter.is_labelled:
                inked.append(Inked(letter.character, own.moved(window.left, window.top), object_mask(alpha)))

        brightness = LUMA @ cv2.mean(behind)[:3] if len(self.inks) > 1 else 0
        colour = max(self.inks, key=lambda each: abs(LUMA @ each - brightness))
        cover = cv2.merge([ink] * 4)
        drawn = cv2.transform(cover, np.diag([*colour, 255]) / 255)
        if self.carrier is not None:
            face = self.carrier.draw(scale) if isinstance(self.carrier, Panel) else catalog.level(self.carrier, scale)
            face = warp(face, self.bounds, matrix, window)
            drawn = cv2.add(drawn, cv2.multiply(face, cv2.bitwise_not(cover), scale=1 / 255))
        return Patch.of(drawn, window), inked


def landing(box: Box[float], matrix: tuple[float, ...]) -> Box[int]:
    """The pixels that a box in sprite units lands on."""
    a, b, c, d, e, f, g, h, i = matrix
    points = [(a * x + b * y + c, d * x + e * y + f, g * x + h * y + i) for x, y in _corners(box)]
    xs, ys = [x / depth for x, _, depth in points], [y / depth for _, y, depth in points]
    return Box(
        math.floor(min(xs) + 1e-4), math.floor(min(ys) + 1e-4), math.ceil(max(xs) - 1e-4), math.ceil(max(ys) - 1e-4)
    )


def _corners(box: Box[float]) -> list[tuple[float, float]]:
    return [(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]


def _from(window: Box[int], matrix: tuple[float, ...]) -> tuple[float, ...]:
    """The same matrix, counting from this window's corner."""
    a, b, c, d, e, f, g, h, i = matrix
    x, y = window.left, window.top
    return a - x * g, b - x * h, c - x * i, d - y * g, e - y * h, f - y * i, g, h, i

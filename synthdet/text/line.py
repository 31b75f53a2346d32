"""A line of characters on its carrier, which is posed and lit as one object."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.compose.backgrounds.textures import Colour, brightness_of, filled
from synthdet.compose.drawable import Part, Placement
from synthdet.compose.patch import Matrix, Patch, warp
from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.matte import object_mask
from synthdet.sources.sprites.sprite import Sprite
from synthdet.text.glyphs import is_ideograph
from synthdet.text.panel import Panel

PADDING = 2  # pixels around a letter's box, for its antialiased edge
OVERSAMPLING = 1.2  # of a glyph before its warp, which would otherwise soften it
DETAILS_IN_HEIGHT, IDEOGRAPH_DETAILS_IN_HEIGHT = 26, 50  # how many of its finest details make a line's height
LEAST_LEGIBLE_DETAIL = 0.3  # pixels: a line 8 high, or 15 for Chinese
_ROUNDING = 1e-4  # pixels; an edge this far over a pixel's border is floating-point error


class Letter(NamedTuple):
    character: str
    alpha: Pixels
    box: Box[float]
    """Of its ink, in the carrier's sprite units."""
    is_labelled: bool


class TextLine(NamedTuple):
    """A `Drawable`. A transcript is true only if every character shows, so nothing covers, crops or shifts one."""

    carrier: Panel | Sprite | None
    """A generated panel, the user's template, or None for a line straight on the background."""
    bounds: Box[float]
    letters: tuple[Letter, ...]
    """In reading order."""
    inks: tuple[Colour, ...]
    """The one that stands out most from the background is used."""
    height: float
    """Of a row, in sprite units."""

    @property
    def hull(self) -> Floats:
        return np.array(_corners(self.bounds))

    @property
    def finest_detail(self) -> float:
        """In sprite units."""
        is_dense = any(is_ideograph(letter.character) for letter in self.letters)
        return self.height / (IDEOGRAPH_DETAILS_IN_HEIGHT if is_dense else DETAILS_IN_HEIGHT)

    @property
    def least_size(self) -> float:
        """A label on a character that nobody could read teaches only to guess."""
        return LEAST_LEGIBLE_DETAIL / self.finest_detail

    @property
    def may_be_covered(self) -> bool:
        return False

    @property
    def is_line_art(self) -> bool:
        return self.carrier is None

    @property
    def may_be_deformed(self) -> bool:
        return False

    def uncroppable_box(self, matrix: Matrix) -> Box[int]:
        lefts, tops, rights, bottoms = zip(*(_projected(each.box, matrix) for each in self.letters), strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    def mask(self, placement: Placement) -> Pixels:
        return object_mask(warp(self._alpha(placement.scale), self.bounds, placement.matrix, placement.window))

    def _alpha(self, scale: float) -> Pixels:
        if isinstance(self.carrier, Sprite):
            return cv2.extractChannel(self.carrier.at_scale(scale), 3)
        return np.full([math.ceil(scale * side) for side in (self.bounds.height, self.bounds.width)], 255, np.uint8)

    def draw(self, placement: Placement, canvas: Pixels) -> tuple[Patch, list[Part]]:
        scale, window = placement.scale, placement.window
        ink, parts = self._draw_letters(placement.matrix, scale, window)
        coverage = cv2.cvtColor(ink, cv2.COLOR_GRAY2BGR)
        paint = filled(window.width, window.height, self._ink_colour(window, canvas))
        colour = cv2.multiply(coverage, paint, scale=1 / 255)
        if self.carrier is None:
            return Patch(colour, ink, window), parts
        face = self.carrier.draw(scale) if isinstance(self.carrier, Panel) else self.carrier.at_scale(scale)
        carrier = Patch.of(warp(face, self.bounds, placement.matrix, window), window)
        colour = cv2.add(colour, cv2.multiply(carrier.colour, cv2.bitwise_not(coverage), scale=1 / 255))
        return Patch(colour, cv2.add(ink, cv2.multiply(carrier.alpha, ~ink, scale=1 / 255)), window), parts

    def _draw_letters(self, matrix: Matrix, scale: float, window: Box[int]) -> tuple[Pixels, list[Part]]:
        """The alpha of all the ink, and each labelled letter measured from its own."""
        ink, parts = np.zeros((window.height, window.width), np.uint8), []
        whole = window.moved(-window.left, -window.top)
        for letter in self.letters:
            left, top, right, bottom = _projected(letter.box, matrix)
            own = Box(left - PADDING, top - PADDING, right + PADDING, bottom + PADDING).clipped(whole)
            size = [max(2, math.ceil(OVERSAMPLING * scale * side)) for side in (letter.box.width, letter.box.height)]
            alpha = warp(_shrunk(letter.alpha, *size), letter.box, _relative_to(own, matrix), own)
            place = ink[own.inside(whole)]
            cv2.max(place, alpha, place)
            if letter.is_labelled:
                parts.append(Part(letter.character, own.moved(window.left, window.top), object_mask(alpha)))
        return ink, parts

    def _ink_colour(self, window: Box[int], canvas: Pixels) -> Colour:
        if len(self.inks) == 1:
            return self.inks[0]
        height, width = canvas.shape[:2]
        frame = Box(0, 0, width, height)
        brightness = brightness_of(cv2.mean(canvas[window.clipped(frame).inside(frame)]))
        return max(self.inks, key=lambda ink: abs(brightness_of(ink) - brightness))


def _shrunk(alpha: Pixels, width: int, height: int) -> Pixels:
    """Bilinear steps of a half at most, which take a fraction of the time of averaging over areas."""
    while alpha.shape != (height, width):
        alpha = cv2.resize(alpha, (max(width, alpha.shape[1] // 2), max(height, alpha.shape[0] // 2)))
    return alpha


def _projected(box: Box[float], matrix: Matrix) -> Box[int]:
    """The pixels that a box in sprite units lands on."""
    a, b, c, d, e, f, g, h, i = matrix
    xs, ys = [], []
    for x, y in _corners(box):
        depth = g * x + h * y + i
        xs.append((a * x + b * y + c) / depth)
        ys.append((d * x + e * y + f) / depth)
    left, top = math.floor(min(xs) + _ROUNDING), math.floor(min(ys) + _ROUNDING)
    right, bottom = math.ceil(max(xs) - _ROUNDING), math.ceil(max(ys) - _ROUNDING)
    return Box(left, top, right, bottom)


def _corners(box: Box[float]) -> list[tuple[float, float]]:
    left, top, right, bottom = box
    return [(left, top), (left, bottom), (right, top), (right, bottom)]


def _relative_to(window: Box[int], matrix: Matrix) -> Matrix:
    """The same matrix, counting from this window's corner."""
    a, b, c, d, e, f, g, h, i = matrix
    x, y = window.left, window.top
    return a - x * g, b - x * h, c - x * i, d - y * g, e - y * h, f - y * i, g, h, i

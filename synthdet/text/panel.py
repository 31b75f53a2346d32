"""A generated carrier for a line: a plate, a tag or a cell of a form. Nothing drawn here is labelled.

The bare numbers in the drawing functions are proportions of the artwork, chosen to resemble licence plates.
"""

import math
import string
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from synthdet.compose.backgrounds.clutter import text_size, write
from synthdet.compose.backgrounds.textures import Colour, filled, gradient, natural_colour, printed_colour, texture
from synthdet.core.annotations import Box
from synthdet.core.imaging import Pixels

LEAST_LINE_HEIGHT = 4  # pixels, so that the details of a distant panel can still be drawn
PICTURE_OPACITIES = 0.1, 0.35  # faint enough to leave the characters legible
BORDER_SHARE = 0.7  # of a margin; the rest keeps the border clear of the characters
SMALL_PRINT_LEAST_MARGIN = 0.22  # line heights
SMALL_PRINT_LARGEST = 0.5  # line heights, so that it cannot be mistaken for the line
STRIP_PROBABILITY = 0.2  # that small print is reversed out of a strip, as on a garage's plate holder
STICKER_PROBABILITY = 0.3  # of a dated sticker in each corner
ITALIC_PROBABILITY = 0.2  # of small print, as in the names of American states

_SHIFT = 4  # OpenCV draws at fractions of a pixel if coordinates carry this many extra bits
_SUBPIXELS = 1 << _SHIFT


@dataclass(frozen=True)
class Panel:
    """Lengths are in heights of a row, from the top left."""

    width: float
    height: float
    line: Box[float]
    ground: Colour
    ink: Colour
    seed: int
    bands: tuple[float, float] = (0, 0)
    """Their widths, on the left and the right."""
    emblems: tuple[Box[float], ...] = ()
    has_bolts: bool = False
    has_small_print: bool = False
    has_picture: bool = False

    def draw(self, length: float) -> Pixels:
        """Premultiplied BGRA, with a long side of about `length` pixels."""
        rng = Random(self.seed)
        unit = max(length / max(self.width, self.height), LEAST_LINE_HEIGHT)
        width, height = math.ceil(self.width * unit), math.ceil(self.height * unit)
        face = filled(width, height, self.ground)
        if self.has_picture:
            is_smooth, opacity = rng.random() < 0.5, rng.uniform(*PICTURE_OPACITIES)
            tones = printed_colour(rng), self.ground
            picture = gradient(rng, width, height, *tones) if is_smooth else texture(rng, width, height)
            face = cv2.addWeighted(face, 1 - opacity, picture, opacity, 0)
        self._draw_bands(face, rng, unit)
        self._draw_border(face, rng, unit)
        if self.has_small_print:
            self._draw_small_print(face, rng, unit)
        if self.has_bolts:
            self._draw_bolts(face, rng, unit)
        for emblem in self.emblems:
            _draw_emblem(face, rng, Box(*(edge * unit for edge in emblem)))
        return cv2.cvtColor(face, cv2.COLOR_BGR2BGRA)

    def _draw_bands(self, face: Pixels, rng: Random, unit: float) -> None:
        height, width = face.shape[:2]
        european_blue = rng.randint(90, 220), rng.randint(30, 90), rng.randint(0, 40)
        colour = rng.choice((european_blue, printed_colour(rng)))
        for left, wide in ((0, self.bands[0] * unit), (width - self.bands[1] * unit, self.bands[1] * unit)):
            if wide:
                cv2.rectangle(face, (round(left), 0, round(wide), height), colour, cv2.FILLED)
                _disc(face, left + wide / 2, 0.3 * height, 0.3 * wide, natural_colour(rng), 1)
                code = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 2)))
                _centred(face, code, left + wide / 2, 0.85 * height, min(0.8 * wide, 0.35 * unit), (235, 235, 235), rng)

    def _draw_border(self, face: Pixels, rng: Random, unit: float) -> None:
        """A holder round the edge, a printed line inside it, or both. Neither comes near the writing."""
        height, width = face.shape[:2]
        left, top, right, bottom = self.line
        margins = left, top, self.width - right, self.height - bottom
        rooms = [BORDER_SHARE * unit * min(max(margin, 0), 0.3) for margin in margins]
        kind, holder_colour = rng.random(), printed_colour(rng)
        has_holder, has_printed_line = kind < 0.5, kind > 0.3
        inner = [0.0] * 4  # distances from the left, top, right and bottom edges
        for colour, is_drawn, widest_gap in ((holder_colour, has_holder, 0), (self.ink, has_printed_line, 0.3)):
            if is_drawn:
                gap, share, widest = rng.uniform(0, widest_gap), rng.uniform(0.2, 0.7), unit * rng.uniform(0.03, 0.2)
                outer = [edge + gap * room for edge, room in zip(inner, rooms, strict=True)]
                inner = [edge + min(share * (room - edge), widest) for edge, room in zip(outer, rooms, strict=True)]
                rings = [_ring(width, height, [edge - 0.5 for edge in outer]), _ring(width, height, inner)]
                cv2.fillPoly(face, rings, colour, cv2.LINE_AA, _SHIFT)

    def _draw_small_print(self, face: Pixels, rng: Random, unit: float) -> None:
        width = face.shape[1]
        for top, bottom in ((0, self.line.top), (self.line.bottom, self.height)):
            room = (bottom - top) * unit
            if room < SMALL_PRINT_LEAST_MARGIN * unit:
                continue
            size = min(room * rng.uniform(0.5, 0.95), SMALL_PRINT_LARGEST * unit)
            colour = rng.choice((self.ink, printed_colour(rng)))
            if rng.random() < STRIP_PROBABILITY:
                strip_top = 0 if top == 0 else top * unit + 0.15 * room  # it runs along the panel's edge
                strip = 0, round(strip_top), width, round(0.85 * room)
                cv2.rectangle(face, strip, colour, cv2.FILLED)
                colour = self.ground
            alphabet = rng.choice((string.ascii_uppercase + "  -", string.ascii_lowercase + "  "))
            count = max(2, round(width / size * rng.uniform(0.4, 1.3)))
            words = "".join(rng.choices(alphabet, k=count))
            margin = face[round(top * unit) : round(bottom * unit)]  # so that no descender reaches the line
            _centred(margin, words, width / 2, room / 2 + 0.36 * size, size, colour, rng)
            for x in (0.1 * width, 0.9 * width):
                if rng.random() < STICKER_PROBABILITY:
                    sticker = round(x - 0.07 * width), round(0.12 * room), round(0.14 * width), round(0.76 * room)
                    cv2.rectangle(margin, sticker, printed_colour(rng), cv2.FILLED)
                    _centred(margin, str(rng.randint(10, 99)), x, 0.75 * room, 0.7 * size, printed_colour(rng), rng)

    def _draw_bolts(self, face: Pixels, rng: Random, unit: float) -> None:
        colour, across = natural_colour(rng), rng.uniform(0.12, 0.3)
        margins = (0, self.line.top), (self.line.bottom, self.height - self.line.bottom)
        rows = rng.randint(1, 2)
        for y, room in margins[:rows]:
            for x in (across, 1 - across):
                _disc(face, x * self.width * unit, (y + room / 2) * unit, min(0.35 * room, 0.1) * unit, colour)


def _draw_emblem(face: Pixels, rng: Random, place: Box[float]) -> None:
    (kind,) = rng.choices(("two seals", "one seal", "shield"), weights=(2, 1, 2))
    if kind == "two seals":
        _draw_seal(face, rng, place, -1.1)
        _draw_seal(face, rng, place, 1.1)
    elif kind == "one seal":
        _draw_seal(face, rng, place, rng.uniform(-1, 1))
    else:
        _draw_shield(face, rng, place)


def _draw_seal(face: Pixels, rng: Random, place: Box[float], offset: float) -> None:
    """`offset` is in radii, down from the centre."""
    x, y = place.centre
    radius = min(0.45 * place.width, 0.23 * place.height)
    for share in (1, 0.55):
        sample_colour = rng.choice((natural_colour, printed_colour))
        _disc(face, x, y + offset * radius, share * radius, sample_colour(rng))


def _draw_shield(face: Pixels, rng: Random, place: Box[float]) -> None:
    half = np.array([0.45 * place.width, rng.uniform(0.15, 0.35) * place.height])
    shield = np.array([[-1, -1], [1, -1], [1, 0.4], [0, 1], [-1, 0.4]]) * half
    for share in (1, 0.55):
        points = ((share * shield + place.centre) * _SUBPIXELS).astype(np.int32)
        cv2.fillConvexPoly(face, points, printed_colour(rng), cv2.LINE_AA, _SHIFT)


def _ring(width: int, height: int, insets: list[float]) -> Pixels:
    """The corners of a rectangle at these distances from the left, top, right and bottom edges."""
    edges = insets[0], insets[1], width - insets[2], height - insets[3]
    left, top, right, bottom = [int((edge - 0.5) * _SUBPIXELS) for edge in edges]
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.int32)


def _disc(face: Pixels, x: float, y: float, radius: float, colour: Colour, stroke: int = cv2.FILLED) -> None:
    centre = round(x * _SUBPIXELS), round(y * _SUBPIXELS)
    cv2.circle(face, centre, round(radius * _SUBPIXELS), colour, stroke, cv2.LINE_AA, _SHIFT)


def _centred(
    face: Pixels, words: str, middle: float, baseline: float, size: float, colour: Colour, rng: Random
) -> None:
    pixels = text_size(size)
    corner = round(middle - 0.3 * pixels * len(words)), round(baseline)
    write(face, words, corner, colour, pixels, rng.choice((400, 700)), italic=rng.random() < ITALIC_PROBABILITY)

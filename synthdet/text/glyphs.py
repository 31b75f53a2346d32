"""A character in one font and weight, as a sprite of one channel."""

import unicodedata
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np
from PIL import Image, ImageDraw

from synthdet.core.imaging import Pixels
from synthdet.text.fonts import Font, opened

WEIGHTS = 0, 0.02, 0.04  # ink added around each stroke, as shares of the font's size
HEAVY_ALPHA = 175  # the mean over a glyph's box, above which it is more blot than letter
SOLID_ALPHA = 230  # a bar or a dot fills its box at any weight
INK_ALPHA = 64  # fainter pixels count as paper
CAPITAL_HEIGHTS, USUAL_CAPITAL_HEIGHT = (0.4, 1), 0.72  # of the font's size; an H outside the range is no guide
IDEOGRAPH_SCALE, IDEOGRAPH_DESCENT = 0.8, 0.12  # they fill the whole line, and these bring them level with capitals
CACHE_BYTES = 96 << 20  # if each glyph filled its square; most fill a third


class Glyph(NamedTuple):
    alpha: Pixels
    """Trimmed to the ink."""
    top: float
    bottom: float
    width: float
    """All three in heights of a capital, down from the baseline."""
    is_clogged: bool = False
    """The added weight has closed a counter, or run two strokes together."""
    is_heavy: bool = False


class Glyphs:
    """At one size. The latest are kept, as far as they fit in memory."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.of = lru_cache(CACHE_BYTES // size**2)(self._drawn)

    def __reduce__(self) -> tuple[type[Self], tuple[int]]:
        return type(self), (self._size,)

    def in_one_weight(self, fonts: Mapping[str, Font], labelled: Collection[str], most: float) -> dict[str, Glyph]:
        """Each character in its font, at the heaviest weight up to `most` that the labelled ones can bear."""
        for weight in WEIGHTS[WEIGHTS.index(most) :: -1]:
            glyphs = {character: self.of(font, character, weight) for character, font in fonts.items()}
            is_mostly_heavy = sum([glyphs[each].is_heavy for each in labelled]) > len(labelled) / 2
            if not (is_mostly_heavy or any(glyphs[each].is_clogged for each in labelled)):
                break
        return glyphs

    def _drawn(self, font: Font, character: str, weight: float) -> Glyph:
        alpha, top = _ink(font, character, weight * self._size, self._size)
        if weight:
            plain = self.of(font, character, 0)
            width = alpha.shape[1] / alpha.shape[0] * (plain.bottom - plain.top)
            is_clogged = _topology(alpha) != _topology(plain.alpha)
            is_heavy = cv2.mean(alpha)[0] >= HEAVY_ALPHA and cv2.mean(plain.alpha)[0] <= SOLID_ALPHA
            return Glyph(alpha, plain.top, plain.bottom, width, is_clogged, is_heavy)
        capital = _capital_height(font, self._size)
        edges = top / capital, (top + alpha.shape[0]) / capital
        width = alpha.shape[1] / capital
        if is_ideograph(character):
            edges = IDEOGRAPH_SCALE * (edges[0] - IDEOGRAPH_DESCENT), IDEOGRAPH_SCALE * (edges[1] - IDEOGRAPH_DESCENT)
            width *= IDEOGRAPH_SCALE
        return Glyph(alpha, *edges, width)


def is_ideograph(character: str) -> bool:
    """Or a kana or a Hangul syllable, which are set alike."""
    return unicodedata.east_asian_width(character) == "W"


def _capital_height(font: Font, size: int) -> float:
    _, top, _, _ = opened(font, size).getbbox("H", anchor="ls")
    least, most = CAPITAL_HEIGHTS
    height: float = -top
    return height if least * size < height < most * size else USUAL_CAPITAL_HEIGHT * size


def _ink(font: Font, character: str, stroke: float, size: int) -> tuple[Pixels, int]:
    """Trimmed, with the height of its top below the baseline."""
    face = opened(font, size)
    left, top, right, bottom = (int(edge) for edge in face.getbbox(character, anchor="ls", stroke_width=stroke))
    sheet = Image.new("L", (right - left + 4, bottom - top + 4))
    ImageDraw.Draw(sheet).text((2 - left, 2 - top), character, 255, face, "ls", stroke_width=stroke)
    alpha = np.asarray(sheet)
    x, y, width, height = cv2.boundingRect(alpha)
    return alpha[y : y + height, x : x + width].copy(), top - 2 + y


def _topology(alpha: Pixels) -> tuple[int, int]:
    """How many pieces of ink there are, and how many of paper."""
    ink = cv2.copyMakeBorder((alpha > INK_ALPHA).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return cv2.connectedComponents(ink)[0], cv2.connectedComponents(1 - ink, connectivity=4)[0]

"""A character in one font and weight, as a sprite of one channel."""

import unicodedata
from collections.abc import Mapping
from threading import Lock
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached
from PIL import Image, ImageDraw

from synthdet.core.annotations import Box
from synthdet.core.imaging import Pixels
from synthdet.text.fonts import Font, opened

WEIGHTS = 0, 0.02, 0.04  # ink added around each stroke, as shares of the font's size
HEAVY_ALPHA = 175  # the mean over a glyph's box, above which it is more blot than letter
SOLID_ALPHA = 230  # a bar or a dot fills its box at any weight
INK_ALPHA = 64  # fainter pixels count as paper
CAPITAL_HEIGHTS, USUAL_CAPITAL_HEIGHT = (0.4, 1), 0.72  # of the font's size; an H outside the range is no guide
IDEOGRAPH_SCALE, IDEOGRAPH_DESCENT = 0.8, 0.12  # they fill the whole line, and these bring them level with capitals
CACHE_BYTES, ENTRY_OVERHEAD_BYTES = 48 << 20, 600

GlyphKey = tuple[Font, str, float, int]
"""The arguments of `glyph_of`."""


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


@cached(LRUCache(CACHE_BYTES, getsizeof=lambda glyph: glyph.alpha.nbytes + ENTRY_OVERHEAD_BYTES), lock=Lock())
def glyph_of(font: Font, character: str, weight: float, size: int) -> Glyph:
    alpha, box = _ink(font, character, 0, size)
    is_clogged = is_heavy = False
    if weight:
        bold, _ = _ink(font, character, weight * size, size)
        is_clogged = _topology(bold) != _topology(alpha)
        is_heavy = bool(bold.mean() >= HEAVY_ALPHA and alpha.mean() <= SOLID_ALPHA)
        alpha = bold
    capital = _capital_height(font, size)
    top, bottom = box.top / capital, box.bottom / capital
    width = alpha.shape[1] / alpha.shape[0] * box.height / capital
    if is_ideograph(character):
        top, bottom = (IDEOGRAPH_SCALE * (y - IDEOGRAPH_DESCENT) for y in (top, bottom))
        width *= IDEOGRAPH_SCALE
    return Glyph(alpha, top, bottom, width, is_clogged, is_heavy)


def legible_weight(fonts: Mapping[str, Font], most: float, size: int) -> float:
    """One weight for all of a line's characters, each in its font: the heaviest up to `most` that they can bear."""
    for weight in sorted(WEIGHTS[1:], reverse=True):
        if weight <= most:
            glyphs = [glyph_of(font, character, weight, size) for character, font in fonts.items()]
            is_mostly_heavy = sum(glyph.is_heavy for glyph in glyphs) > len(glyphs) / 2
            if not is_mostly_heavy and not any(glyph.is_clogged for glyph in glyphs):
                return weight
    return 0


def is_ideograph(character: str) -> bool:
    """Or a kana or a Hangul syllable, which are set alike."""
    return unicodedata.east_asian_width(character) == "W"


def _capital_height(font: Font, size: int) -> float:
    _, top, _, _ = opened(font, size).getbbox("H", anchor="ls")
    least, most = CAPITAL_HEIGHTS
    height: float = -top
    return height if least * size < height < most * size else USUAL_CAPITAL_HEIGHT * size


def _ink(font: Font, character: str, stroke: float, size: int) -> tuple[Pixels, Box[int]]:
    face = opened(font, size)
    left, top, right, bottom = (int(edge) for edge in face.getbbox(character, anchor="ls", stroke_width=stroke))
    sheet = Image.new("L", (right - left + 4, bottom - top + 4))
    ImageDraw.Draw(sheet).text((2 - left, 2 - top), character, 255, face, "ls", stroke_width=stroke)
    alpha = np.asarray(sheet)
    x, y, width, height = cv2.boundingRect(alpha)
    return alpha[y : y + height, x : x + width].copy(), Box(x, y, x + width, y + height).moved(left - 2, top - 2)


def _topology(alpha: Pixels) -> tuple[int, int]:
    """How many pieces of ink there are, and how many of paper."""
    ink = np.pad(alpha > INK_ALPHA, 1).view(np.uint8)
    return cv2.connectedComponents(ink)[0], cv2.connectedComponents(ink ^ 1, connectivity=4)[0]

"""A character in one font and weight, as a sprite of one channel."""

import unicodedata
from threading import Lock
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached
from PIL import Image, ImageDraw

from synthdet.core.annotations import Box
from synthdet.core.arrays import Pixels
from synthdet.text.fonts import Font, opened

WEIGHTS = 0, 0.02, 0.04  # ink added round each stroke, as shares of the font's size
HEAVY = 175  # the mean alpha over a glyph's box
MEMORY_BYTES = 48 << 20


class Glyph(NamedTuple):
    alpha: Pixels
    """Trimmed to the ink."""
    top: float
    bottom: float
    width: float
    """All three in heights of a capital, down from the baseline."""


@cached(LRUCache(MEMORY_BYTES, getsizeof=lambda glyph: glyph.alpha.nbytes + 600), lock=Lock())
def glyph_of(font: Font, character: str, weight: float, size: int) -> Glyph:
    alpha, box = _ink(font, character, 0, size)
    if weight:
        bold, _ = _ink(font, character, weight * size, size)
        # Not if a counter has closed, two strokes have run together, or the font is heavy already.
        if _topology(bold) == _topology(alpha) and (bold.mean() < HEAVY or alpha.mean() > 230):
            alpha = bold
    capital = -opened(font, size).getbbox("H", anchor="ls")[1]
    capital = capital if 0.4 * size < capital < size else 0.72 * size
    top, bottom, width = box.top / capital, box.bottom / capital, alpha.shape[1] / alpha.shape[0] * box.height / capital
    if is_ideograph(character):  # these fill the whole line: bring them level with capitals
        top, bottom, width = 0.8 * (top - 0.12), 0.8 * (bottom - 0.12), 0.8 * width
    return Glyph(alpha, top, bottom, width)


def is_ideograph(character: str) -> bool:
    """Or a kana or a Hangul syllable, which are set alike."""
    return unicodedata.east_asian_width(character) == "W"


def _ink(font: Font, character: str, stroke: float, size: int) -> tuple[Pixels, Box[int]]:
    face = opened(font, size)
    left, top, right, bottom = (int(edge) for edge in face.getbbox(character, anchor="ls", stroke_width=stroke))
    sheet = Image.new("L", (right - left + 4, bottom - top + 4))
    ImageDraw.Draw(sheet).text((2 - left, 2 - top), character, 255, face, "ls", stroke_width=stroke)
    x, y, width, height = cv2.boundingRect(alpha := np.asarray(sheet))
    return alpha[y : y + height, x : x + width].copy(), Box(x, y, x + width, y + height).moved(left - 2, top - 2)


def _topology(alpha: Pixels) -> tuple[int, int]:
    """How many pieces of ink there are, and how many of paper."""
    ink = np.pad(alpha > 64, 1).view(np.uint8)
    return cv2.connectedComponents(ink)[0], cv2.connectedComponents(ink ^ 1, connectivity=4)[0]

"""One font: which characters it really has, and how its type looks."""

import logging
import re
import struct
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import ImageFont

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Floats

Font = Path | None
"""None is the one that comes with Pillow."""

PROBE_SIZE = 24  # pixels, at which glyphs are compared
MEASURING_SIZE = 96  # pixels, at which stems are measured
PLACEHOLDER_USES = 6  # characters that share one glyph; fewer may really look alike, as I, l and 1 do
SYMBOL_FONT_GLYPHS = 400  # the most; such a font fills one 8-bit code page
INVERTED_ALPHA = 140  # the mean over the box of a Y, which is mostly paper in any ordinary font

# Stems are in heights of a capital. Thin and extra-light type has 0.02 to 0.09, regular 0.13 and bold 0.2.
HAIRLINE_STEM, REGULAR_STEM = 0.095, 0.13
UPRIGHT_SLANT = 0.07  # the most, as a tangent; italics have about 0.2
_ITALIC_OR_LIGHT = re.compile("italic|oblique|slanted|hairline|thin|light", re.IGNORECASE)
_NO_CHARACTER = "\U0010ffff"

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on harmless faults in many fonts


@lru_cache(256)
def opened(font: Font, size: int) -> ImageFont.FreeTypeFont:
    if font:
        return ImageFont.FreeTypeFont(font, size, layout_engine=ImageFont.Layout.BASIC)
    bundled = ImageFont.load_default(size)
    assert isinstance(bundled, ImageFont.FreeTypeFont)
    return bundled


def characters_in(font: Font, wanted: Iterable[str]) -> frozenset[str]:
    return drawn_characters(font, _not_symbols(font, wanted) if font else wanted)


def is_plain_type(font: Font) -> bool:
    """Not italic, hairline or inverted. Style names are often missing or translated, so the glyphs are measured too."""
    _, style = opened(font, PROBE_SIZE).getname()
    if _ITALIC_OR_LIGHT.search(style or "") or _is_inverted(font):
        return False
    stem, slant = stem_and_slant(font)
    return stem >= HAIRLINE_STEM and abs(slant) <= UPRIGHT_SLANT


def stem_and_slant(font: Font) -> tuple[float, float]:
    """Measured across the two stems of an H, between its serifs and its bar. A font with no H counts as regular."""
    if not drawn_characters(font, "H"):
        return REGULAR_STEM, 0
    ink = _alpha(font, "H", MEASURING_SIZE) / 255
    ink = ink[ink.any(axis=1)]
    upper, lower = len(ink) // 5, len(ink) - 1 - len(ink) // 5
    if upper >= lower:
        return REGULAR_STEM, 0
    stem = ink[[upper, lower]].sum() / 4 / len(ink)
    upper_x, lower_x = (np.average(np.arange(ink.shape[1]), weights=ink[row]) for row in (upper, lower))
    return float(stem), float((upper_x - lower_x) / (lower - upper))


def _is_inverted(font: Font) -> bool:
    """Its letters are holes in blocks, as on keys."""
    return bool(drawn_characters(font, "Y") and _alpha(font, "Y", PROBE_SIZE).mean() > INVERTED_ALPHA)


def _alpha(font: Font, character: str, size: int) -> Floats:
    mask = opened(font, size).getmask(character)
    width, height = mask.size
    return np.array(mask, np.float32).reshape(height, width)


def drawn_characters(font: Font, listed: Iterable[str]) -> frozenset[str]:
    """Not those that it draws as a blank, as a placeholder, or as the capital of a small letter."""

    def bitmap(letter: str) -> bytes:
        return bytes(opened(font, PROBE_SIZE).getmask(letter))

    def is_drawn_as_capital(letter: str) -> bool:
        return letter.islower() and bitmaps[letter] == bitmap(letter.upper())

    try:
        missing_glyph = bitmap(_NO_CHARACTER)
        bitmaps = {letter: bitmap(letter) for letter in listed}
        uses = Counter(bitmaps.values())
        inked = [letter for letter, drawn in bitmaps.items() if any(drawn) and drawn != missing_glyph]
        distinct = [letter for letter in inked if uses[bitmaps[letter]] < PLACEHOLDER_USES]
        return frozenset(letter for letter in distinct if not is_drawn_as_capital(letter))
    except OSError:  # it has bitmaps only, as colour emoji do
        return frozenset()


def _not_symbols(file: Path, characters: Iterable[str]) -> list[str]:
    """Symbol fonts list `A` and draw a star or an alpha; the glyph's name gives that away."""
    from fontTools import agl, ttLib  # slow to import

    try:
        with file.open("rb") as stream:
            font = ttLib.TTFont(stream, fontNumber=0, lazy=True)
            if font["maxp"].numGlyphs > SYMBOL_FONT_GLYPHS:  # whose names are slow to read
                return list(characters)
            names = font.getBestCmap() or {}
    except (ttLib.TTLibError, OSError, struct.error, KeyError, AssertionError, ValueError, IndexError) as error:
        raise SynthdetError(f"{file}: not a font that can be read ({error}). Replace it, or remove it.") from None

    def is_itself(letter: str) -> bool:
        named = agl.toUnicode(names[ord(letter)], isZapfDingbats=True)
        return named in ("", letter) or not (letter.isascii() and letter.isalnum())

    return [letter for letter in characters if ord(letter) in names and is_itself(letter)]

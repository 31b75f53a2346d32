"""Font files, and which characters each really has."""

import logging
import os
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

from PIL import ImageFont

from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.core.files import walk

Font = Path | None
"""None is the one that comes with Pillow."""

SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")
ENOUGH = 24  # installed fonts for each character
PLACEHOLDER = 6  # characters with one picture; fewer may be honest twins, as I, l and 1 are
_NO_CHARACTER = "\U0010ffff"
_INSTALLED = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("%WINDIR%/Fonts", "%LOCALAPPDATA%/Microsoft/Windows/Fonts"),
)

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on harmless faults in many fonts


@lru_cache(256)
def opened(font: Font, size: int) -> ImageFont.FreeTypeFont:
    if font:
        return ImageFont.FreeTypeFont(font, size, layout_engine=ImageFont.Layout.BASIC)
    bundled = ImageFont.load_default(size)
    assert isinstance(bundled, ImageFont.FreeTypeFont)
    return bundled


def fonts_for(characters: Sequence[str], spare: Sequence[str], places: Sequence[Path]) -> dict[Font, frozenset[str]]:
    """The fonts in `places`, or else a spread of the installed ones, each with the characters that it has.

    Some font must have each of `characters`; the `spare` ones are taken where they are found.
    """
    found = _given(characters, places) if places else _installed(characters)
    known = frozenset().union(*found.values())
    if lacking := [f"{letter} (U+{ord(letter):04X})" for letter in characters if letter not in known]:
        where = f"in {a_few(places)}" if places else "that is installed"
        raise SynthdetError(f"No font {where} has {a_few(lacking, 10)}. Add one that does with --fonts.")
    return {font: held | _drawn(font, spare) for font, held in found.items()}


def _given(characters: Sequence[str], places: Sequence[Path]) -> dict[Font, frozenset[str]]:
    found: dict[Font, frozenset[str]] = {}
    for place in places:
        if not (files := [place] if place.is_file() else _files_in(place)):
            raise SynthdetError(
                f"fonts: {place} does not exist or holds no fonts. Give a .ttf or .otf file, or a folder of them."
            )
        found |= {file: _held(file, characters) for file in files}
    if useless := [file.name for file, held in found.items() if file and not held]:
        notice(f"Passed over, as they have none of the characters: {a_few(useless)}")
    return {font: held for font, held in found.items() if held}


def _installed(characters: Sequence[str]) -> dict[Font, frozenset[str]]:
    files = [file for folder in _INSTALLED for file in _files_in(Path(os.path.expandvars(folder)).expanduser())]
    found: dict[Font, frozenset[str]] = {}
    fonts_with: Counter[str] = Counter()
    for font in Random(0).sample(files, len(files)):
        if not (wanting := [letter for letter in characters if fonts_with[letter] < ENOUGH]):
            break
        try:
            held = _held(font, characters)
        except SynthdetError:
            continue
        if not held.isdisjoint(wanting) and not _is_inverted(font):
            found[font] = held
            fonts_with.update(held)
    return found or {None: _held(None, characters)}


def _is_inverted(font: Font) -> bool:
    """Its letters are holes in blocks, as on keys."""
    letter = bytes(opened(font, 24).getmask("Y"))
    return sum(letter) > 140 * len(letter)


def _files_in(folder: Path) -> list[Path]:
    return [file for file in walk(folder) if file.suffix.lower() in SUFFIXES] if folder.is_dir() else []


def _held(font: Font, characters: Iterable[str]) -> frozenset[str]:
    return _drawn(font, _listed(font, characters) if font else characters)


def _drawn(font: Font, listed: Iterable[str]) -> frozenset[str]:
    """Not those that it draws as a blank, as a placeholder, or as the capital of a small letter."""
    try:
        face = opened(font, 24)

        def look(letter: str) -> bytes:
            return bytes(face.getmask(letter))

        unknown = look(_NO_CHARACTER)
        looks = {letter: seen for letter in listed if any(seen := look(letter)) and seen != unknown}
        uses = Counter(looks.values())
        own = (letter for letter, seen in looks.items() if uses[seen] < PLACEHOLDER)
        return frozenset(letter for letter in own if not letter.islower() or looks[letter] != look(letter.upper()))
    except OSError:  # bitmaps only, as colour emoji are
        return frozenset()


def _listed(file: Path, characters: Iterable[str]) -> list[str]:
    """Symbol fonts list `A` and draw a star or an alpha; the glyph's name gives that away."""
    from fontTools import agl, ttLib  # slow to import

    try:
        with file.open("rb") as stream:
            names = ttLib.TTFont(stream, fontNumber=0, lazy=True).getBestCmap() or {}
    except (ttLib.TTLibError, OSError, struct.error, KeyError, AssertionError, ValueError, IndexError) as error:
        raise SynthdetError(f"{file}: not a font that can be read ({error}). Get it again, or remove it.") from None

    def is_itself(letter: str) -> bool:
        named = agl.toUnicode(names[ord(letter)], isZapfDingbats=True)
        return named in ("", letter) or not (letter.isascii() and letter.isalnum())

    return [letter for letter in characters if ord(letter) in names and is_itself(letter)]

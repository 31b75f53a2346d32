"""Which fonts a recipe uses: those that it names, or else a spread of the installed ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from random import Random

from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.core.imaging.fonts import fonts_in, installed_fonts
from synthdet.recipe import Recipe
from synthdet.text.fonts import PROBE_SIZE, Font, characters_in, drawn_characters, is_plain_type, opened
from synthdet.text.plates import plate_fonts

FONTS_FOR_EACH_CHARACTER = 24  # variety enough to carry over to unseen type, and quick to check


def fonts_for(needed: Sequence[str], optional: Sequence[str], recipe: Recipe) -> dict[Font, frozenset[str]]:
    """Each font with the characters that it has. Every `needed` character is in some font, or this is an error."""
    places = recipe.fonts
    found = _named(needed, places) if places else _installed(needed, recipe.text.plate_fonts)
    available = frozenset().union(*found.values())
    if lacking := [f"{letter} (U+{ord(letter):04X})" for letter in needed if letter not in available]:
        where = f"in {a_few(places)}" if places else "that is installed, other than italic or hairline ones,"
        raise SynthdetError(f"No font {where} has {a_few(lacking, 10)}. Name one that does with --fonts.")
    return {font: held | drawn_characters(font, optional) for font, held in found.items()}


def _named(characters: Sequence[str], places: Sequence[Path]) -> dict[Font, frozenset[str]]:
    found: dict[Font, frozenset[str]] = {}
    for place in places:
        files = [place] if place.is_file() else fonts_in(place)
        if not files:
            raise SynthdetError(
                f"fonts: {place} does not exist or holds no fonts. Give a .ttf or .otf file, or a folder of them."
            )
        found |= {file: characters_in(file, characters) for file in files}
    if useless := [file.name for file, held in found.items() if file and not held]:
        notice(f"These fonts have none of the characters, and are not used: {a_few(useless)}")
    return {font: held for font, held in found.items() if held}


def _installed(characters: Sequence[str], for_plates: bool) -> dict[Font, frozenset[str]]:
    """For plates, all the fonts that resemble them. Then others, until each character has enough."""
    installed = installed_fonts()
    preferred = plate_fonts(installed) if for_plates else []
    found: dict[Font, frozenset[str]] = {}
    fonts_with: Counter[str] = Counter()
    for font in chain(preferred, _families_in_turn(installed)):
        is_preferred = font in preferred
        wanted = [letter for letter in characters if is_preferred or fonts_with[letter] < FONTS_FOR_EACH_CHARACTER]
        if not wanted:
            break
        with suppress(SynthdetError, OSError):  # a damaged font that the user did not ask for
            held = characters_in(font, characters) if is_preferred or is_plain_type(font) else frozenset()
            if font not in found and not held.isdisjoint(wanted):
                found[font] = held
                fonts_with.update(held)
    return found or {None: characters_in(None, characters)}


def _families_in_turn(files: Sequence[Path]) -> list[Path]:
    """Shuffled, with a font of every family before a second of any, so that no large family crowds out the rest."""
    families: dict[str, list[Path]] = defaultdict(list)
    for file in Random(0).sample(files, len(files)):
        with suppress(OSError):
            name, _ = opened(file, PROBE_SIZE).getname()
            first_word = (name or "").partition(" ")[0]  # "Noto Sans Thai" has the digits of "Noto Sans"
            families[first_word].append(file)
    return [file for turn in zip_longest(*families.values()) for file in turn if file]

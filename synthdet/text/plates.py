"""What licence plates have in common: their kind of typeface, and their runs of letters and digits."""

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random

from synthdet.core.errors import notice

# Upright, sturdy and mostly sans-serif. For each Debian package, how the file names of each of its families begin.
PACKAGES = {
    "fonts-3270": ["3270Condensed"],
    "fonts-agave": ["agave-b"],
    "fonts-anonymous-pro": [r"Anonymous Pro B\."],
    "fonts-b612": ["B612-Bold"],
    "fonts-bebas-neue": ["BebasNeue"],
    "fonts-dejavu-core": ["DejaVuSansMono-Bold"],
    "fonts-dejavu-extra": ["DejaVuSerifCondensed-Bold"],
    "fonts-dosis": ["Dosis"],
    "fonts-engadget": ["engadget"],
    "fonts-gemunu-libre": ["GemunuLibre"],
    "fonts-jetbrains-mono": ["JetBrainsMono"],
    "fonts-jura": ["Jura-Bold"],
    "fonts-league-mono": ["LeagueMono-Condensed"],
    "fonts-liberation": ["LiberationMono"],
    "fonts-monoid": ["Monoid"],
    "fonts-mononoki": ["mononoki-Bold"],
    "fonts-national-park": ["NationalPark"],
    "fonts-ocr-b": [r"OCRB\."],
    "fonts-open-sans": ["OpenSans-Cond"],
    "fonts-opendin": ["OSP-DIN"],
    "fonts-osifont": ["osifont"],
    "fonts-paratype": ["PTN", "PTM"],
    "fonts-play": ["Play-"],
    "fonts-roadgeek": ["RG2014[BC]", "RG2014[DE]", "RG2014(EM|F)"],
    "fonts-roboto-unhinted": ["RobotoCondensed"],
    "fonts-routed-gothic": [r"routed-gothic(-narrow)?\."],
    "fonts-tiresias": ["tiresias_signfont"],
    "fonts-urw-base35": ["NimbusSansNarrow"],
    "fonts-yanone-kaffeesatz": ["Yanone"],
}
OF_MACOS_AND_WINDOWS = "DIN (Alternate|Condensed)", r"Arial Narrow|arialnb?\.", "bahnschrift", r"consolab?\."
FONTS_A_FAMILY = 2
_UNLIKE_PLATES = re.compile("italic|oblique|thin|light|outline|book|ultra|extrabold", re.IGNORECASE)

# A is a letter and 0 a digit. The commonest are listed twice, and `?` is either, with even odds.
FORMATS = (
    *("AA000", "000AA", "A00AA", "0A000", "A0000", "?????"),
    *("AAA000", "AAA000", "000AAA", "AA0000", "0000AA", "AA00AA", "A000AA", "00A000", "0AA000", "0A0000", "000000"),
    *("AAA0000", "AAA0000", "0000AAA", "AA000AA", "AAA00AA", "AA00AAA", "0AAA000", "00AA000", "0AA0000", "0A00000"),
    *("AAA000AA", "00AAA000", "0AA00000", "AAAA0000", "AA0000AA", "????????", "????????"),
    *3 * ("??????", "???????"),
)


def plate_fonts(installed: Sequence[Path]) -> list[Path]:
    """Those of the installed fonts that resemble plates. If they are few, say how to get more."""
    files = [file for file in sorted(installed) if not _UNLIKE_PLATES.search(file.name)]

    def members(family: str) -> list[Path]:
        by_stem = {file.stem: file for file in files if re.match(family, file.name, re.IGNORECASE)}
        return list(by_stem.values())[:FONTS_A_FAMILY]

    absent = [package for package, families in PACKAGES.items() if not members(families[0])]
    if len(absent) > len(PACKAGES) / 2:
        notice(
            "Few of the installed fonts resemble licence plates, so real plates will be read less well. Name your own "
            f"with --fonts, or install these, as Debian and Ubuntu call them:\n  sudo apt install {' '.join(absent)}"
        )
    families = [family for families in PACKAGES.values() for family in families]
    return [file for family in (*families, *OF_MACOS_AND_WINDOWS) for file in members(family)]


def in_plate_format(string: str, character: str, letters: str, digits: str, rng: Random) -> str | None:
    """`string` with new letters and digits, among them `character`. None if no format has as many."""
    places = [place for place, each in enumerate(string) if each.isalnum()]
    formats = [each for each in FORMATS if len(each) == len(places)]
    if not (formats and letters and digits):
        return None
    choices = {"A": [letters], "0": [digits], "?": [letters, digits]}
    kinds = [rng.choice(choices[symbol]) for symbol in rng.choice(formats)]
    changed = list(string)
    for place, kind in zip(places, kinds, strict=True):
        changed[place] = rng.choice(kind)
    of_its_kind = [place for place, kind in zip(places, kinds, strict=True) if character in kind]
    changed[rng.choice(of_its_kind or places)] = character
    return "".join(changed)

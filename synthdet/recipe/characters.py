"""How a recipe names characters: `0-9A-Z`, or a pattern."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

from synthdet.core.files import composed

DEFAULT_CHARS = "0-9A-Z"
MAX_CHARS, MAX_LINE, MAX_PATTERN = 30_000, 64, 10_000


def unfolded(chars: str) -> list[str]:
    """Each character once. A hyphen between two makes a range; spaces are passed over."""
    letters: set[str] = set()
    for first, last in re.findall(r"(\S)(?:-(\S))?", chars):
        if last and last < first:
            raise ValueError(f"the range {first}-{last} runs backwards; for a hyphen itself, put it last")
        between = map(chr, range(ord(first), ord(last or first) + 1))
        letters.update(letter for letter in between if not last or unicodedata.category(letter) != "Cn")
        if len(letters) > MAX_CHARS:
            raise ValueError(f"over the limit of {MAX_CHARS:,} characters")
    return sorted(letters)


def stands_alone(letter: str) -> bool:
    """Not an accent, a control or a space."""
    category = unicodedata.category(letter)
    return category[0] in "LNPS" or category == "Co"


def _chars(given: str) -> str:
    letters = unfolded(given := composed(given))
    if not letters:
        raise ValueError("name some characters, such as 0-9A-Z")
    if re.fullmatch(r"\[.+]", given) or re.search(r"\w,\s*\w", given):
        raise ValueError("write them with no brackets or commas, as 0-9A-F; to make those classes, put them last")
    if odd := next((letter for letter in letters if not stands_alone(letter)), None):
        raise ValueError(f"U+{ord(odd):04X} does not stand alone; leave it out")
    return given


def _pattern(given: str) -> str:
    try:
        re.compile(given := composed(given))
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a regular expression ({error})") from None
    bare = re.sub(r"\\[^WDSs]", "", given)
    # The library fills these from all of ASCII, and in an order that differs from one process to the next.
    if re.search(r"\[\^|\\[WDSs]", bare) or "." in re.sub(r"\[[^]]*]", "", bare):
        raise ValueError(
            r"list what may appear, such as [A-HJ-Z] or a space, in place of [^ ], \s or a dot; a full stop is \."
        )
    if re.search(r"\(\?[a-z]*i", bare):
        raise ValueError("list both cases, as in [a-zA-Z], in place of (?i)")
    repeats = 1
    for count in re.findall(r"\)\{(?:\d*,)?(\d+),?}", bare):
        repeats *= max(int(count), 1)
    if repeats > 10**4 or any(int(count) > MAX_LINE for count in re.findall(r"(\d+),?}", bare)):
        raise ValueError(f"a line may have {MAX_LINE} characters at most")
    return given


Chars = Annotated[str, AfterValidator(_chars)]
Pattern = Annotated[str, Field(min_length=1, max_length=MAX_PATTERN), AfterValidator(_pattern)]

"""How a recipe names characters: `0-9A-Z`, or a pattern."""

import math
import re
import string
import unicodedata
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, Field

from synthdet.core.system.files import nfc

DEFAULT_CHARS = "0-9A-Z"
MAX_CHARS = 30_000  # room for all the common Chinese characters
MAX_LINE = 64  # characters
MAX_ROWS = 2
MAX_PATTERN = 10_000  # characters
MAX_GROUP_REPEATS = 10_000  # the product of the counts on a pattern's groups

# One token of a pattern: its syntax, or something that stands for a character, with any count of repeats.
_TOKEN = re.compile(
    r"\(\?(?:P<\w+>|P=\w+\)|#[^)]*\)|<?[=!]|[:>]|\w+[:)])|\{\d*,?\d*}|\\(?:[AZbB]|[1-9]\d?)|[()|*+?^$]"
    r"|(?P<character>\[]?(?:\\.|[^]\\])*]|\\(?:x\w{2}|u\w{4}|U\w{8}|N\{[^}]*}|.)|.)"
    r"(?P<repeats>[?*+]|\{(?:\d*,)?(?P<most>\d*)})?",
    re.DOTALL,
)


def expand_ranges(chars: str) -> list[str]:
    """Each character once, in order. A hyphen between two makes a range; spaces are ignored."""
    letters: set[str] = set()
    for first, last in re.findall(r"(\S)(?:-(\S))?", chars):
        if not last:
            letters.add(first)
        elif last < first:
            raise ValueError(f"the range {first}-{last} runs backwards; for a hyphen itself, put it last")
        else:
            between = map(chr, range(ord(first), ord(last) + 1))
            letters.update(letter for letter in between if unicodedata.category(letter) != "Cn")  # unassigned
        if len(letters) > MAX_CHARS:
            raise ValueError(f"over the limit of {MAX_CHARS:,} characters")
    return sorted(letters)


def stands_alone(letter: str) -> bool:
    """A letter, number, punctuation mark, symbol or private-use character; not an accent, a control or a space."""
    return unicodedata.category(letter).startswith(("L", "N", "P", "S", "Co"))


def transcript_pattern(pattern: str, labelled: Collection[str]) -> str:
    """A transcript has no separators or line breaks, so in its pattern, whatever may match one is optional."""
    separators = {*string.punctuation, *" \n", *pattern}.difference(labelled)

    def optional(token: re.Match[str]) -> str:
        character = token["character"]
        if not (character and any(re.fullmatch(character, each) for each in separators if not each.isalnum())):
            return token[0]
        most = 1 if token["repeats"] in (None, "?") else token["most"] or ""
        return f"{character}{{0,{most}}}"

    return _TOKEN.sub(optional, pattern)


def _checked_chars(given: str) -> str:
    given = nfc(given)
    letters = expand_ranges(given)
    if not letters:
        raise ValueError("name some characters, such as 0-9A-Z")
    if re.fullmatch(r"\[.+]", given) or re.search(r"\w,\s*\w", given):
        raise ValueError("write them with no brackets or commas, as in 0-9A-F; to label those marks too, put them last")
    for letter in letters:
        if not stands_alone(letter):
            raise ValueError(f"U+{ord(letter):04X} is an accent or a control, and does not stand alone; leave it out")
    return given


def _checked_pattern(given: str) -> str:
    given = nfc(given)
    try:
        re.compile(given)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a regular expression ({error})") from None
    unescaped = re.sub(r"\\[^WDSs]", "", given)
    outside_sets = re.sub(r"\[[^]]*]", "", unescaped)
    # The library fills these from all of ASCII, and in an order that differs from one process to the next.
    if re.search(r"\[\^|\\[WDSs]", unescaped) or "." in outside_sets:
        raise ValueError(
            r"list what may appear, such as [A-HJ-Z] or a space, in place of [^ ], \s or a dot; a full stop is \."
        )
    if re.search(r"\(\?[a-z]*i", unescaped):
        raise ValueError("list both cases, as in [a-zA-Z], in place of (?i)")
    counts = [int(count) for count in re.findall(r"(\d+),?}", unescaped)]
    group_counts = [max(int(count), 1) for count in re.findall(r"\)\{(?:\d*,)?(\d+),?}", unescaped)]
    if max(counts, default=0) > MAX_LINE or math.prod(group_counts) > MAX_GROUP_REPEATS:
        raise ValueError(f"a line may have {MAX_LINE} characters at most; lower the repeat counts")
    return given


Chars = Annotated[str, AfterValidator(_checked_chars)]
Pattern = Annotated[str, Field(min_length=1, max_length=MAX_PATTERN), AfterValidator(_checked_pattern)]

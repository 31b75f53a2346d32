"""Users' text as file names that are safe, and distinct, on every system."""

import re
import unicodedata
from collections import Counter
from urllib.parse import quote

from synthdet.core.system.files import nfc

_UNSAFE = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff<>:"/\\|?*\[\]%]|^[. ]|[. ]$')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
MAX_BYTES, MAX_ESCAPED_BYTES = 180, 220  # of the 255 that a file name may have, some are left for a suffix


class SafeNames:
    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats: Counter[str] = Counter()

    def claim(self, text: str) -> str:
        """`text` itself, where that is safe and no earlier name matches it in any letter case."""
        short = nfc(text).encode(errors="replace")[:MAX_BYTES].decode(errors="ignore")
        base = _UNSAFE.sub(lambda found: quote(found[0], safe="").replace(".", "%2E"), short)
        base = base.encode()[:MAX_ESCAPED_BYTES].decode(errors="ignore")
        if _RESERVED.match(base):
            base = f"_{base}"
        name, key = base, base.casefold()
        while name.casefold() in self._taken:
            self._repeats[key] += 1
            name = f"{base}~{self._repeats[key] + 1}"
        self._taken.add(name.casefold())
        return name


def export_stem(stem: str, only_ascii: bool = False) -> str:
    """With no spaces, which would split a line of VOC's lists. Create ML wants ASCII as well."""
    stem = nfc(stem).replace(" ", "_")
    if only_ascii:
        letters = (letter for letter in unicodedata.normalize("NFD", stem) if not unicodedata.combining(letter))
        return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in letters)
    return stem

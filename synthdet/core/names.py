"""Users' text as file names that are safe, and distinct, on every system."""

import re
from urllib.parse import quote

from synthdet.core.files import composed

_UNSAFE = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff<>:"/\\|?*\[\]%]|^[. ]|[. ]$')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
MAX_BYTES = 180


class SafeNames:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, text: str) -> str:
        """`text` itself, where that is safe and no earlier name matches it in any letter case."""
        short = composed(text).encode(errors="replace")[:MAX_BYTES].decode(errors="ignore")
        base = _UNSAFE.sub(lambda found: quote(found[0], safe="").replace(".", "%2E"), short)
        base = "_" * bool(_RESERVED.match(base)) + base.encode()[: MAX_BYTES + 40].decode(errors="ignore")
        name, number = base, 1
        while name.casefold() in self._taken:
            name = f"{base}~{(number := number + 1)}"
        self._taken.add(name.casefold())
        return name

"""Commands as a person must type them."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable

from synthdet.core.system.files import StrPath


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_quoted_for_windows, words)) if os.name == "nt" else shlex.join(words)


def quoted(path: StrPath) -> str:
    """As it must be typed in a shell."""
    return command_line([os.fspath(path)])


def _quoted_for_windows(word: str) -> str:
    """`list2cmdline` quotes a word for its spaces only, and a shell also acts on signs such as < and &."""
    quoted = subprocess.list2cmdline([word])
    is_bare = not quoted.startswith('"')
    return f'"{quoted}"' if is_bare and re.search(r"[<>|&^;,(){}#'`]", word) else quoted

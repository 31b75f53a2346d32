"""The two ways a call can fail for a reason that the user can fix, and the way to tell them something."""

import errno
import logging
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

_log = logging.getLogger("synthdet")
notice = _log.warning


class SynthdetError(Exception):
    """A problem with the user's files. The message names the file or key, the cause and the fix."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.by_key = {key: message} if key else {}
        """Each dotted recipe key that is at fault, with its part of the message."""

    @classmethod
    def of_keys(cls, lines: Mapping[str, str]) -> Self:
        """A line for each key. The empty key stands for the whole recipe."""
        error = cls("\n".join(lines.values()))
        error.by_key = {key: line for key, line in lines.items() if key}
        return error


class UsageError(SynthdetError):
    """A wrong call: an argument that is out of range or contradicts another."""


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """What goes wrong in this block, or in a function with this decorator, is the fault of a recipe key."""
    try:
        yield
    except SynthdetError as error:
        error.by_key = error.by_key or {key: str(error)}
        raise


def explained(error: OSError) -> str:
    """The file, the cause and the fix, with no full stop."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = "Free some space" if is_full else "Check the path and its permissions"
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror or error}. {fix}"


def bullets(heading: str, items: Collection[object]) -> str:
    return "\n  ".join([heading, *map(str, items)])


def a_few(items: Collection[object], most: int = 5) -> str:
    shown = ", ".join(str(item) for item, _ in zip(items, range(most), strict=False))
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith(("s", "x")) else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Those that this thread gives in the block, which the user then does not get."""
    notices: list[str] = []
    thread = threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            notices.append(record.getMessage())
        return record.thread != thread

    _log.addFilter(collect)
    try:
        yield notices
    finally:
        _log.removeFilter(collect)

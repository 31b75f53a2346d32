"""The package's notices, taken from the terminal and given to the page."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Those that this thread gives. In the terminal they would be repeated at every move of a slider."""
    notices: list[str] = []
    thread, log = threading.get_ident(), logging.getLogger("synthdet")

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            notices.append(record.getMessage())
        return record.thread != thread

    log.addFilter(collect)
    try:
        yield notices
    finally:
        log.removeFilter(collect)

"""Shrunk copies of large background photos, kept from one run to the next. Decoding 2,000 of them takes minutes."""

import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path

import cv2
import PIL

from synthdet.core.system.files import cache_folder
from synthdet.sources.cache import ArrayCache
from synthdet.version import __version__

LEAST_FILE_BYTES = 1 << 20  # a smaller photo is read about as quickly as its copy
MOST_BYTES, MOST_DAYS = 2 << 30, 30
_OUR_FILE = re.compile(r"[0-9a-f]{32}(-.*|\..*)?")


def open_photo_cache() -> ArrayCache | None:
    """With what is too old or too much removed. None if the user's cache folder cannot be written."""
    folder = cache_folder() / "photos"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    with suppress(OSError):  # another run is at it too
        _prune(folder)
    return ArrayCache(folder) if os.access(folder, os.W_OK) else None


def key_for(file: Path) -> str | None:
    """It changes with the file, and with the code that decodes it. None for a photo that is not worth keeping."""
    try:
        status = file.stat()
    except OSError:  # reading it will name the cause
        return None
    if status.st_size < LEAST_FILE_BYTES:
        return None
    state = file.absolute(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return hashlib.sha256(ascii([state, __version__, PIL.__version__, cv2.__version__]).encode()).hexdigest()[:32]


def _prune(folder: Path) -> None:
    with os.scandir(folder) as entries:
        files = [(entry.stat(), entry.path) for entry in entries if _OUR_FILE.fullmatch(entry.name)]
    oldest, total = time.time() - MOST_DAYS * 24 * 3600, 0
    for status, path in sorted(files, key=lambda pair: pair[0].st_mtime, reverse=True):
        total += status.st_size
        if total > MOST_BYTES or status.st_mtime < oldest:
            Path(path).unlink()

"""Decoded sources wait in a temporary folder, so memory does not grow with their number."""

import json
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from os import getpid
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from synthdet.core.arrays import Pixels

MEMORY_BYTES = 48 << 20
HEADER = 64  # bytes


class Shelf:
    """A cache on disk that processes share, and a small one in memory for each. Nothing depends on either lasting."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or Path(tempfile.mkdtemp(prefix="synthdet-"))
        if not folder:
            weakref.finalize(self, _remove, self._folder, getpid())
        self._recent: LRUCache[object, Pixels] = LRUCache(MEMORY_BYTES, getsizeof=lambda pixels: pixels.nbytes)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["Shelf"], tuple[Path]]:
        return Shelf, (self._folder,)

    def store(self, name: str, array: Pixels) -> None:
        partial = self._folder / f"{name}.{getpid()}.{threading.get_ident()}"
        with suppress(OSError):  # with no room here, the source is decoded again
            # Several times faster to read back than .npy.
            partial.write_bytes(json.dumps([array.dtype.str, array.shape]).encode().ljust(HEADER) + array.tobytes())
            partial.replace(self._folder / name)

    def stored(self, name: str, make: Callable[[], Pixels]) -> Pixels:
        try:
            data = (self._folder / name).read_bytes()
        except OSError:
            self.store(name, array := make())
            return array
        kind, shape = json.loads(data[:HEADER])
        return np.frombuffer(data, kind, offset=HEADER).reshape(shape)

    def remembered(self, key: object, make: Callable[[], Pixels]) -> Pixels:
        with self._lock:
            array = self._recent.get(key)
        if array is None:
            array = make()
            with self._lock, suppress(ValueError):  # one array may be larger than the whole cache
                self._recent[key] = array
        return array


def _remove(folder: Path, owner: int) -> None:
    if getpid() == owner:  # not in a forked data loader
        shutil.rmtree(folder, ignore_errors=True)

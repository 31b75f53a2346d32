"""Decoded sources wait on disk, so that memory does not grow with their number.

A file is a JSON header and an LZ4 block. That is faster to read back than .npy, and much smaller for a drawing.
"""

import json
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from os import getpid
from pathlib import Path

import lz4.block
import numpy as np
from cachetools import LRUCache

from synthdet.core.imaging import Pixels
from synthdet.core.system.scratch import ScratchFolder

MEMORY_BYTES = 48 << 20
HEADER_BYTES = 64


class ArrayCache:
    """A cache on disk that processes share, and a small one in memory for each. Nothing depends on either lasting."""

    def __init__(self, folder: Path | None = None) -> None:
        """By default it has a temporary `folder` of its own."""
        if folder is None:
            self._scratch = ScratchFolder()
            folder = self._scratch.path
        self.folder = folder
        self._recent: LRUCache[str, Pixels] = LRUCache(MEMORY_BYTES, getsizeof=lambda pixels: pixels.nbytes)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["ArrayCache"], tuple[Path]]:
        return ArrayCache, (self.folder,)

    def write(self, key: str, array: Pixels) -> None:
        partial = self.folder / f"{key}.{getpid()}.{threading.get_ident()}"
        block = lz4.block.compress(array.tobytes())
        header = json.dumps([array.dtype.str, array.shape, zlib.crc32(block)]).encode().ljust(HEADER_BYTES)
        with suppress(OSError):  # with no room here, the source is decoded again
            partial.write_bytes(header + block)
            partial.replace(self.folder / key)

    def on_disk(self, key: str, make: Callable[[], Pixels]) -> Pixels:
        with suppress(OSError, ValueError):  # it is not there, or is damaged
            with open(f"{self.folder}/{key}", "rb", buffering=0) as file:  # noqa: PTH123 - a Path is slow to make
                data = file.read()
            dtype, shape, checksum = json.loads(data[:HEADER_BYTES])
            block = memoryview(data)[HEADER_BYTES:]
            if zlib.crc32(block) == checksum:
                return np.frombuffer(lz4.block.decompress(block), dtype).reshape(shape)
        array = make()
        self.write(key, array)
        return array

    def in_memory(self, key: str, make: Callable[[], Pixels]) -> Pixels:
        with self._lock:
            array = self._recent.get(key)
        if array is None:
            array = make()
            with self._lock, suppress(ValueError):  # one array may be larger than the whole cache
                self._recent[key] = array
        return array

    def in_memory_and_on_disk(self, key: str, make: Callable[[], Pixels]) -> Pixels:
        """For what is slow to make, so that one worker makes it for all."""
        return self.in_memory(key, lambda: self.on_disk(key, make))

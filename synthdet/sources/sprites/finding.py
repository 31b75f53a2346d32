"""Finding a sprite by its bytes, wherever the user has moved it and whatever they have named it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from synthdet.core.system.files import digest


class FileFinder:
    """It reads no file until it is asked, and then only those that could match."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = files
        self._by_size_and_digest: dict[int | None, dict[str | None, list[Path]]] = {}

    def find(self, wanted: str | None, size: int | None = None) -> list[Path]:
        """The files that have the digest `wanted`, in order. Give their `size` in bytes if it is known."""
        if wanted is None:
            return []
        if size not in self._by_size_and_digest:
            by_digest = defaultdict(list)
            for file in self._by_size[size]:
                by_digest[current_digest(file)].append(file)
            self._by_size_and_digest[size] = by_digest
        return self._by_size_and_digest[size].get(wanted, [])

    @cached_property
    def _by_size(self) -> dict[int | None, list[Path]]:
        """None has them all."""
        by_size: dict[int | None, list[Path]] = defaultdict(list)
        for file in filter(Path.is_file, self._files):
            by_size[file.stat().st_size].append(file)
            by_size[None].append(file)
        return by_size


def current_digest(file: Path) -> str | None:
    """None if it is not there, or cannot be read."""
    try:
        status = file.stat()
        return _digest(file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError:
        return None


@lru_cache(4096)
def _digest(file: Path, version: object) -> str:
    """The studio looks for its removed sprites at every move of a slider."""
    return digest(file)

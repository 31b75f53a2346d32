"""Sprites that the user has removed in the studio. Their files stay as they are, and a list beside them names them.

The list knows a sprite by its bytes, so it stays removed when it is moved or renamed.
"""

from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import digest, nfc, replacing, walk
from synthdet.sources.sprites.finding import FileFinder, current_digest

REMOVED_LIST = ".synthdet-removed.json"


class Entry(BaseModel):
    name: str
    """Where it was last seen."""
    size: int | None = None
    digest: str | None = None
    """A broken link has neither, and is known by its name."""
    inode: int | None = None
    """Which tells it from a copy, as long as it stays on its disk."""
    copies: list[str] = []
    """The files in use that have the same bytes."""


_ENTRIES = TypeAdapter(list[Entry | str])  # earlier releases listed only names


def listed_name(folder: Path, file: Path) -> str:
    """The same on every system, so that the folder can be shared."""
    return nfc(file.relative_to(folder).as_posix()).encode(errors="backslashreplace").decode()


class RemovedSprites:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries = _read(folder / REMOVED_LIST)
        self.files: set[Path] = set()
        """Where they are now."""
        self._absent: list[Entry] = []  # they may be put back
        for entry in self._entries:
            file = self._find(entry)
            if file:
                self.files.add(file)
            else:
                self._absent.append(entry)

    @property
    def listed_names(self) -> set[str]:
        return {entry.name for entry in self._entries}

    def remove(self, file: Path) -> None:
        self.files.add(file)
        self._write()

    def restore(self, file: Path) -> None:
        self.files.discard(file)
        self._write()

    def follow(self, file: Path, was: Path | None = None) -> None:
        """Take note of a sprite that synthdet has just added, or has moved from `was`."""
        if was in self.files:
            self.files.remove(was)
            self.remove(file)
        elif current_digest(file) in {entry.digest for entry in self._entries}:
            self._write()

    def _find(self, entry: Entry) -> Path | None:
        usual = self._folder / entry.name
        if not entry.digest:
            return usual if usual.is_file() else self._by_name.get(entry.name)
        if current_digest(usual) == entry.digest:
            return usual
        same = self._copies(entry, self._finder)
        if entry.name in same:
            return same[entry.name]
        for name, file in same.items():
            if file.stat().st_ino == entry.inode and name not in entry.copies:
                return file
        if not same.keys() >= set(entry.copies):  # a copy has moved too, and the two cannot be told apart
            return None
        known = {*entry.copies, *self.listed_names}
        return next((file for name, file in same.items() if name not in known and file not in self.files), None)

    def _copies(self, entry: Entry, among: FileFinder) -> dict[str, Path]:
        return {listed_name(self._folder, file): file for file in among.find(entry.digest, entry.size)}

    @cached_property
    def _finder(self) -> FileFinder:
        return FileFinder(self._by_name.values())

    @cached_property
    def _by_name(self) -> dict[str, Path]:
        return {listed_name(self._folder, file): file for file in walk(self._folder)}

    def _write(self) -> None:
        in_use = FileFinder(file for file in walk(self._folder) if file not in self.files)
        self._entries = [*map(self._entry, sorted(self.files)), *self._absent]
        for entry in self._entries:
            entry.copies = list(self._copies(entry, in_use))
        if not self._entries:
            (self._folder / REMOVED_LIST).unlink(missing_ok=True)
            return
        with replacing(self._folder / REMOVED_LIST, self._folder) as stream:
            stream.write(_ENTRIES.dump_json([*self._entries], indent=1, exclude_defaults=True).decode())

    def _entry(self, file: Path) -> Entry:
        name = listed_name(self._folder, file)
        if not file.is_file():
            return Entry(name=name)
        return Entry(name=name, size=file.stat().st_size, digest=digest(file), inode=file.stat().st_ino or None)


def _read(file: Path) -> list[Entry]:
    try:
        entries = _ENTRIES.validate_json(file.read_bytes()) if file.is_file() else []
    except ValidationError:
        raise SynthdetError(f"{file} is damaged. Delete it, and the removed sprites are used again.") from None
    return [Entry(name=each) if isinstance(each, str) else each for each in entries]

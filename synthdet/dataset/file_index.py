"""Which files in an export are as synthdet wrote them. There may be millions, so no list of them is in memory."""

import errno
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from pydantic import TypeAdapter, ValidationError

from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import is_system_junk
from synthdet.core.system.scratch import ScratchFolder

_ROW = TypeAdapter(tuple[str, int])
_TEXT = (".txt", ".json", ".xml", ".yaml", ".tsv")
_IMAGE_END = 4096  # bytes; any edit to a JPEG or PNG changes its length or the ends of its compressed data
_UNCHECKED = 0  # the checksum of each image in an export of synthdet 0.3 or earlier


class Changes(NamedTuple):
    foreign: list[Path]
    """The files that someone has added or changed."""
    deleted: int


def damaged(record: Path) -> SynthdetError:
    """Without its records, nothing tells an export's own files from the user's."""
    return SynthdetError(
        f"{record} is damaged. Delete {record.parents[1]}, once you have saved anything of your own from it, "
        "and export again."
    )


def write_index(folder: Path, entries: Iterable[Path], stream: TextIO) -> None:
    """A line of JSON for each file in these entries of `folder`, by name: its path and its checksum."""
    with _table((name, _checksum(folder, name)) for name in _files(folder, entries)) as table:
        rows = table.execute("SELECT * FROM files ORDER BY name")
        stream.writelines(f"[{json.dumps(name)}, {checksum}]\n" for name, checksum in rows)


def top_names(index: Path) -> set[str]:
    return {name.partition("/")[0] for name, _ in _rows(index)}


def changes_in(folder: Path, entries: Iterable[Path], index: Path, replacement: Path | None = None) -> Changes:
    """How these entries of `folder` differ from the index. `replacement` holds the files that would replace them."""
    with _table(_rows(index)) as table:

        def listed(name: str) -> int | None:
            row = table.execute("SELECT checksum FROM files WHERE name = ?", [_storable(name)]).fetchone()
            return row[0] if row else None

        def is_leftover(name: str) -> bool:
            """A file browser's junk, or Ultralytics' cache of one of our folders or images."""
            stem, _, suffix = name.rpartition(".")
            if suffix == "cache":
                return (folder / stem).is_dir()
            if suffix == "npy":
                return any(listed(stem + image) is not None for image in (".jpg", ".png"))
            return is_system_junk(name.rpartition("/")[2])

        def is_changed(name: str, checksum: int) -> bool:
            if checksum != _UNCHECKED or name.endswith(_TEXT):
                return checksum != _checksum(folder, name)
            if not replacement or (folder / name).stat().st_mtime <= index.stat().st_mtime:
                return False
            # It was saved after the export, or the whole export was copied.
            return (replacement / name).exists() and _checksum(folder, name) != _checksum(replacement, name)

        foreign = []
        (deleted,) = table.execute("SELECT count(*) FROM files").fetchone()
        for name in _files(folder, entries):
            checksum = listed(name)
            if checksum is None:
                is_foreign = not is_leftover(name)
            else:
                deleted -= 1
                is_foreign = is_changed(name, checksum)
            if is_foreign:
                foreign.append(folder / name)
        return Changes(sorted(foreign), deleted)


@contextmanager
def _table(rows: Iterable[tuple[str, int]]) -> Iterator[sqlite3.Connection]:
    with ScratchFolder() as scratch, closing(sqlite3.connect(scratch / "files")) as table:
        try:
            table.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            table.execute("CREATE TABLE files (name TEXT, checksum INTEGER)")
            table.executemany("INSERT INTO files VALUES (?, ?)", rows)
            table.execute("CREATE INDEX names ON files (name)")
            yield table
        except sqlite3.OperationalError as error:
            raise OSError(errno.ENOSPC, str(error), scratch.parent) from None


def _storable(name: str) -> str:
    """A user's file name may not be valid Unicode; ours always are."""
    return name.encode(errors="replace").decode()


def _rows(index: Path) -> Iterator[tuple[str, int]]:
    if index.exists():
        with index.open("rb") as stream:
            try:
                yield from map(_ROW.validate_json, stream)
            except ValidationError:
                raise damaged(index) from None


def _checksum(folder: Path, name: str) -> int:
    with open(f"{folder}/{name}", "rb", buffering=0) as stream:  # noqa: PTH123 - a Path costs more than the read
        if name.endswith(_TEXT):
            checksum = 0
            for block in iter(lambda: stream.read(1 << 16), b""):
                checksum = zlib.crc32(block, checksum)
            return checksum
        head, size = stream.read(_IMAGE_END), stream.seek(0, os.SEEK_END)
        stream.seek(max(0, size - _IMAGE_END))
        return size << 32 | zlib.crc32(head + stream.read())


def _files(folder: Path, entries: Iterable[Path]) -> Iterator[str]:
    for entry in entries:
        yield from _files_in(folder, entry.name)


def _files_in(folder: Path, name: str) -> Iterator[str]:
    """The file `name`, or those below the folder `name`, in any order. A link counts as a file."""
    if (folder / name).is_symlink() or not (folder / name).is_dir():
        yield name
        return
    with os.scandir(folder / name) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_in(folder, f"{name}/{entry.name}")
            else:
                yield f"{name}/{entry.name}"

"""Which files in an export are ours, and as we wrote them. There may be millions, so no list of them is in memory."""

import errno
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TextIO

from synthdet.core.files import is_system_litter

_EDITABLE = (".txt", ".json", ".xml", ".yaml", ".tsv")


def write_index(folder: Path, stream: TextIO) -> None:
    """A line of JSON for each file, by name: its path from `folder`, and a checksum if it is text."""
    names = (name for entry in folder.iterdir() for name in _files_in(folder, entry.name))
    with _table(json.dumps([name, _checksum(folder, name)]) for name in names) as table:
        stream.writelines(f"{line}\n" for (line,) in table.execute("SELECT line FROM files ORDER BY line"))


def top_names(index: Path) -> set[str]:
    return {json.loads(line)[0].partition("/")[0] for line in _lines(index)}


def not_ours(folder: Path, entries: Iterable[Path], index: Path) -> Iterator[Path]:
    """The files in these entries of `folder` that someone else has added or changed."""
    with _table(_lines(index)) as table:

        def is_listed(name: str, checksum: int = 0) -> bool:
            return bool(table.execute("SELECT 1 FROM files WHERE line = ?", [json.dumps([name, checksum])]).fetchone())

        def is_leftover(name: str) -> bool:
            """A file browser's litter, or Ultralytics' cache of one of our folders or images."""
            stem, _, suffix = name.rpartition(".")
            if suffix == "cache":
                return (folder / stem).is_dir()
            if suffix == "npy":
                return is_listed(f"{stem}.jpg") or is_listed(f"{stem}.png")
            return is_system_litter(name.rpartition("/")[2])

        names = (name for entry in entries for name in _files_in(folder, entry.name))
        yield from (
            folder / name for name in names if not (is_listed(name, _checksum(folder, name)) or is_leftover(name))
        )


@contextmanager
def _table(lines: Iterable[str]) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect("")) as table:  # a temporary file, which no kill can leave behind
        try:
            table.execute("CREATE TABLE files (line TEXT)")
            table.executemany("INSERT INTO files VALUES (?)", zip(lines))
            table.execute("CREATE INDEX lines ON files (line)")
            yield table
        except sqlite3.OperationalError as error:
            raise OSError(errno.ENOSPC, f"no room for a list of files in the temporary folder ({error})") from None


def _lines(index: Path) -> Iterator[str]:
    if index.exists():
        with index.open(encoding="utf-8") as stream:
            yield from map(str.rstrip, stream)


def _checksum(folder: Path, name: str) -> int:
    checksum = 0
    if name.endswith(_EDITABLE):
        with open(f"{folder}/{name}", "rb", buffering=0) as stream:  # noqa: PTH123 - a Path costs more than the read
            while block := stream.read(1 << 16):
                checksum = zlib.crc32(block, checksum)
    return checksum


def _files_in(folder: Path, name: str) -> Iterator[str]:
    """The file `name`, or those below the folder `name`, in any order. A link counts as a file."""
    if (folder / name).is_symlink() or not (folder / name).is_dir():
        yield name
        return
    with os.scandir(folder / name) as entries:
        for entry in entries:
            inner = f"{name}/{entry.name}"
            yield from _files_in(folder, inner) if entry.is_dir(follow_symlinks=False) else [inner]

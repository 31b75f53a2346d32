"""Rules for touching the disk: whose a file is, how one is replaced, and who may write in a folder."""

import hashlib
import os
import shutil
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import TextIO

from platformdirs import user_cache_path

from synthdet.core.errors import SynthdetError

StrPath = str | os.PathLike[str]

DATASET_MARK = ".synthdet"
EXPORT_MARK = ".synthdet-export"
AUTO_MARK, AUTO_DATASET = ".synthdet-auto", "dataset"  # in the folder that `auto` writes
EXTRACT_MARK = ".synthdet-extract"
SIGNATURE = b"Written by synthdet"
BLOCK = 4096  # the least room that a file takes
LEAST_OF_ESTIMATE = 0.7  # a job takes at least this share of the room that was estimated for it
# The starter sprites and the presets are inside the package in a wheel, and beside it in a checkout.
_PACKAGE = Path(__file__).parents[2]
_BUNDLED = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent
STARTER_SPRITES = _BUNDLED / "assets"
PRESETS = {file.stem: file for file in sorted((_BUNDLED / "configs").glob("*.yaml"))}

_JUNK = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r", "$recycle.bin"}


def cache_folder() -> Path:
    """For downloads, and for other files that can be made again."""
    return user_cache_path("synthdet", appauthor=False)


def is_system_junk(name: str) -> bool:
    return name.startswith("._") or name.lower() in _JUNK


def is_junk(name: str) -> bool:
    """Not worth reading."""
    return name.startswith(".") or is_system_junk(name)


def is_signed(file: Path) -> bool:
    """Whether synthdet wrote this stand-alone file: a preview or a report says so in its first bytes."""
    with file.open("rb") as stream:
        return SIGNATURE in stream.read(96)


def check_replaceable(file: Path) -> None:
    if file.exists() and not (file.is_file() and is_signed(file)):
        raise SynthdetError(f"{file} exists and synthdet did not write it. Choose another name with --out.")


def unused(path: Path) -> Path:
    """`path`, or the first of path-2, path-3... that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not each.exists())


def nfc(name: str) -> str:
    """One spelling for accents, which macOS stores apart from their letters."""
    return unicodedata.normalize("NFC", name)


def class_name(text: str, origin: object) -> str:
    """Any text that fits on one line of every format."""
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") or letter in "\ufffe\uffff" for letter in text):
        raise SynthdetError(f"{origin}: the class {text!a} holds a control character or invalid text. Rename it.")
    return nfc(text.strip() or text)


def walk(folder: Path) -> Iterator[Path]:
    """The user's files below `folder`, in an order that is the same everywhere; never synthdet's own output."""
    return (folder / name for name in walk_names(folder))


def walk_names(folder: Path) -> Iterator[str]:
    """The same as POSIX paths from `folder`, which is much faster where there are many."""

    def descend(prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
        with os.scandir(folder / prefix) as found:
            entries = sorted((nfc(entry.name), entry.name, _is_folder(entry)) for entry in found)
        for _, name, is_folder in entries:
            if is_junk(name):
                continue
            if not is_folder:
                yield prefix + name
                continue
            inner = (folder / prefix / name).resolve()
            if inner not in above and not any((inner / mark).exists() for mark in (DATASET_MARK, EXPORT_MARK)):
                yield from descend(f"{prefix}{name}/", (*above, inner))

    return descend("", (folder.resolve(),))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that points at itself
        return False


def is_empty(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return next(entries, None) is None


def absolute(path: Path) -> Path:
    """Links are not followed, as a dataset's `images` is often one."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path.resolve(), *path.resolve().parents) if each.exists())


def check_room(folder: Path, size: float, files: int) -> None:
    """Refuse a job whose estimate is clearly more than the disk has left."""
    place = nearest_existing(folder)
    fix = "Free some space, make fewer images, or choose another disk with --out."
    usage = shutil.disk_usage(place)
    if usage.total and LEAST_OF_ESTIMATE * size > usage.free:
        raise SynthdetError(f"{folder} needs about {size / 1e9:,.2f} GB, and {usage.free / 1e9:,.2f} GB is free. {fix}")
    if sys.platform != "win32" and (disk := os.statvfs(place)).f_files and files > disk.f_favail:
        raise SynthdetError(f"{folder} needs {files:,} files, and its disk has room for {disk.f_favail:,}. {fix}")


def text_lines(file: Path) -> list[str]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise SynthdetError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    return text.rstrip("\n ").split("\n")


def digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


@contextmanager
def replacing(file: Path, scratch: Path, writer: str = "") -> Iterator[TextIO]:
    """Write text in the folder `scratch`, and rename it to `file` once it is whole. Name the `writer` if
    another might write the same file meanwhile.
    """
    partial = scratch / f"{file.name}{writer}.partial"
    with partial.open("w", encoding="utf-8", newline="\n") as stream:
        yield stream
    partial.replace(file)


@contextmanager
def sole_writer(mark: Path) -> Iterator[None]:
    """Lock the folder that holds `mark`. The system frees the lock when the process dies."""
    from filelock import FileLock, Timeout  # slow to import, and workers never lock

    mark.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(mark / "lock").acquire(blocking=False)
    except Timeout:
        raise SynthdetError(
            f"Another synthdet run is writing in {mark.parent}. Wait for it, or choose another folder with --out."
        ) from None
    with held:
        yield


def tsv_row(*cells: str) -> str:
    """A line that reads back the same through `csv.reader(dialect="excel-tab")`, pandas or a spreadsheet.

    Many OCR trainers just split at the tab, so a cell is quoted only where those other readers would misread it.
    `csv.writer` would also quote 12" and every other cell that merely holds a quotation mark.
    """
    return "\t".join(map(_cell, cells)) + "\n"


def _cell(text: str) -> str:
    if text.startswith('"') or any(separator in text for separator in "\t\r\n"):
        return '"' + text.replace('"', '""') + '"'
    return text

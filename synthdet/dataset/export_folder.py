"""A folder that synthdet fills and may fill again: replaced whole or not at all, and never at a user's cost."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError, a_few
from synthdet.core.files import EXPORT_MARK, is_litter, replacing, sole_writer
from synthdet.dataset.file_index import not_ours, top_names, write_index


@dataclass(frozen=True)
class ExportMetadata:
    kind: str
    fingerprint: str = ""
    """Of the dataset that it was made from."""
    options: dict[str, Any] = field(default_factory=dict)


def read_metadata(folder: Path) -> ExportMetadata | None:
    """None unless the folder holds a finished export."""
    try:
        return ExportMetadata(**json.loads((folder / EXPORT_MARK / "receipt").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def exports_in(root: Path) -> list[tuple[Path, ExportMetadata]]:
    """The dataset exports directly inside `root`."""
    found = [(folder, read_metadata(folder)) for folder in sorted(root.iterdir())]
    return [(folder, metadata) for folder, metadata in found if metadata and metadata.fingerprint]


@contextmanager
def staged(target: Path, metadata: ExportMetadata) -> Iterator[Path]:
    """Yield an empty folder, and on success swap what is in it for what an earlier run put in `target`."""
    target = target.resolve() if ".." in target.parts else target
    mark, existed = target / EXPORT_MARK, target.exists()
    if existed and not mark.is_dir() and (target.is_file() or not all(is_litter(p.name) for p in target.iterdir())):
        raise SynthdetError(f"{target} is not empty, and synthdet did not write it. Choose another folder with --out.")
    if (earlier := read_metadata(target)) and earlier.kind != metadata.kind:
        raise SynthdetError(f"{target} holds {earlier.kind}, not {metadata.kind}. Choose another folder with --out.")
    with ExitStack() as afterwards, sole_writer(mark):
        try:
            _tidy(mark)
            (mark / "new").mkdir()
            yield mark / "new"
            _swap_in(target, metadata)
        finally:
            _tidy(mark)
            if not (mark / "files").exists():
                afterwards.callback(_leave_no_trace, mark, existed)


def _leave_no_trace(mark: Path, keep_folder: bool) -> None:
    shutil.rmtree(mark, ignore_errors=True)
    if not keep_folder:
        with suppress(OSError):  # someone has put a file in it meanwhile
            mark.parent.rmdir()


def _tidy(mark: Path) -> None:
    for leftover in ("new", "old"):
        _remove(str(mark / leftover))


def _swap_in(target: Path, metadata: ExportMetadata) -> None:
    """At every step the index lists all that we have in `target`, so a kill strands nothing."""
    mark = target / EXPORT_MARK
    new, old, index = mark / "new", mark / "old", mark / "files"
    outgoing = _outgoing(target, new, index)
    # All writing comes first, so that a full disk leaves the earlier export whole.
    with replacing(mark / "next-files", mark) as stream:
        write_index(new, stream)
    with replacing(mark / "next-receipt", mark) as stream:
        json.dump(asdict(metadata), stream)
    old.mkdir()
    (mark / "receipt").unlink(missing_ok=True)
    for entry in outgoing:
        entry.rename(old / entry.name)
    (mark / "next-files").replace(index)
    for entry in list(new.iterdir()):
        entry.rename(target / entry.name)
    (mark / "next-receipt").replace(mark / "receipt")


def _outgoing(target: Path, new: Path, index: Path) -> list[Path]:
    """The entries of `target` to be replaced, if they hold no file or correction of the user's."""
    tops = top_names(index) | {entry.name for entry in new.iterdir()}
    entries = [entry for entry in target.iterdir() if entry.name.removesuffix(".cache") in tops]
    if theirs := sorted(not_ours(target, entries, index)):
        raise SynthdetError(
            f"Replacing {target} would lose what you added or corrected: {a_few(theirs)}. "
            "Move or delete that, or choose another folder with --out."
        )
    return entries


def _remove(folder: str) -> None:
    """shutil.rmtree lists a whole folder in memory first, so empty it as it is read."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            (_remove if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    shutil.rmtree(folder, ignore_errors=True)


Receipt, read_receipt = ExportMetadata, read_metadata

"""A folder that synthdet fills and may fill again: replaced whole or not at all, and never at a user's cost."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from synthdet.errors import SynthdetError, a_few
from synthdet.files import EXPORT_MARK, is_litter, replacing, sole_writer

_LEFTOVERS = (".cache", ".npy", ".ds_store", "thumbs.db", "desktop.ini")  # of trainers and file browsers


@dataclass
class Receipt:
    kind: str
    fingerprint: str = ""
    """Of what it was made from."""
    options: dict[str, Any] = field(default_factory=dict)


def read_receipt(folder: Path) -> Receipt | None:
    """None unless the folder holds a finished export."""
    try:
        return Receipt(**json.loads((folder / EXPORT_MARK / "receipt").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def exports_in(root: Path) -> list[tuple[Path, Receipt]]:
    """The dataset exports directly inside `root`."""
    receipts = [(folder, read_receipt(folder)) for folder in sorted(root.iterdir())]
    return [(folder, receipt) for folder, receipt in receipts if receipt and "shares" in receipt.options]


@contextmanager
def staged(target: Path, receipt: Receipt) -> Iterator[Path]:
    """Yield an empty folder, and on success swap what is in it for what an earlier run put in `target`."""
    mark, existed = target / EXPORT_MARK, target.exists()
    if existed and not mark.is_dir() and (target.is_file() or not all(is_litter(p.name) for p in target.iterdir())):
        raise SynthdetError(f"{target} is not empty, and synthdet did not write it. Choose another folder with --out.")
    with ExitStack() as afterwards, sole_writer(mark):
        try:
            _tidy(mark)
            (mark / "new").mkdir()
            yield mark / "new"
            _swap_in(target, receipt)
        finally:
            _tidy(mark)
            if not (mark / "files").exists():  # a first run that failed leaves no trace
                afterwards.callback(shutil.rmtree, mark if existed else target, ignore_errors=True)


def _tidy(mark: Path) -> None:
    for leftover in ("new", "old"):
        shutil.rmtree(mark / leftover, ignore_errors=True)


def _swap_in(target: Path, receipt: Receipt) -> None:
    """At every step the ledger lists all that we have in `target`, so a kill strands nothing."""
    mark = target / EXPORT_MARK
    new, old, ledger = mark / "new", mark / "old", mark / "files"
    outgoing = _outgoing(target, new, ledger)
    # All writing comes first, so that a full disk leaves the earlier export whole.
    with replacing(mark / "next-files", mark) as stream:
        stream.writelines(f"{json.dumps(name)}\n" for name in _files_under(new, new))
    with replacing(mark / "next-receipt", mark) as stream:
        json.dump(asdict(receipt), stream)
    old.mkdir()
    (mark / "receipt").unlink(missing_ok=True)
    for entry in outgoing:
        entry.rename(old / entry.name)
    (mark / "next-files").replace(ledger)
    for entry in list(new.iterdir()):
        entry.rename(target / entry.name)
    (mark / "next-receipt").replace(mark / "receipt")


def _outgoing(target: Path, new: Path, ledger: Path) -> list[Path]:
    """The entries of `target` to be replaced, if they hold nothing of the user's."""
    ours = set(map(json.loads, ledger.read_bytes().splitlines())) if ledger.exists() else set()
    names = {name.partition("/")[0] for name in ours} | {entry.name for entry in new.iterdir()}
    entries = [entry for entry in target.iterdir() if entry.name.removesuffix(".cache") in names]
    strangers = [
        str(target / name)
        for entry in entries
        for name in _files_under(entry, target)
        if name not in ours and not name.lower().endswith(_LEFTOVERS) and "/._" not in name
    ]
    if strangers:
        raise SynthdetError(f"synthdet did not write {a_few(strangers)}. Move that out, or choose another --out.")
    return entries


def _files_under(path: Path, base: Path) -> Iterator[str]:
    if not path.is_dir():
        yield path.name
    for folder, folders, files in os.walk(path):
        folders.sort()
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(base).parts)
        links = [name for name in folders if Path(folder, name).is_symlink()]
        yield from (prefix + name for name in sorted(files + links))

"""A folder that synthdet fills and may fill again: replaced whole or not at all, and never at a user's cost.

Its hidden folder, EXPORT_MARK, holds the metadata and the file index. While it is being replaced, that folder also
holds the `new` files, the `old` ones, and a journal of the renames that swap them.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.system.files import EXPORT_MARK, is_junk, replacing, sole_writer
from synthdet.dataset.file_index import changes_in, damaged, top_names, write_index

METADATA, INDEX, JOURNAL = (f"{EXPORT_MARK}/{name}" for name in ("receipt", "files", "journal"))
NEW, OLD = f"{EXPORT_MARK}/new", f"{EXPORT_MARK}/old"
_RENAMES = TypeAdapter(list[tuple[str, str]])


@dataclass(frozen=True)
class ExportMetadata:
    kind: str
    fingerprint: str = ""
    """Of the dataset that it was made from."""
    options: dict[str, Any] = field(default_factory=dict)


def read_metadata(folder: Path) -> ExportMetadata | None:
    """None unless the folder holds a finished export."""
    try:
        return ExportMetadata(**json.loads((folder / METADATA).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def exports_in(root: Path) -> list[tuple[Path, ExportMetadata]]:
    """The dataset exports directly inside `root`."""
    with os.scandir(root) as entries:
        folders = sorted(root / entry.name for entry in entries if entry.is_dir())
    exports = [(folder, read_metadata(folder)) for folder in folders]
    return [(folder, metadata) for folder, metadata in exports if metadata and metadata.fingerprint]


def is_edited(folder: Path) -> bool:
    """Whether someone has added, changed or deleted a file among those that synthdet wrote there."""
    return any(changes_in(folder, _entries_named(folder, top_names(folder / INDEX)), folder / INDEX))


@contextmanager
def staged(target: Path, metadata: ExportMetadata) -> Iterator[Path]:
    """Yield an empty folder, and on success swap what is in it for what an earlier run put in `target`."""
    target = target.resolve() if ".." in target.parts else target
    mark, existed = target / EXPORT_MARK, target.exists()
    if existed and not mark.is_dir() and (target.is_file() or not all(is_junk(p.name) for p in target.iterdir())):
        raise SynthdetError(f"{target} is not empty, and synthdet did not write it. Choose another folder with --out.")
    with ExitStack() as afterwards, sole_writer(mark):
        try:
            _tidy(target)
            earlier = read_metadata(target)
            if earlier and earlier.kind != metadata.kind:
                raise SynthdetError(
                    f"{target} holds {earlier.kind}, not {metadata.kind}. Choose another folder with --out."
                )
            (target / NEW).mkdir()
            yield target / NEW
            _swap_in(target, metadata)
        finally:
            _tidy(target)
            if not (target / INDEX).exists():
                afterwards.callback(_leave_no_trace, mark, existed)


def _swap_in(target: Path, metadata: ExportMetadata) -> None:
    new = target / NEW
    (new / EXPORT_MARK).mkdir(exist_ok=True)
    incoming = [entry for entry in sorted(new.iterdir()) if entry.name != EXPORT_MARK]
    outgoing = _entries_named(target, top_names(target / INDEX) | {entry.name for entry in incoming})
    changes = changes_in(target, outgoing, target / INDEX, new)
    if changes.foreign:
        raise SynthdetError(
            f"Replacing {target} would lose what you added or changed: {a_few(changes.foreign)}. "
            f"To keep it, give {target} as the dataset from now on. Otherwise delete it, or choose another --out."
        )
    # All writing comes first, so that a full disk leaves the earlier export whole.
    with (new / INDEX).open("w", encoding="utf-8", newline="\n") as stream:
        write_index(new, incoming, stream)
    (new / METADATA).write_text(json.dumps(asdict(metadata)))
    (target / OLD / EXPORT_MARK).mkdir(parents=True)
    # The metadata leaves first and arrives last: without it, nothing takes the folder for a finished export.
    own = [METADATA, *{f"{EXPORT_MARK}/{file.name}" for file in (new / EXPORT_MARK).iterdir()} - {METADATA}]
    leaving = [name for name in own if (target / name).exists()] + [entry.name for entry in outgoing]
    arriving = [*(entry.name for entry in incoming), *reversed(own)]
    renames = [(name, f"{OLD}/{name}") for name in leaving] + [(f"{NEW}/{name}", name) for name in arriving]
    with replacing(target / JOURNAL, new) as stream:
        json.dump(renames, stream)
    for source, destination in renames:
        (target / source).rename(target / destination)
    (target / JOURNAL).unlink()
    if changes.deleted:
        notice(f"{counted(changes.deleted, 'file')} had been deleted from {target}, which is now complete again.")


def _entries_named(folder: Path, names: set[str]) -> list[Path]:
    return [entry for entry in sorted(folder.iterdir()) if entry.name.removesuffix(".cache") in names]


def _tidy(target: Path) -> None:
    """Undo a swap that an error or a kill cut short, and remove what is left of the staging."""
    if (target / JOURNAL).exists():
        try:
            renames = _RENAMES.validate_json((target / JOURNAL).read_bytes())
        except ValidationError:
            raise damaged(target / JOURNAL) from None
        for source, destination in reversed(renames):
            if os.path.lexists(target / destination) and not os.path.lexists(target / source):
                shutil.move(target / destination, target / source)  # which copies, if it cannot rename
        (target / JOURNAL).unlink()
    for leftover in (NEW, OLD):
        _remove(str(target / leftover))


def _leave_no_trace(mark: Path, keep_folder: bool) -> None:
    shutil.rmtree(mark, ignore_errors=True)
    if not keep_folder:
        with suppress(OSError):  # someone has put a file in it meanwhile
            mark.parent.rmdir()


def _remove(folder: str) -> None:
    """shutil.rmtree lists a whole folder in memory first, so empty it as it is read."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                _remove(entry.path)
            else:
                os.unlink(entry.path)  # noqa: PTH108
    shutil.rmtree(folder, ignore_errors=True)

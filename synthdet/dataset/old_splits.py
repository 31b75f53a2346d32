"""The splits that synthdet 0.5 and earlier recorded: in hidden folders, and in the user's state folder."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import platformdirs

from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import DATASET_MARK, EXPORT_MARK, text_lines
from synthdet.core.system.names import export_stem
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.shares import SPLITS
from synthdet.dataset.split_record import Row, SplitRecord, name_in_record


def old_files_of(root: Path) -> list[Path]:
    key = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:20]
    state = platformdirs.user_state_path("synthdet", appauthor=False) / "splits" / f"{key}.json"
    return [file for file in (root / DATASET_MARK / "split.json", state) if os.access(file, os.R_OK)]


def latest_old_record(files: Iterable[Path], exports: list[Path], dataset: Dataset | None) -> SplitRecord | None:
    copies = [export / EXPORT_MARK / "split.json" for export in exports]
    revisions = [_read(file) for file in (*files, *copies) if file.is_file()]
    if revisions:
        return max(revisions, key=lambda each: (each[0], bool(each[1].shares)))[1]
    shown = filter(None, (_shown_by(export, dataset) for export in exports if dataset))
    return max(shown, key=lambda record: bool(record.shares), default=None)


def _read(file: Path) -> tuple[int, SplitRecord]:
    try:
        fields = json.loads(file.read_bytes())
        digests, by_content = fields.get("digests", {}), fields.get("by_content", {})
        rows = [Row(split, name_in_record(name), digests.get(name, "")) for name, split in fields["placed"].items()]
        named = set(digests.values())
        rows += [Row(split, "", key) for key, split in by_content.items() if key not in named]
        if all(row.split in SPLITS for row in rows):
            return int(fields.get("revision", 0)), SplitRecord(tuple(fields["shares"] or ()) or None, tuple(rows))
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise SynthdetError(f"{file}, which records a dataset's split, is damaged. Delete it.")


def _shown_by(export: Path, dataset: Dataset) -> SplitRecord | None:
    """An export of synthdet 0.3 or earlier has no record, but shows where it put each image."""
    metadata = read_metadata(export)
    if not (metadata and metadata.fingerprint):
        return None
    splits: dict[str, str] = {}
    for split, voc_name in zip(SPLITS, ("train", "val", "test"), strict=True):
        listing = export / f"ImageSets/Main/{voc_name}.txt"
        found = text_lines(listing) if listing.exists() else [file.stem for file in export.glob(f"{split}/**/*.*")]
        splits |= {re.sub(r"_\d+$", "", stem) if metadata.kind == "crops" else stem: split for stem in found}
    annotations = dataset.annotations() if dataset.is_edited or not dataset.is_generated else ()
    stems = {name_in_record(each.image): export_stem(PurePosixPath(each.image).stem) for each in annotations}
    uses = Counter(stems.values())
    rows = tuple(Row(splits[stem], image) for image, stem in stems.items() if stem in splits and uses[stem] == 1)
    return SplitRecord(tuple(metadata.options.get("shares") or ()) or None, rows)

"""What synthdet remembers of a dataset's split, and where.

A generated dataset keeps the record in its own hidden folder. Anyone else's folder is never written in, and may be
read-only, so its record is in the user's state folder. Each export holds a copy, which travels with it.
"""

import hashlib
import json
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Self

import platformdirs

from synthdet.core.errors import SynthdetError, notice
from synthdet.core.files import DATASET_MARK, EXPORT_MARK, composed, digest, replacing, text_lines
from synthdet.core.names import export_stem
from synthdet.dataset.dataset import LEVELS_UP, Dataset
from synthdet.dataset.export_folder import exports_in, read_metadata
from synthdet.dataset.shares import SPLITS, Shares

IN_EXPORT = f"{EXPORT_MARK}/split.json"


@dataclass(frozen=True)
class SplitRecord:
    shares: Shares | None = None
    """As the user last asked for them. None keeps a given split, and otherwise means the default shares."""
    placed: dict[str, str] = field(default_factory=dict)
    """The split of each image that was ever placed, by its composed name. Generated images need no entry."""
    by_content: dict[str, str] = field(default_factory=dict)
    """The same by digests of each picture's file and thumbnail, which find it under a new name."""
    digests: dict[str, str] = field(default_factory=dict)
    """Of the file that had each name in `placed`."""
    revision: int = field(default=0, compare=False)
    """Of several copies, the one with the highest is the latest."""

    def split_of(self, name: str, file: Path) -> str | None:
        """A picture that has taken the name of another, as when files are renumbered, brings its own split along."""
        by_name = self.placed.get(name := composed(name))
        if not self.digests or (content := digest(file)) == self.digests.get(name):
            return by_name
        return self.by_content.get(content, by_name)

    def with_placed(self, folder: Path, splits: Mapping[str, str]) -> Self:
        """`splits` gives the split of some images in `folder`."""
        placed, by_content, digests = dict(self.placed), dict(self.by_content), dict(self.digests)
        for image in sorted(
            splits, key=lambda image: SPLITS.index(splits[image])
        ):  # of copies, the held-out one counts
            name, content = composed(image), digest(folder / image)
            placed[name] = by_content[content] = splits[image]
            digests[name] = content
        return replace(self, placed=placed, by_content=by_content, digests=digests)

    def write(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file, file.parent, str(os.getpid())) as stream:
            json.dump(vars(self), stream, sort_keys=True)


def read_record(dataset: Dataset, target: Path | None = None) -> SplitRecord | None:
    """The latest record, or None if the dataset was never split. An export at `target` is the last resort."""
    records = [_read(file) for file in _own_files(dataset)]
    records += [_in_export(folder, dataset) for folder, _ in exports_in(dataset.root)]
    if target and not any(records):
        record = _in_export(target, dataset)
        return record if record and _could_be_of(record, dataset) else None
    return _latest(records)


def has_latest_split(export: Path, dataset: Dataset) -> bool:
    """False if another export has split the dataset afresh since this one was made."""
    latest, own = read_record(dataset), _in_export(export, dataset)
    if not (latest and own):
        return True
    has_moved = any(latest.placed.get(name, split) != split for name, split in own.placed.items())
    return own.shares == latest.shares and not has_moved


def splits_in_other_folders(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Images with the split that they got when a folder above the dataset's, or inside it, was exported."""
    root = dataset.images.resolve()
    by_parent = defaultdict(list)
    for annotation in dataset.annotations():
        by_parent[posixpath.dirname(annotation.image)].append(annotation.image)
    images_in: dict[Path, dict[str, str]] = defaultdict(dict)  # each image, by its name in that folder
    for name, images in by_parent.items():
        parent = root / name
        for folder in {parent, *parent.parents} - {root, *root.parents[LEVELS_UP:]}:
            prefix = "".join(f"{part}/" for part in parent.relative_to(folder).parts)
            images_in[folder] |= {prefix + posixpath.basename(image): image for image in images}
    for folder, by_name in images_in.items():
        # An export there may be of some other dataset.
        records = (each for each in _records_at(folder) if any(composed(name) in each.placed for name in by_name))
        if record := _latest(records):
            splits = {image: record.split_of(name, root / image) for name, image in by_name.items()}
            yield from ((image, split) for image, split in splits.items() if split)


def save_record(record: SplitRecord, dataset: Dataset, target: Path | None = None) -> None:
    """`target` is the export that holds a copy, if there is one."""
    for file in _own_files(dataset):
        with suppress(OSError):
            if (saved := _read(file)) is None or vars(saved) != vars(record):
                record.write(file)
            return
    if target and target.resolve().parent != dataset.root.resolve():
        notice(f"{file.parent} cannot be written, so only {target} remembers the split. Keep exporting to that folder.")


def _latest(records: Iterable[SplitRecord | None]) -> SplitRecord | None:
    return max(filter(None, records), key=lambda record: (record.revision, bool(record.shares)), default=None)


def _records_at(folder: Path) -> list[SplitRecord]:
    files = [_state_file(folder)]
    with suppress(OSError):  # it may not be ours to list
        files += [export / IN_EXPORT for export, _ in exports_in(folder)]
    return list(filter(None, map(_read, files)))


def _state_file(folder: Path) -> Path:
    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:20]
    return platformdirs.user_state_path("synthdet", appauthor=False) / "splits" / f"{key}.json"


def _own_files(dataset: Dataset) -> list[Path]:
    by_path = _state_file(dataset.root)
    if not dataset.is_generated:
        return [by_path]
    own = dataset.root / DATASET_MARK / "split.json"
    return [own] if os.access(own.parent, os.W_OK) else [own, by_path]


def _read(file: Path) -> SplitRecord | None:
    try:
        fields = json.loads(file.read_bytes())
        record = SplitRecord(**fields | {"shares": tuple(fields["shares"] or ()) or None})
        if {*record.placed.values(), *record.by_content.values()}.issubset(SPLITS):
            return record
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise SynthdetError(f"{file}, which records a dataset's split, is damaged. Delete it.")


def _could_be_of(record: SplitRecord, dataset: Dataset) -> bool:
    """The export may have been made from another dataset."""
    return dataset.is_generated or any(composed(each.image) in record.placed for each in dataset.annotations())


def _in_export(folder: Path, dataset: Dataset) -> SplitRecord | None:
    if record := _read(folder / IN_EXPORT):
        return record
    if not ((metadata := read_metadata(folder)) and metadata.fingerprint):
        return None
    # An export of synthdet 0.3 or earlier has no record, but shows where it put each image.
    shares, placed = tuple(metadata.options.get("shares") or ()) or None, {}
    if dataset.is_edited or not dataset.is_generated:
        stems = {each.image: export_stem(PurePosixPath(each.image).stem) for each in dataset.annotations()}
        uses, splits = Counter(stems.values()), _splits_by_stem(folder, metadata.kind)
        placed = {composed(image): splits[stem] for image, stem in stems.items() if stem in splits and uses[stem] == 1}
    return SplitRecord(shares, placed)


def _splits_by_stem(export: Path, kind: str) -> dict[str, str]:
    splits: dict[str, str] = {}
    for split, voc_name in zip(SPLITS, ("train", "val", "test"), strict=True):
        listing = export / f"ImageSets/Main/{voc_name}.txt"
        stems = text_lines(listing) if listing.exists() else [file.stem for file in export.glob(f"{split}/**/*.*")]
        if kind == "crops":
            stems = [re.sub(r"_\d+$", "", stem) for stem in stems]
        splits |= dict.fromkeys(stems, split)
    return splits

"""What every export does: open the dataset, split it, and hand each image to a format."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from statistics import mean
from typing import Any

from tqdm import tqdm

from synthdet.core.annotations import Annotation
from synthdet.core.decode import plain_suffix, read_rgb
from synthdet.core.errors import SynthdetError, notice
from synthdet.core.files import BLOCK, StrPath, check_room, nearest_existing
from synthdet.core.names import SafeNames
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import ExportMetadata, exports_in, staged
from synthdet.dataset.split import DEFAULT_SHARES, SPLITS, Shares, parse_shares, split_dataset

Split = str | Sequence[float] | None


@dataclass(frozen=True)
class Exported:
    folder: Path
    classes: tuple[str, ...]
    images: dict[str, int]
    """By split."""
    objects: int


@dataclass(frozen=True)
class Entry:
    annotation: Annotation
    split: str
    stem: str
    """Unique in the export."""
    source: Path
    is_ours: bool

    def place_image(self, folder: Path, only_jpeg: bool = False) -> str:
        """Put the image in `folder`, and return its name. Only ours are linked: trainers repair images in place."""
        if self.is_ours and (self.source.suffix == ".jpg" or not only_jpeg):
            with suppress(OSError):
                os.link(self.source, folder / self.source.name)
                return self.source.name
        return copy_image(self.source, folder, self.stem, only_jpeg)


def copy_image(source: Path, folder: Path, stem: str, only_jpeg: bool = False) -> str:
    """Copy it byte for byte if every reader shows it alike, and otherwise as upright RGB. Return its name."""
    suffix = plain_suffix(source)
    if suffix == ".jpg" or (suffix and not only_jpeg):
        shutil.copyfile(source, folder / (stem + suffix))
    else:
        suffix = ".png" if source.suffix.lower() in (".png", ".gif", ".bmp") and not only_jpeg else ".jpg"
        read_rgb(source).save(folder / (stem + suffix), quality=95, icc_profile=None)
    return stem + suffix


def entries_of(dataset: Dataset, pairs: Iterator[tuple[Annotation, str]]) -> Iterator[Entry]:
    names, is_ours = SafeNames(), bool(dataset.recipe)
    for annotation, split in pairs:
        stem = PurePosixPath(annotation.image).stem
        stem = stem if is_ours else names.claim(stem.replace(" ", "_"))
        yield Entry(annotation, split, stem, dataset.images / annotation.image, is_ours)


def export_dataset(
    kind: str,
    dataset: Dataset,
    out: StrPath | None,
    split: Split,
    write: Callable[[Iterator[Entry], Path], None],
    files: float = 1,
    **options: Any,
) -> Exported:
    """`files` is how many small files the format writes for an image."""
    target = Path(out or dataset.root / kind)
    inside_images = dataset.is_generated and target.resolve().is_relative_to(dataset.images.resolve())
    if inside_images or dataset.images.resolve().is_relative_to(target.resolve()):
        raise SynthdetError(f"{target} overlaps the dataset's own files. Choose another folder with --out.")
    _check_room(dataset, target, files, has_images=kind != "crops")
    shares = _shared_shares(dataset, target, split)
    images, objects = Counter(dict.fromkeys(SPLITS, 0)), 0

    def entries() -> Iterator[Entry]:
        nonlocal objects
        every = entries_of(dataset, split_dataset(dataset, shares))
        for entry in tqdm(every, total=dataset.count, unit="image", delay=1, leave=False, disable=None):
            images[entry.split] += 1
            objects += len(entry.annotation.objects)
            yield entry

    with staged(target, ExportMetadata(kind, dataset.fingerprint, {"shares": shares, **options})) as folder:
        write(entries(), folder)
    name_stale_exports(dataset.root, dataset.fingerprint)
    return Exported(target, dataset.classes, dict(images), objects)


def _check_room(dataset: Dataset, target: Path, files: float, has_images: bool) -> None:
    sizes = [(dataset.images / each.image).stat().st_size for each in islice(dataset.annotations(), 32)]
    is_linked = dataset.recipe and nearest_existing(target).stat().st_dev == dataset.images.stat().st_dev
    copies = has_images and not is_linked
    check_room(target, dataset.count * (files * BLOCK + copies * mean(sizes)), int(dataset.count * (files + copies)))


def name_stale_exports(root: Path, fingerprint: str) -> None:
    for folder, metadata in exports_in(root):
        if metadata.fingerprint != fingerprint:
            command = f"synthdet to-{metadata.kind}{' --lines' if metadata.options.get('lines') else ''}"
            notice(f"{folder} is out of date. Run `{command}` again, with the options that it had.")


def _shared_shares(dataset: Dataset, target: Path, split: Split) -> Shares | None:
    """The shares asked for, or else those of the dataset's exports, so that no held-out image moves into train."""
    exports = {folder: tuple(metadata.options["shares"] or ()) for folder, metadata in exports_in(dataset.root)}
    others = [folder for folder in exports if folder.resolve() != target.resolve()]
    shares = parse_shares(split) if split else None
    if not shares and (model := next(filter(exports.get, [*others, *exports]), None)):
        shares = exports[model]
        notice(f"Using the split of {model}: {'/'.join(f'{100 * share:g}' for share in shares)}.")
    for folder in others:
        if (exports[folder] or DEFAULT_SHARES) != (shares or DEFAULT_SHARES):
            notice(f"{folder} has another split. Export it again with this --split before comparing scores.")
    return shares

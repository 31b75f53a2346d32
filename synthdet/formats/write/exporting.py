"""What every export does: split the dataset, hand each image to a format's writer, and swap the result into place."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, tee
from pathlib import Path, PurePosixPath
from statistics import mean
from typing import Any, NamedTuple, TypeVar

from tqdm import tqdm

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError, notice
from synthdet.core.imaging.decode import plain_suffix, read_rgb
from synthdet.core.system.copying import copy_file
from synthdet.core.system.files import BLOCK, StrPath, check_room
from synthdet.core.system.names import SafeNames, export_stem
from synthdet.core.system.processes import usable_processes
from synthdet.core.system.workers import worker_map
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import ExportMetadata, exports_in, staged
from synthdet.dataset.shares import SPLITS, Shares
from synthdet.dataset.split import SplitOption, save_record, split_dataset
from synthdet.dataset.split_record import IN_EXPORT

JPEG_QUALITY = 95
IMAGES_SAMPLED = 32  # for the estimate of an export's size
IMAGES_WORTH_WORKERS = 2000  # with fewer, starting them takes as long as they save
MOST_WORKERS = 4  # the parent, which reads the labels, can feed no more
BATCH_IMAGES = 100

Result = TypeVar("Result")


@dataclass(frozen=True)
class Exported:
    folder: Path
    classes: tuple[str, ...]
    images: dict[str, int]
    """By split."""
    objects: int

    def __fspath__(self) -> str:
        return str(self.folder)


class Entry(NamedTuple):
    """One image of an export."""

    annotation: Annotation
    split: str
    stem: str
    """Unique in the export."""
    images: Path
    """The dataset's folder of images."""
    suffix: str | None = None
    """Set if the file is known to be a plain JPEG or PNG, as generated images are."""
    link: bool = False

    @property
    def source(self) -> Path:
        return self.images / self.annotation.image

    def place_image(self, folder: StrPath, only_jpeg: bool = False) -> str:
        """Put the image in `folder`, and return its name."""
        suffix = self.suffix or plain_suffix(self.source)
        if not suffix or (only_jpeg and suffix != ".jpg"):
            return _convert_image(self.source, Path(folder), self.stem, only_jpeg)
        # Plain strings, as making two Paths takes a third as long as the copy.
        name = self.stem + suffix
        source = os.path.join(self.images, self.annotation.image)  # noqa: PTH118
        target = f"{folder}/{name}"
        if self.link and not _would_be_repaired(self.source, suffix):
            with suppress(OSError):  # another disk, or one without hard links
                os.link(source, target)
                return name
        copy_file(source, target)
        return name


def copy_image(source: Path, folder: Path, stem: str) -> str:
    """Copy it byte for byte if every reader shows it alike, and otherwise as upright RGB. Return its name."""
    suffix = plain_suffix(source)
    if suffix:
        copy_file(source, folder / (stem + suffix))
        return stem + suffix
    return _convert_image(source, folder, stem, only_jpeg=False)


def entries_of(
    dataset: Dataset, images: Iterable[tuple[Annotation, str]], link: bool = False, ascii_names: bool = False
) -> Iterator[Entry]:
    names = SafeNames()
    for annotation, split in images:
        if dataset.is_generated and not dataset.is_edited:
            stem, dot, ending = annotation.image.partition(".")
            yield Entry(annotation, split, stem, dataset.images, dot + ending, link)
        else:
            stem = names.claim(export_stem(PurePosixPath(annotation.image).stem, ascii_names))
            yield Entry(annotation, split, stem, dataset.images, None, link)


def for_each(
    write: Callable[[Entry], Result], entries: Iterator[Entry], count: int
) -> Generator[tuple[Entry, Result], None, None]:
    """Each entry, in order, with what `write` returns for it. Workers share the job if `count` is large.

    Close it, so that no worker writes on after an error.
    """
    workers = min(usable_processes(), MOST_WORKERS) if count >= IMAGES_WORTH_WORKERS else 1
    batches, to_write = tee(iter(lambda: list(islice(entries, BATCH_IMAGES)), []))
    with worker_map(partial(_write_batch, write), workers) as written:
        for batch, results in zip(batches, written(to_write), strict=True):
            yield from zip(batch, results, strict=True)


def _write_batch(write: Callable[[Entry], Result], batch: list[Entry]) -> list[Result]:
    return [write(entry) for entry in batch]


def export_dataset(
    kind: str,
    dataset: Dataset,
    out: StrPath | None,
    split: SplitOption,
    write: Callable[[Iterator[Entry], Path], None],
    link: bool = False,
    files: float = 1,
    **options: Any,
) -> Exported:
    """`files` is how many small files the format writes for an image. `options` go into the export's metadata."""
    target = Path(out or dataset.root / kind)
    inside_images = dataset.is_generated and target.resolve().is_relative_to(dataset.images.resolve())
    if inside_images or dataset.images.resolve().is_relative_to(target.resolve()):
        raise SynthdetError(f"{target} overlaps the dataset's own files. Choose another folder with --out.")
    chosen = split_dataset(dataset, split, target)
    images, objects = Counter(dict.fromkeys(SPLITS, 0)), 0

    def entries() -> Iterator[Entry]:
        nonlocal objects
        every = entries_of(dataset, chosen.images, link, ascii_names=kind == "createml")
        for entry in tqdm(every, total=dataset.count, unit="image", delay=1, leave=False, disable=None):
            images[entry.split] += 1
            objects += len(entry.annotation.objects)
            yield entry

    metadata = ExportMetadata(kind, dataset.fingerprint, {"shares": chosen.record.shares, **options})
    with staged(target, metadata) as folder:
        _check_room(dataset, target, files, has_copies=kind != "crops" and not _can_share(dataset, folder, link))
        write(entries(), folder)
        chosen.record.write(folder / IN_EXPORT)
    if not save_record(chosen.record, dataset.root):
        notice(
            f"{dataset.root} cannot be written, so only {target} remembers the split. Keep exporting to that folder."
        )
    name_stale_exports(dataset.root, dataset.fingerprint)
    _name_other_splits(dataset.root, chosen.record.shares)
    return Exported(target, dataset.classes, dict(images), objects)


def rounded(*numbers: float) -> list[float]:
    """To a thousandth of a pixel. `round(number, 3)` would take several times as long."""
    return [number if type(number) is int else round(number * 1000) / 1000 for number in numbers]


def name_stale_exports(root: Path, fingerprint: str) -> None:
    for folder, metadata in exports_in(root):
        if metadata.fingerprint != fingerprint:
            command = f"synthdet to-{metadata.kind}{' --lines' if metadata.options.get('lines') else ''}"
            notice(f"{folder} is out of date. Run `{command}` again, with the options that it had.")


def _name_other_splits(root: Path, shares: Shares | None) -> None:
    for folder, metadata in exports_in(root):
        if tuple(metadata.options["shares"] or ()) != (shares or ()):
            notice(f"{folder} has another split. Export it again before comparing scores.")


def _convert_image(source: Path, folder: Path, stem: str, only_jpeg: bool) -> str:
    is_lossless = source.suffix.lower() in (".png", ".gif", ".bmp")
    name = stem + (".png" if is_lossless and not only_jpeg else ".jpg")
    read_rgb(source).save(folder / name, quality=JPEG_QUALITY, icc_profile=None)
    return name


def _would_be_repaired(file: Path, suffix: str) -> bool:
    """Ultralytics rewrites a JPEG that does not end in FF D9, and through a link that would change the original."""
    with file.open("rb") as stream:
        stream.seek(-2, os.SEEK_END)
        return suffix == ".jpg" and stream.read() != b"\xff\xd9"


def _can_share(dataset: Dataset, folder: Path, link: bool) -> bool:
    """Whether images in `folder` take no room of their own, being links or reflinks."""
    if link and folder.stat().st_dev == dataset.images.stat().st_dev:
        return True
    trial = folder / "trial"
    is_reflink = copy_file(dataset.images / next(iter(dataset.annotations())).image, trial)
    trial.unlink()
    return is_reflink


def _check_room(dataset: Dataset, target: Path, files: float, has_copies: bool) -> None:
    size = files * BLOCK
    if has_copies:
        sample = islice(dataset.annotations(), IMAGES_SAMPLED)
        size += mean((dataset.images / each.image).stat().st_size for each in sample)
        files += 1
    check_room(target, dataset.count * size, int(dataset.count * files))

"""The one way in: opening a folder of labelled images, whoever made it.

`open_dataset` and `labelled_images` are for a folder that the user has named, and say its notices. `read_dataset` and
`read_part` are the same for any other folder, and say nothing.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from synthdet.core.errors import SynthdetError, notice
from synthdet.core.system.files import AUTO_DATASET, AUTO_MARK, DATASET_MARK, StrPath, absolute
from synthdet.core.system.shell import quoted
from synthdet.dataset.dataset import LEVELS_UP, Dataset
from synthdet.dataset.export_folder import is_edited
from synthdet.dataset.store import Store
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.foreign import READERS, open_edited, open_foreign
from synthdet.formats.read.json_files import JSON_KINDS
from synthdet.formats.read.labels import ReadOptions as ReadOptions
from synthdet.formats.read.labels import Request, UnclearLabelsError
from synthdet.formats.read.split_names import split_named
from synthdet.formats.read.yolo.config import is_data_yaml
from synthdet.recipe import Recipe

ROUGHLY = Request({}, masks=False, skip_unreadable=True)
"""For learning only which images a dataset has, and in which split."""
_IMAGE_FOLDERS = "images", "jpegimages"
_LABEL_FOLDERS = "labels", "annotations", "labeltxt"


def open_dataset(
    folder: StrPath, *, masks: bool = True, skip_unreadable: bool = False, **read_options: Unpack[ReadOptions]
) -> Dataset:
    """Open a generated dataset, or a folder in any format that is read. Nothing is written.

    A caller that needs only boxes saves time with `masks=False`. With `skip_unreadable`, an image that is damaged
    or missing is left out and named, and is no error.
    """
    request = Request(read_options, masks, skip_unreadable=skip_unreadable)
    return _with_notices_said(read_dataset(folder, request))


def labelled_images(
    place: StrPath, read_options: ReadOptions | None = None, *, masks: bool = True, skip_unreadable: bool = False
) -> Dataset | None:
    """The labelled images in a dataset, or in a part of one such as its `images/train`. None for plain photos.

    A part keeps the whole dataset's `root`, `images` and split. Give no `read_options` if the command has none.
    """
    dataset = read_part(place, read_options, masks=masks, skip_unreadable=skip_unreadable)
    return _with_notices_said(dataset) if dataset else None


def read_dataset(folder: StrPath, request: Request) -> Dataset:
    root = dataset_root(folder)
    store = Store(root)
    manifest = store.read_manifest()
    if not manifest:
        return open_foreign(Folder(root), request)
    if manifest.annotations_digest and (store.is_edited(manifest) or store.added_label_files):
        return open_edited(store, manifest, request)
    if not manifest.annotations_digest or store.missing(manifest):
        raise SynthdetError(
            f"{root} is unfinished, or some images were lost or changed. Let the run end, or fix it with: "
            f"synthdet generate --config {quoted(store.recipe_file)} --out {quoted(root)}"
        )
    return Dataset(
        root=root,
        images=store.images,
        classes=tuple(manifest.classes),
        count=manifest.count,
        annotations=partial(store.annotations, request.masks),
        fingerprint=manifest.fingerprint,
        recipe=Recipe.model_validate(manifest.recipe),
        has_masks=request.masks,
        is_generated=True,
    )


def read_part(
    place: StrPath, read_options: ReadOptions | None = None, *, masks: bool = True, skip_unreadable: bool = False
) -> Dataset | None:
    place = Path(place)
    request = Request(read_options or {}, masks, skip_unreadable=skip_unreadable)

    def read(root: Path) -> Dataset:
        try:
            return read_dataset(root, request)
        except UnclearLabelsError as error:
            if read_options is not None:
                raise
            raise SynthdetError(
                f"{error.cause} Convert it with `synthdet to-yolo {quoted(root)} --out NEW`, adding {error.option}. "
                "Then give NEW instead."
            ) from None

    if holds_labels(place):
        return read(place)
    for root, is_certain in _datasets_above(place):
        try:
            part = _part_of(read(root), place)
        except SynthdetError:
            if is_certain or _takes_in(root, place):
                raise
            continue  # it is a dataset that has nothing to do with this folder
        if part or is_certain:
            return part
    return None


def is_labelled(place: Path) -> bool:
    """Whether this is a labelled dataset, or a part of one."""
    with suppress(SynthdetError):
        return holds_labels(place) or read_part(place, masks=False) is not None
    return False


def holds_labels(folder: StrPath) -> bool:
    """Whether this is a labelled dataset in a known format, as against plain photos. It parses and prints nothing."""
    if not Path(folder).is_dir():
        return False
    root = dataset_root(folder)
    if Store(root).is_dataset():
        return True
    files = Folder(root)
    return any(reader.find(files) for reader in READERS)


def lists_splits(folder: Path) -> bool:
    """Whether the folder itself holds a data.yaml, or lists such as val.txt."""
    files = list(folder.iterdir())
    has_lists = any(file.suffix == ".txt" and split_named(file.stem) for file in files)
    return has_lists or (folder / "ImageSets").is_dir() or any(map(is_data_yaml, files))


def dataset_root(folder: StrPath) -> Path:
    """`output/createml` means `output`. So does `output/yolo`, until the user edits it.

    The folder of `auto` means its dataset.
    """
    root = Path(folder)
    if not root.is_dir():
        raise SynthdetError(f"{root} is not a folder. Give the folder that holds the images and their labels.")
    if (root / AUTO_MARK).is_dir():
        return root / AUTO_DATASET
    place = root.resolve()
    if place.name not in ("createml", "yolo") or not (place.parent / DATASET_MARK).is_dir():
        return root
    if place.name == "yolo" and is_edited(place):
        return root
    return root.parent if root.name == place.name else place.parent


def _with_notices_said(dataset: Dataset) -> Dataset:
    for text in dataset.notices:
        notice(text)
    return dataset


def _datasets_above(place: Path) -> Iterator[tuple[Path, bool]]:
    """Each folder that may hold the labels of the images in `place`, and whether the folders' names prove it."""
    place = absolute(place)
    for parent in place.parents[:LEVELS_UP]:
        name = place.relative_to(parent).parts[0]
        is_for_images = name.lower() in _IMAGE_FOLDERS or bool(split_named(name))
        if not (is_for_images or parent == place.parent):
            continue
        has_own_labels = place.is_file() and any(place.with_suffix(each).exists() for each in (".txt", ".xml"))
        if (has_own_labels or _has_labels_at_top(parent)) and holds_labels(parent):
            yield parent, is_for_images


def _takes_in(root: Path, place: Path) -> bool:
    """Whether the dataset in `root`, which has a fault, has images in `place`."""
    with suppress(SynthdetError):
        return _part_of(read_dataset(root, ROUGHLY), place) is not None
    return False


def _has_labels_at_top(folder: Path) -> bool:
    """A quick look, which spares a search through a large folder of other things."""
    with suppress(OSError):
        for entry in folder.iterdir():
            if entry.name.lower() in _LABEL_FOLDERS:
                return True
            if entry.suffix.lower() == ".json" and any(looks(entry) for looks in JSON_KINDS):
                return True
    return False


def _part_of(dataset: Dataset, place: Path) -> Dataset | None:
    place, images = absolute(place), absolute(dataset.images)
    inside = [each for each in dataset.annotations() if (images / each.image).is_relative_to(place)]
    # A folder that is in none of the splits keeps its labels when the user names it.
    inside = inside or [each for each in dataset.unlisted if (images / each.image).is_relative_to(place)]
    if not inside:
        return None
    classes = tuple(dict.fromkeys([*dataset.classes, *(each.label for image in inside for each in image.objects)]))
    fingerprint = f"{dataset.fingerprint} {place.relative_to(images).as_posix()}"
    return replace(dataset, annotations=lambda: inside, count=len(inside), classes=classes, fingerprint=fingerprint)

"""The one way in: opening a folder of labelled images, whoever made it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack, get_args

from synthdet.core.errors import SynthdetError, UsageError, muted
from synthdet.core.system.files import AUTO_DATASET, AUTO_MARK, DATASET_MARK, StrPath, absolute
from synthdet.core.system.shell import quoted
from synthdet.dataset.dataset import LEVELS_UP, Dataset
from synthdet.dataset.export_folder import is_edited
from synthdet.dataset.store import Store
from synthdet.formats.read.edited import open_edited
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.foreign import READERS, open_foreign
from synthdet.formats.read.json_files import JSON_KINDS
from synthdet.formats.read.labels import Anchor, Request, UnclearLabelsError, Units
from synthdet.formats.read.labels import ReadOptions as ReadOptions
from synthdet.formats.read.split_names import split_named
from synthdet.formats.read.yolo.config import is_data_yaml
from synthdet.recipe import Recipe

_IMAGE_FOLDERS, _LABEL_FOLDERS = ("images", "jpegimages"), ("labels", "annotations", "labeltxt")


def open_dataset(
    folder: StrPath, *, masks: bool = True, skip_unreadable: bool = False, **read_options: Unpack[ReadOptions]
) -> Dataset:
    """Open a generated dataset, or a folder in any format that is read. Nothing is written.

    A caller that needs only boxes saves time with `masks=False`. With `skip_unreadable`, an image that is damaged
    or missing is left out and named, and is no error.
    """
    for key, choices in (("anchor", get_args(Anchor)), ("units", get_args(Units))):
        if read_options.get(key) not in (None, *choices):
            raise UsageError(f"--{key} is one of {', '.join(choices)}.")
    root = dataset_root(folder)
    store, request = Store(root), Request(read_options, masks, skip_unreadable=skip_unreadable)
    if not (manifest := store.read_manifest()):
        return open_foreign(Folder(root), request)
    if manifest.listing and (store.is_edited(manifest) or store.added_label_files):
        return open_edited(store, manifest, request)
    if not manifest.listing or store.missing(manifest):
        raise SynthdetError(
            f"{root} is unfinished, or some images were lost or changed. Let the run end, or fix it with: "
            f"synthdet generate --config {quoted(store.recipe_file)} --out {quoted(root)}"
        )
    return Dataset(
        root=root,
        images=store.images,
        classes=tuple(manifest.classes),
        count=manifest.count,
        annotations=partial(store.annotations, masks),
        fingerprint=manifest.fingerprint,
        recipe=Recipe.model_validate(manifest.recipe),
        has_masks=masks,
        is_generated=True,
    )


def labelled_images(
    place: StrPath, read_options: ReadOptions | None = None, *, masks: bool = True, skip_unreadable: bool = False
) -> Dataset | None:
    """The labelled images in a dataset, or in a part of one such as its `images/train`. None for plain photos.

    A part keeps the whole dataset's `root`, `images` and split. Give no `reading` if the command has no such options.
    """
    is_whole = holds_labels(place)
    root = Path(place) if is_whole else _dataset_above(Path(place))
    if root is None:
        return None
    try:
        dataset = open_dataset(root, masks=masks, skip_unreadable=skip_unreadable, **read_options or {})
    except UnclearLabelsError as error:
        if read_options is not None:
            raise
        raise SynthdetError(
            f"{error.cause} Convert it with `synthdet to-yolo {quoted(root)} --out NEW`, adding {error.option}. "
            "Then give NEW instead."
        ) from None
    return dataset if is_whole else _part_of(dataset, Path(place))


def is_labelled(place: Path) -> bool:
    """Whether this is a labelled dataset, or a part of one."""
    if holds_labels(place):
        return True
    with muted(), suppress(SynthdetError):
        return labelled_images(place, masks=False) is not None
    return False


def holds_labels(folder: StrPath) -> bool:
    """Whether this is a labelled dataset in a known format, as against plain photos. It parses and prints nothing."""
    if not Path(folder).is_dir():
        return False
    if Store(root := dataset_root(folder)).is_dataset():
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


def _dataset_above(place: Path) -> Path | None:
    """The folder that holds the labels of the images in `place`."""
    place = absolute(place)
    for parent in place.parents[:LEVELS_UP]:
        name = place.relative_to(parent).parts[0]
        is_for_images = name.lower() in _IMAGE_FOLDERS or split_named(name)
        if not (is_for_images or parent == place.parent):
            continue
        has_own_labels = place.is_file() and any(place.with_suffix(each).exists() for each in (".txt", ".xml"))
        if (has_own_labels or _has_labels_at_top(parent)) and holds_labels(parent):
            if is_for_images:
                return parent
            with muted(), suppress(SynthdetError):  # it may be a dataset that has nothing to do with this folder
                if _part_of(open_dataset(parent, masks=False, skip_unreadable=True), place):
                    return parent
    return None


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

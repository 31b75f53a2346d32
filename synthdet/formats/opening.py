"""The one way in: opening a folder of labelled images, whoever made it."""

from pathlib import Path
from typing import Unpack, get_args

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import DATASET_MARK, StrPath
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import is_edited
from synthdet.dataset.store import Store
from synthdet.formats.edited import open_edited
from synthdet.formats.folder import Folder
from synthdet.formats.foreign import READERS, open_foreign
from synthdet.formats.labels import Anchor, Request, Units
from synthdet.formats.labels import Reading as Reading
from synthdet.recipe import Recipe


def open_dataset(
    folder: StrPath, *, masks: bool = True, skip_unreadable: bool = False, **reading: Unpack[Reading]
) -> Dataset:
    """Open a generated dataset, or a CreateML, COCO, YOLO or Pascal VOC folder. Nothing is written.

    A caller that needs only boxes saves time with `masks=False`. With `skip_unreadable`, an image that is damaged
    or missing is left out and named, and is no error.
    """
    for key, choices in (("anchor", get_args(Anchor)), ("units", get_args(Units))):
        if reading.get(key) not in (None, *choices):
            raise UsageError(f"--{key} is one of {', '.join(choices)}.")
    root = dataset_root(folder)
    store, request = Store(root), Request(reading, masks, skip_unreadable=skip_unreadable)
    if not (manifest := store.read_manifest()):
        return open_foreign(Folder(root), request)
    if manifest.listing and (store.is_edited(manifest) or store.added_label_files):
        return open_edited(store, manifest, request)
    if not manifest.listing or store.missing(manifest):
        raise SynthdetError(
            f"{root} is unfinished, or some images were lost or changed. Let the run end, or mend it with: "
            f"synthdet generate --config {store.recipe_file} --out {root}"
        )
    return Dataset(
        root,
        store.images,
        tuple(manifest.classes),
        manifest.count,
        store.annotations,
        manifest.fingerprint,
        Recipe.model_validate(manifest.recipe),
        has_masks=True,
        is_generated=True,
    )


def holds_labels(folder: StrPath) -> bool:
    """Whether this is a labelled dataset in a known format, as against plain photos. It parses and prints nothing."""
    if not Path(folder).is_dir():
        return False
    if Store(root := dataset_root(folder)).is_dataset():
        return True
    files = Folder(root)
    return any(reader.find(files) for reader in READERS)


def dataset_root(folder: StrPath) -> Path:
    """`output/createml` means `output`. So does `output/yolo`, until the user edits it."""
    root = Path(folder)
    if not root.is_dir():
        raise SynthdetError(f"{root} is not a folder. Give the folder that holds the images and their labels.")
    place = root.resolve()
    if place.name not in ("createml", "yolo") or not (place.parent / DATASET_MARK).is_dir():
        return root
    if place.name == "yolo" and is_edited(place):
        return root
    return root.parent if root.name == place.name else place.parent

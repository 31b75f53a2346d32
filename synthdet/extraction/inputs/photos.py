"""What a folder of photos asks for: which files to cut from, and what is known of the objects in each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from synthdet.core.annotations import Annotation
from synthdet.core.errors import a_few, counted, notice
from synthdet.core.system.files import class_name
from synthdet.extraction.inputs.atlas import atlases_of
from synthdet.extraction.inputs.mask_files import mask_files
from synthdet.formats.opening import ReadOptions, labelled_images
from synthdet.formats.read.mask_names import mask_folder, masks_beside_photos
from synthdet.formats.read.split_names import split_named, splits_among
from synthdet.formats.read.unread_labels import refuse_unread_labels
from synthdet.sources.folders import pictures_in
from synthdet.sources.held_out import Division, training_files

_NUMBERED = re.compile(
    r"(img|image|dsc[fn]?|pxl|p|photo|frame|screenshot|whatsapp image)?[-_ e]*\d+([-_ .(~].*)?", re.I
)


class InputPhoto(NamedTuple):
    file: Path
    annotation: Annotation | None = None
    label: str = ""
    """The class of whatever it shows, if it has no annotation."""
    mask_files: tuple[Path, ...] = ()
    atlas: Path | None = None
    """The JSON that lists its frames."""


def find_photos(place: Path, read_options: ReadOptions) -> tuple[list[InputPhoto], Division]:
    """Those that may be trained on, and how they were divided from the held-out ones."""
    dataset = labelled_images(place, read_options, skip_unreadable=True)
    if dataset:
        photos = [InputPhoto(dataset.images / each.image, each) for each in dataset.annotations()]
    else:
        photos = list(_unlabelled(place))
    division = training_files(place, "extract", dataset, [photo.file for photo in photos])
    usable = set(division.usable)
    photos = [photo for photo in photos if photo.file in usable]
    masks = {photo.file: list(photo.mask_files) for photo in photos if photo.mask_files}
    masks |= mask_files(photo.file for photo in photos)
    unmasked = [each.file.name for each in photos if each.file not in masks and not each.annotation]
    if masks and unmasked:
        notice(f"The model cuts out {counted(len(unmasked), 'photo')} with no mask of the same name: {a_few(unmasked)}")
    return [photo._replace(mask_files=tuple(masks.get(photo.file, ()))) for photo in photos], division


def _unlabelled(place: Path) -> Iterator[InputPhoto]:
    """A photo's class is its first folder below `place`, not counting `images` and splits; or else its own name."""
    files = pictures_in(place, "photos")
    root = place if place.is_dir() else place.parent
    masks = {mask_folder(file) for file in {file.parent: file for file in files}.values()}
    beside = masks_beside_photos(files)
    not_photos = {*beside.values(), *(file for file in files if file.absolute().parent in masks)}
    folders = {file: file.relative_to(root).parts[:-1] for file in files if file not in not_photos}
    atlases = atlases_of(list(folders))
    refuse_unread_labels(place, [file for file in folders if file not in atlases], "extract")
    splits = _split_folders(set(folders.values()))
    numbered = []
    for file, names in folders.items():
        classes = (
            name for depth, name in enumerate(names, 1) if name.lower() != "images" and names[:depth] not in splits
        )
        label = next(classes, None)
        if label is None and _NUMBERED.fullmatch(file.stem):
            numbered.append(file.name)
            label = _own_name(root)
        own_masks = (beside[file],) if file in beside else ()
        yield InputPhoto(
            file, label=class_name(label or file.stem, file), mask_files=own_masks, atlas=atlases.get(file)
        )
    if numbered:
        notice(
            f"The class of {a_few(numbered, 3)} is `{_own_name(root)}`, after the folder, since a number names no "
            "class. For several classes, give each a folder of its own."
        )


def _split_folders(folders: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """`train/` is a class if it lies beside other classes, and not beside another split."""
    children = defaultdict(set)
    for names in folders:
        for depth, name in enumerate(names):
            children[names[:depth]].add(name)
    found = set()
    for parent, siblings in children.items():
        splits = splits_among(siblings)
        if len(set(splits.values())) > 1 or [splits.get(name) for name in siblings] == ["train"]:
            found |= {(*parent, name) for name in splits}
    return found


def _own_name(folder: Path) -> str:
    names = reversed(folder.resolve().parts[1:])
    return next((name for name in names if name.lower() != "images" and split_named(name) != "train"), "object")

"""What a folder of photos asks for: which files to cut from, and what is known of the objects in each."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.files import class_name
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.split import held_out_images
from synthdet.extraction.mask_files import mask_files
from synthdet.formats.mask_names import mask_folder, masks_beside_photos
from synthdet.formats.opening import Reading, labelled_images
from synthdet.formats.split_names import split_named
from synthdet.sources.folders import pictures_in

_NUMBERED = re.compile(
    r"(img|image|dsc[fn]?|pxl|p|photo|frame|screenshot|whatsapp image)?[-_ e]*\d+([-_ .(~].*)?", re.I
)


class Photo(NamedTuple):
    file: Path
    annotation: Annotation | None = None
    label: str = ""
    """The class of whatever it shows, if it has no annotation."""
    mask_files: tuple[Path, ...] = ()
    is_held_out: bool = False


def find_photos(place: Path, reading: Reading) -> list[Photo]:
    dataset = labelled_images(place, reading, skip_unreadable=True)
    photos = list(_labelled(dataset) if dataset else _unlabelled(place))
    if all(photo.is_held_out for photo in photos):
        raise SynthdetError(
            f"{place} has objects only in its valid and test splits. Give a folder with training images."
        )
    masks = {photo.file: list(photo.mask_files) for photo in photos if photo.mask_files}
    masks |= mask_files(photo.file for photo in photos)
    unmasked = [each.file.name for each in photos if each.file not in masks and not each.annotation]
    if masks and unmasked:
        notice(f"The model cuts out {counted(len(unmasked), 'photo')} with no mask of the same name: {a_few(unmasked)}")
    return [photo._replace(mask_files=tuple(masks.get(photo.file, ()))) for photo in photos]


def _labelled(dataset: Dataset) -> Iterator[Photo]:
    held_out = held_out_images(dataset)
    for annotation in dataset.annotations():
        if annotation.objects:
            yield Photo(dataset.images / annotation.image, annotation, is_held_out=annotation.image in held_out)


def _unlabelled(place: Path) -> Iterator[Photo]:
    """A photo's class is its first folder below `place`, not counting `images` and splits; or else its own name."""
    files = pictures_in(place, "photos")
    root = place if place.is_dir() else place.parent
    masks = {mask_folder(file) for file in {file.parent: file for file in files}.values()}
    beside = masks_beside_photos(files)
    not_photos = {*beside.values(), *(file for file in files if file.absolute().parent in masks)}
    folders = {file: file.relative_to(root).parts[:-1] for file in files if file not in not_photos}
    splits = {name: split for names in folders.values() for name in names if (split := split_named(name))}
    if "train" not in splits.values():  # then `test` is a class like any other
        splits = {}
    numbered = []
    for file, names in folders.items():
        label = next((name for name in names if name.lower() != "images" and name not in splits), None)
        if label is None and _NUMBERED.fullmatch(file.stem):
            numbered.append(file.name)
            label = _own_name(root)
        is_held_out = any(splits.get(name) in ("valid", "test") for name in names)
        own_masks = (beside[file],) if file in beside else ()
        yield Photo(file, label=class_name(label or file.stem, file), mask_files=own_masks, is_held_out=is_held_out)
    if numbered:
        notice(
            f"The class of {a_few(numbered, 3)} is `{_own_name(root)}`, after the folder, since a number names no "
            "class. For several classes, give each a folder of its own."
        )


def _own_name(folder: Path) -> str:
    names = reversed(folder.resolve().parts[1:])
    return next((name for name in names if name.lower() != "images" and split_named(name) != "train"), "object")

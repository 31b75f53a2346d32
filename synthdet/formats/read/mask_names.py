"""How the picture of a mask is told from a photo."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.decode import read_picture

MASK_FOLDERS = ("masks", "mask")
MASK_ENDING = re.compile(r"[-_.]mask$", re.IGNORECASE)
MOST_MASK_COLOURS = 256


def mask_folder(image: Path) -> Path | None:
    """Where the masks of this image would be: its own folder, with `masks` in place of the last `images`."""
    folder = image.absolute().parent
    for images in (folder, *folder.parents):
        if images.name.lower() == "images":
            masks = [each for each in sorted(images.parent.iterdir()) if each.name.lower() in MASK_FOLDERS]
            return masks[0] / folder.relative_to(images) if masks else None
    return None


def masks_beside_photos(files: Sequence[Path]) -> dict[Path, Path]:
    """Each photo that has its `NAME_mask.png` in the same folder, with that mask."""
    by_stem = {(file.parent, file.stem): file for file in files}
    pairs = {
        by_stem.get((file.parent, MASK_ENDING.sub("", file.stem))): file
        for file in files
        if MASK_ENDING.search(file.stem)
    }
    return {photo: mask for photo, mask in pairs.items() if photo and looks_like_a_mask(mask)}


def first_mask(files: Sequence[Path]) -> Path | None:
    """One of these pictures that is the mask of another."""
    return next(chain(masks_beside_photos(files).values(), _in_mask_folders(files)), None)


def _in_mask_folders(files: Sequence[Path]) -> Iterator[Path]:
    """A mask is told by its folder's name, by a photo to go with it, and by its look."""
    photos = {(file.parent, file.stem) for file in files}
    photo_folders = {file.parent for file in files}
    for file in files:
        if file.parent.name.lower() in MASK_FOLDERS:
            above, stem = file.parent.parent, MASK_ENDING.sub("", file.stem)
            neighbours = [each for each in photo_folders - {file.parent} if above in (each, each.parent)]
            has_photo = any((each, stem) in photos or each.name.lower() == "images" for each in neighbours)
            if has_photo and looks_like_a_mask(file):
                yield file


def looks_like_a_mask(file: Path) -> bool:
    """A name is not enough: `masks/` may hold carnival masks."""
    with suppress(SynthdetError):  # whatever reads it next names the damage
        return read_picture(file).convert("RGB").getcolors(MOST_MASK_COLOURS) is not None
    return False

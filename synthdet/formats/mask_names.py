"""How the picture of a mask is told from a photo."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from synthdet.core.decode import read_picture
from synthdet.core.errors import SynthdetError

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


def looks_like_a_mask(file: Path) -> bool:
    """A name is not enough: `masks/` may hold carnival masks."""
    with suppress(SynthdetError):  # whatever reads it next names the damage
        return read_picture(file).convert("RGB").getcolors(MOST_MASK_COLOURS) is not None
    return False

"""Sprites that a program holds in memory. They are saved as a sprites folder, and then read like any other."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from synthdet.core.errors import UsageError
from synthdet.core.imaging import Pixels
from synthdet.core.system.files import StrPath, class_name
from synthdet.core.system.names import SafeNames
from synthdet.sources.sprites.class_names import CLASS_FOLDERS

Picture = Image.Image | Pixels
"""An array is height x width x 4, uint8, RGBA."""
PicturesByClass = Mapping[str, Picture | Sequence[Picture]]
Sprites = StrPath | PicturesByClass | None
"""A sprites folder, or each class's picture or variants."""

PNG_MODES = "1", "L", "LA", "I;16", "P", "RGB", "RGBA"


def save_sprites(sprites: PicturesByClass, folder: Path) -> None:
    """The class folders are numbered, as a name such as `real` or `masks` would mean something else there."""
    if not sprites:
        raise UsageError('sprites: the dict is empty. Give each class a picture, as in {"cat": image}.')
    classes = {}
    for number, (label, given) in enumerate(sprites.items()):
        if not (isinstance(label, str) and label):
            raise UsageError(f"sprites: {label!r} is no class name. Use text, as in {{'cat': image}}.")
        variants = given if isinstance(given, list | tuple) else [given]
        if not variants:
            raise UsageError(f"sprites: the class `{label}` has no picture. Give it one, or leave it out.")
        classes[str(number)] = class_name(label, "sprites")
        (folder / str(number)).mkdir(parents=True)
        for variant, picture in enumerate(variants):
            file = folder / str(number) / f"{SafeNames().claim(label)}-{variant:04d}.png"
            image = _as_image(picture, label)
            if not image.convert("RGBA").getbbox():
                raise UsageError(f"sprites: picture {variant} of `{label}` is empty, or every pixel is transparent.")
            image.save(file, compress_level=1)
    (folder / CLASS_FOLDERS).parent.mkdir()
    (folder / CLASS_FOLDERS).write_text(json.dumps(classes))


def _as_image(picture: object, label: str) -> Image.Image:
    if isinstance(picture, Image.Image):
        try:
            upright = ImageOps.exif_transpose(picture)
            return upright if upright.mode in PNG_MODES else upright.convert("RGBA")
        except (OSError, ValueError, AssertionError):  # the last is how Pillow meets a closed file
            raise UsageError(f"sprites: a picture of `{label}` is closed or damaged. Open it again.") from None
    is_array = isinstance(picture, np.ndarray)
    array = np.asarray(picture if is_array else ())
    if array.dtype == np.uint8 and array.shape[2:] in ((3,), (4,)) and array.size:
        return Image.fromarray(array)
    given = f"an array of {array.dtype} with the shape {array.shape}" if is_array else f"a {type(picture).__name__}"
    raise UsageError(
        f"sprites: `{label}` is {given}. Give a Pillow image, or a uint8 array of height x width x 4 in RGBA order."
    )

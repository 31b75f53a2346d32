"""The kinds of image that a `Detector` takes, as RGB arrays."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import on_white, read_rgb, upright
from synthdet.core.imaging.video import VIDEO_SUFFIXES
from synthdet.core.system.files import StrPath

AnyImage = Image.Image | Pixels | StrPath
Batch = list[Any] | tuple[AnyImage, ...]  # a list of one kind of image is no list[AnyImage] to a type checker


def as_rgb(image: AnyImage) -> Pixels:
    if isinstance(image, str | os.PathLike):
        if not Path(image).is_file() or Path(image).suffix.lower() in VIDEO_SUFFIXES:
            raise SynthdetError(f"{image} is not a picture's file. Give one; `predict` takes folders and videos.")
        return np.asarray(read_rgb(Path(image)))
    if isinstance(image, np.ndarray):
        _check_array(image)
        if image.shape[2:] == (3,):
            return np.ascontiguousarray(image)
        image = Image.fromarray(image)
    if not isinstance(image, Image.Image):
        raise UsageError(f"An image is a Pillow image, an RGB array or a path, not {type(image).__name__}.")
    if not (image.width and image.height):
        raise UsageError(f"The image is empty: its size is {image.width}x{image.height}.")
    return np.asarray(on_white(upright(image)))


def _check_array(array: Pixels) -> None:
    has_channels = array.ndim == 2 or array.shape[2:] in ((3,), (4,))
    if not (array.dtype == np.uint8 and has_channels and array.size):
        raise UsageError(
            f"An image array is uint8 and height x width x 3, in RGB order. This one is {array.dtype}, "
            f"with the shape {array.shape}."
        )

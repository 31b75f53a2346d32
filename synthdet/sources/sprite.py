"""One cut-out, with its pixels at any scale."""

import math
import secrets
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from synthdet.core.arrays import Pixels
from synthdet.core.decode import read_picture
from synthdet.core.errors import SynthdetError
from synthdet.sources.cache import ArrayCache
from synthdet.sources.cutout import cut_out
from synthdet.sources.shape import Shape, measure_shape, object_mask, resized

CUTOUT_SIDE = 1280  # pixels; --cutout works at about this size
MOST_DECODED_SIDE = 4096
LEVEL_BIAS = 0.36  # in levels: a warp may enlarge by 1.13 or shrink by 1.25, and neither blurs nor aliases
HAIRLINE_CORE = 0.2  # a mask that keeps less than this share when it is eroded by a pixel is mostly hairlines


class Sprite:
    """Its pixels live in the cache, as a pyramid whose levels are half an octave apart."""

    def __init__(self, file: Path | None, read: Callable[[], tuple[Shape, Pixels]], cache: ArrayCache) -> None:
        self.file = file
        """None for a built-in shape."""
        self._read, self._cache, self._key = read, cache, secrets.token_hex(8)
        self.shape, pixels = read()
        cache.write(self._key, pixels)

    def pixels(self) -> Pixels:
        """Premultiplied BGRA."""
        return self._cache.on_disk(self._key, lambda: self._read()[1])

    def at_scale(self, scale: float) -> Pixels:
        """The pyramid level that suits a warp to `scale` pixels a sprite unit."""
        level = self._level(scale)
        # Only shrinking is slower than reading from the disk.
        cached = self._cache.in_memory_and_on_disk if level < 0 else self._cache.in_memory
        return cached(f"{self._key}-{level}", lambda: _prefiltered(self.pixels(), level))

    def derived(self, name: str, make: Callable[[Pixels], Pixels]) -> Pixels:
        """An array that `make` computes from the pixels, once for all workers."""
        return self._cache.in_memory_and_on_disk(f"{self._key}-{name}", lambda: make(self.pixels()))

    def prepare_levels(self, least: float, most: float) -> None:
        """Put on disk the shrunk levels that these scales will need."""
        pixels = self.pixels()
        for level in range(self._level(least), min(self._level(most) + 1, 0)):
            self._cache.write(f"{self._key}-{level}", _prefiltered(pixels, level))

    def _level(self, scale: float) -> int:
        return math.ceil(2 * math.log2(scale / self.shape.resolution) - LEVEL_BIAS)


def read_sprite(file: Path, largest: int, cutout: bool) -> tuple[Shape, Pixels]:
    """As `measure_shape`, for a picture file."""
    # The object may fill only a third of its picture.
    picture = read_picture(file, min(max(3 * largest, CUTOUT_SIDE), MOST_DECODED_SIDE))
    is_opaque = picture.mode == "RGB" or picture.getchannel("A").getextrema() == (255, 255)
    if cutout and is_opaque:
        picture.thumbnail((max(largest, CUTOUT_SIDE),) * 2)
        return measure_shape(cut_out(np.asarray(picture.convert("RGB")), file), largest)
    rgba = np.asarray(picture.convert("RGBA"))
    if not rgba[..., 3].any():
        raise SynthdetError(
            f"{file}: every pixel is transparent. Export it again with its layer showing, or remove it."
        )
    return measure_shape(rgba, largest, is_opaque)


def _prefiltered(pixels: Pixels, level: int) -> Pixels:
    """Resized; and softened if it is mostly hairlines, which a warp would sample unevenly and break into dashes."""
    scaled = resized(pixels, 2 ** (level / 2))
    mask = object_mask(cv2.extractChannel(scaled, 3))
    core = cv2.erode(mask, np.ones((3, 3), np.uint8))
    if cv2.countNonZero(core) < HAIRLINE_CORE * cv2.countNonZero(mask):
        return cv2.GaussianBlur(scaled, (3, 3), 0.6)
    return scaled

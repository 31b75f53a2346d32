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
from synthdet.sources.cutout import cut_out, has_plain_backdrop, leaves_backdrop
from synthdet.sources.flaws import Flaw, is_ragged, opaque_rectangle
from synthdet.sources.matte import object_mask
from synthdet.sources.shape import Cutout, measure_cutout, resized
from synthdet.sources.sheets import sheet_frames

CUTOUT_SIDE = 1280  # pixels; --cutout works at about this size
MOST_DECODED_SIDE = 4096
LEVEL_BIAS = 0.36  # in levels: a warp may enlarge by 1.13 or shrink by 1.25, and neither blurs nor aliases
HAIRLINE_CORE = 0.2  # a mask that keeps less than this share when it is eroded by a pixel is mostly hairlines


class Sprite:
    """Its pixels live in the cache, as a pyramid whose levels are half an octave apart."""

    def __init__(self, file: Path | None, read: Callable[[], Cutout], cache: ArrayCache) -> None:
        self.file = file
        """None for a built-in shape."""
        self._read, self._cache, self._key = read, cache, secrets.token_hex(8)
        self.shape, pixels, mask = read()
        cache.write(self._key, pixels)
        if mask is not None:
            cache.write(f"{self._key}-mask", mask)

    def pixels(self) -> Pixels:
        """Premultiplied BGRA."""
        return self._cache.on_disk(self._key, lambda: self._read().pixels)

    def at_scale(self, scale: float) -> Pixels:
        """The pyramid level that suits a warp to `scale` pixels a sprite unit."""
        if self.has_hard_pixels(scale):
            return self._cache.in_memory(self._key, self.pixels)
        level = self._level(scale)
        # Only shrinking is slower than reading from the disk.
        cached = self._cache.in_memory_and_on_disk if level < 0 else self._cache.in_memory
        return cached(f"{self._key}-{level}", lambda: _prefiltered(self.pixels(), level))

    def mask_at_scale(self, scale: float) -> Pixels:
        """The same for its mask, from 0 to 255. For most sprites that is the alpha channel."""
        if not self.shape.has_own_mask:
            return cv2.extractChannel(self.at_scale(scale), 3)
        level = 0 if self.has_hard_pixels(scale) else self._level(scale)
        return self._cache.in_memory(f"{self._key}-mask-{level}", lambda: resized(self._own_mask(), 2 ** (level / 2)))

    def has_hard_pixels(self, scale: float) -> bool:
        """Whether to sample it by nearest neighbour, as games enlarge pixel art."""
        return self.shape.is_pixel_art and scale > self.shape.resolution

    def derived(self, name: str, make: Callable[[Pixels], Pixels]) -> Pixels:
        """An array that `make` computes from the pixels, once for all workers."""
        return self._cache.in_memory_and_on_disk(f"{self._key}-{name}", lambda: make(self.pixels()))

    def prepare_levels(self, least: float, most: float) -> None:
        """Put on disk the shrunk levels that these scales will need."""
        pixels = self.pixels()
        for level in range(self._level(least), min(self._level(most) + 1, 0)):
            self._cache.write(f"{self._key}-{level}", _prefiltered(pixels, level))

    def _own_mask(self) -> Pixels:
        return self._cache.on_disk(f"{self._key}-mask", lambda: np.asarray(self._read().mask))

    def _level(self, scale: float) -> int:
        return math.ceil(2 * math.log2(scale / self.shape.resolution) - LEVEL_BIAS)


def read_sprite(file: Path, largest: int, cutout: bool) -> Cutout:
    """With `cutout`, a picture that still has its backdrop is lifted off it."""
    # The object may fill only a third of its picture.
    rgba = np.asarray(read_picture(file, min(max(3 * largest, CUTOUT_SIDE), MOST_DECODED_SIDE)).convert("RGBA"))
    if not rgba[..., 3].any():
        raise SynthdetError(
            f"{file}: every pixel is transparent. Export it again with its layer showing, or remove it."
        )
    flaws = set()
    rectangle = opaque_rectangle(rgba)
    # Inside padding, a rectangle may be the object itself: a book, or a card.
    if rectangle is not None and (rectangle.shape == rgba.shape or has_plain_backdrop(rectangle[..., :3])):
        if cutout:
            shrink = min(1, max(largest, CUTOUT_SIDE) / max(rectangle.shape))
            colour = resized(cv2.cvtColor(rectangle, cv2.COLOR_RGBA2RGB), shrink)
            rgba = cut_out(colour, file)
            if leaves_backdrop(colour, rgba[..., 3]):
                flaws.add(Flaw.LEFTOVER_BACKDROP)
        else:
            flaws.add(Flaw.OPAQUE)
    if sheet_frames(rgba):
        flaws.add(Flaw.SHEET)
    elif is_ragged(rgba):
        flaws.add(Flaw.LEFTOVER_BACKDROP)
    return measure_cutout(rgba, largest, frozenset(flaws))


def _prefiltered(pixels: Pixels, level: int) -> Pixels:
    """Resized; and softened if it is mostly hairlines, which a warp would sample unevenly and break into dashes."""
    scaled = resized(pixels, 2 ** (level / 2))
    mask = object_mask(cv2.extractChannel(scaled, 3))
    core = cv2.erode(mask, np.ones((3, 3), np.uint8))
    if cv2.countNonZero(core) < HAIRLINE_CORE * cv2.countNonZero(mask):
        return cv2.GaussianBlur(scaled, (3, 3), 0.6)
    return scaled

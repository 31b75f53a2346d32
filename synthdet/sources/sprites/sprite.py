"""One cut-out, with its pixels at any scale."""

import copy
import math
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import is_scalable, read_picture
from synthdet.cutouts.backdrop import foreground_of, has_plain_backdrop, leaves_backdrop
from synthdet.cutouts.flaws import Flaw, is_ragged, opaque_rectangle
from synthdet.cutouts.masks import resized, without_scraps
from synthdet.cutouts.matte import object_mask
from synthdet.cutouts.matting import with_clean_edge
from synthdet.cutouts.shape import Cutout, measure_cutout
from synthdet.cutouts.sheets import sheet_frames
from synthdet.sources.cache import ArrayCache

CUTOUT_SIDE = 1280  # pixels; --cutout works at about this size
MOST_DECODED_SIDE = 4096
OBJECT_FRACTION = 3  # the object may fill only a third of its picture
LEVEL_BIAS = 0.36  # in levels: a warp may enlarge by 1.13 or shrink by 1.25, and neither blurs nor aliases
HAIRLINE_CORE = 0.2  # a mask that keeps less than this share when it is eroded by a pixel is mostly hairlines


class Sprite:
    """Its pixels live in the cache, as a pyramid whose levels are half an octave apart."""

    _key: str
    _shrink: float

    def __init__(self, file: Path | None, read: Callable[[], Cutout], largest: int, cache: ArrayCache) -> None:
        """It keeps no more pixels than an object `largest` pixels long needs."""
        self.file = file
        """None for a built-in shape."""
        self._read, self._cache, self._full_key = read, cache, secrets.token_hex(8)
        self._full_shape, pixels, mask = read()
        self._set_size(largest)
        self._is_on_disk = True
        self._prepared_levels: set[int] = set()
        cache.write(self._key, resized(pixels, self._shrink))
        if mask is not None:
            cache.write(f"{self._key}-mask", resized(mask, self._shrink))

    def for_size(self, largest: int) -> Self:
        """The same for another recipe. Its pixels are resized only when it is drawn, and take no room on the disk."""
        if largest == self._largest:
            return self
        other = copy.copy(self)
        other._set_size(largest)
        other._is_on_disk = other._key == self._key
        return other

    def pixels(self) -> Pixels:
        """Premultiplied BGRA."""
        return self._sized("", lambda: self._read().pixels)

    def at_scale(self, scale: float) -> Pixels:
        """The pyramid level that suits a warp to `scale` pixels a sprite unit."""
        level = self._level(scale)
        if self.has_hard_pixels(scale) or (level == 0 and self._is_its_own_level):
            return self._cache.in_memory(self._key, self.pixels)
        # Only shrinking is slower than reading from the disk.
        cached = self._shared if level < 0 else self._cache.in_memory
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
        return self._shared(f"{self._key}-{name}", lambda: make(self.pixels()))

    def prepare_levels(self, least: float, most: float) -> None:
        """Put on disk the shrunk levels that these scales will need."""
        levels = set(range(self._level(least), min(self._level(most) + 1, 0))) - self._prepared_levels
        if levels and self._is_on_disk:
            pixels = self.pixels()
            for level in levels:
                self._cache.write(f"{self._key}-{level}", _prefiltered(pixels, level))
            self._is_its_own_level = not _is_mostly_hairlines(pixels)
            self._prepared_levels |= levels

    def _set_size(self, largest: int) -> None:
        self._largest = largest
        self._is_its_own_level = False
        """True once its pixels are known to serve as level 0 unchanged."""
        self.shape, self._shrink = self._full_shape.shrunk(largest), self._full_shape.shrink_for(largest)
        self._key = f"{self._full_key}@{largest}" if self._shrink < 1 else self._full_key

    def _own_mask(self) -> Pixels:
        return self._sized("-mask", lambda: np.asarray(self._read().mask))

    def _sized(self, suffix: str, read_full: Callable[[], Pixels]) -> Pixels:
        """The pixels or the mask, at this sprite's size."""
        cached = self._cache.on_disk if self._is_on_disk else self._cache.in_memory
        full_key = self._full_key + suffix
        return cached(self._key + suffix, lambda: resized(self._cache.on_disk(full_key, read_full), self._shrink))

    def _shared(self, key: str, make: Callable[[], Pixels]) -> Pixels:
        cached = self._cache.in_memory_and_on_disk if self._is_on_disk else self._cache.in_memory
        return cached(key, make)

    def _level(self, scale: float) -> int:
        return math.ceil(2 * math.log2(scale / self.shape.resolution) - LEVEL_BIAS)


def reading_size(file: Path, largest: int, cutout: bool) -> int:
    """What to give `read_sprite` as `largest`. Sizes that would read the file alike get the same number."""
    least = CUTOUT_SIDE // OBJECT_FRACTION
    return largest if largest > least and (cutout or is_scalable(file)) else least


def read_sprite(file: Path, largest: int, cutout: bool) -> Cutout:
    """With `cutout`, a picture that still has its backdrop is lifted off it."""
    side = min(max(OBJECT_FRACTION * largest, CUTOUT_SIDE), MOST_DECODED_SIDE)
    rgba = np.asarray(read_picture(file, side).convert("RGBA"))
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
            rgba = _cut_out(colour, file)
            if leaves_backdrop(colour, rgba[..., 3]):
                flaws.add(Flaw.LEFTOVER_BACKDROP)
        else:
            flaws.add(Flaw.OPAQUE)
    if sheet_frames(rgba):
        flaws.add(Flaw.SHEET)
    elif is_ragged(rgba):
        flaws.add(Flaw.LEFTOVER_BACKDROP)
    return measure_cutout(rgba, frozenset(flaws))


def _cut_out(rgb: Pixels, file: Path) -> Pixels:
    inside = foreground_of(rgb)
    if inside is None:
        raise SynthdetError(
            f"{file}: --cutout needs a plain backdrop all round the object. For other photos, use `synthdet extract`."
        )
    if not inside.any():
        raise SynthdetError(f"{file}: --cutout finds only backdrop. Cut this one out by hand, or remove it.")
    return with_clean_edge(rgb, without_scraps(inside))


def _prefiltered(pixels: Pixels, level: int) -> Pixels:
    """Resized; and softened if it is mostly hairlines, which a warp would sample unevenly and break into dashes."""
    scaled = resized(pixels, 2 ** (level / 2))
    return cv2.GaussianBlur(scaled, (3, 3), 0.6) if _is_mostly_hairlines(scaled) else scaled


def _is_mostly_hairlines(pixels: Pixels) -> bool:
    mask = object_mask(cv2.extractChannel(pixels, 3))
    core = cv2.erode(mask, np.ones((3, 3), np.uint8))
    return cv2.countNonZero(core) < HAIRLINE_CORE * cv2.countNonZero(mask)

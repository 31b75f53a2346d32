"""The window of a photo that an image shows, and where the photo's own objects land in it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.compose.backgrounds.textures import filled
from synthdet.compose.randomness import scale_between
from synthdet.core.annotations import IMAGES_PER_BACKGROUND, Box
from synthdet.core.imaging import Pixels
from synthdet.cutouts.matte import object_mask
from synthdet.recipe import Recipe
from synthdet.sources.photos.photo import BackgroundPhoto

CLOSEST = 0.6  # a window's side over that of the widest window
LEAST_PHOTO_PIXELS = 0.7  # to a pixel of the canvas; a closer window is allowed down to this, past which it would blur
WINDOWS_TRIED = 8  # for one that cuts no labelled object
LEAST_DEALT_SINGLY = 256
MEAN_ROW_STEP = 16  # a border's colour needs only some of the photo's rows


class PhotoObject(NamedTuple):
    """An object of a labelled photo, as it lands on the canvas."""

    label: str
    window: Box[int]
    """It can reach past the frame."""
    mask: Pixels
    has_mask: bool
    """If not, it came with only a bounding box, which its mask fills. What would be left of it if that box's edge were
    cropped or covered is unknown, so neither may happen.
    """


class Crop(NamedTuple):
    photo: BackgroundPhoto
    window: Box[int]
    """In the photo's pixels. It reaches past a labelled photo if no window inside keeps the labels true."""
    size: tuple[int, int]
    is_mirrored: bool = False

    @classmethod
    def sample(cls, rng: Random, photo: BackgroundPhoto, size: tuple[int, int], recipe: Recipe) -> "Crop":
        if recipe.background.whole:
            return cls(photo, Box(0, 0, *photo.size), size)
        is_mirrored = recipe.pose.mirror and rng.random() < 0.5
        if not photo.annotation:
            return cls(photo, _window(rng, photo, size, recipe), size, is_mirrored)
        best, least = None, math.inf
        for _ in range(WINDOWS_TRIED):
            crop = cls(photo, _window(rng, photo, size, recipe), size, is_mirrored)
            truncation = crop._truncation()
            if not truncation:
                return crop
            if truncation < least:
                best, least = crop, truncation
        return best or cls(photo, _window_around(rng, photo, size), size, is_mirrored)

    def draw(self) -> Pixels:
        pixels, whole = self.photo.pixels(), Box(0, 0, *self.photo.size)
        if whole.holds(self.window):
            seen = pixels[self.window.inside(whole)]
        else:
            blue, green, red = map(round, cv2.mean(pixels[::MEAN_ROW_STEP])[:3])
            seen = filled(self.window.width, self.window.height, (blue, green, red))
            seen[whole.inside(self.window)] = pixels
        canvas = cv2.resize(seen, self.size)
        return cv2.flip(canvas, 1, canvas) if self.is_mirrored else canvas

    def objects(self) -> list[PhotoObject]:
        """Those whose box reaches into the frame."""
        found, frame = [], Box(0, 0, *self.size)
        for each in self.photo.annotation.objects if self.photo.annotation else ():
            window = self._on_canvas(each.mask.box if each.mask else each.box)
            if not window.overlaps(frame):
                continue
            if each.mask:
                size = window.width, window.height
                scaled = cv2.resize(self.photo.mask(each.mask), size, interpolation=cv2.INTER_AREA)
                mask = object_mask(cv2.flip(scaled, 1) if self.is_mirrored else scaled)
            else:
                mask = np.ones((window.height, window.width), np.uint8)
            found.append(PhotoObject(each.label, window, mask, each.mask is not None))
        return found

    def _on_canvas(self, box: Box[float]) -> Box[int]:
        """From the pixels of the photo's file to those of the canvas. It stays at least a pixel across."""
        assert self.photo.annotation
        width, height = self.size
        window_left, window_top, window_right, window_bottom = self.window
        to_photo_x = self.photo.size[0] / self.photo.annotation.width
        to_photo_y = self.photo.size[1] / self.photo.annotation.height
        to_canvas_x = width / (window_right - window_left)
        to_canvas_y = height / (window_bottom - window_top)
        left = round((box.left * to_photo_x - window_left) * to_canvas_x)
        right = round((box.right * to_photo_x - window_left) * to_canvas_x)
        top = round((box.top * to_photo_y - window_top) * to_canvas_y)
        bottom = round((box.bottom * to_photo_y - window_top) * to_canvas_y)
        if self.is_mirrored:
            left, right = width - right, width - left
        return Box(left, top, max(right, left + 1), max(bottom, top + 1))

    def _truncation(self) -> float:
        """How much is cut off the objects that it shows. A sliver must be labelled, and makes a poor example."""
        assert self.photo.annotation
        total, frame = 0.0, Box(0, 0, *self.size)
        for each in self.photo.annotation.objects:
            window = self._on_canvas(each.box)
            if frame.holds(window) or not frame.overlaps(window):
                continue
            if not each.mask:
                return math.inf
            total += 1 - window.clipped(frame).area / window.area
        return total


def photos_for(index: int, attempt: int, photos: Sequence[BackgroundPhoto], seed: int) -> Sequence[BackgroundPhoto]:
    """Those that image `index` may show.

    Photos are dealt from shuffled decks. The first images get one each. After those, neighbouring images take their
    own crops of one photo, since decoding it is as slow as encoding an image.
    """
    if attempt or not photos:
        return photos
    count, singly = len(photos), max(len(photos), LEAST_DEALT_SINGLY)
    turn = index if index < singly else singly + index // IMAGES_PER_BACKGROUND - singly // IMAGES_PER_BACKGROUND
    deck, place = divmod(turn, count)
    return [photos[_shuffled(count, seed, deck)[place]]]


@lru_cache(2)
def _shuffled(count: int, seed: int, deck: int) -> list[int]:
    return Random(f"{seed} photos {deck}").sample(range(count), count)


def _window(rng: Random, photo: BackgroundPhoto, size: tuple[int, int], recipe: Recipe) -> Box[int]:
    """With the canvas's proportions, so that nothing is stretched."""
    widest = min(photo.size[0] / size[0], photo.size[1] / size[1])
    closest = CLOSEST * widest
    if not photo.annotation:  # real objects keep near their real size
        closest = min(closest, LEAST_PHOTO_PIXELS)
    # Among objects of a known size in pixels, a photo keeps its own scale, unless it is too small for the canvas.
    scale = min(1, widest) if recipe.sizes_are_pixels else scale_between(rng, closest, widest)
    width, height = (max(1, round(side * scale)) for side in size)
    x, y = rng.randint(0, photo.size[0] - width), rng.randint(0, photo.size[1] - height)
    return Box(x, y, x + width, y + height)


def _window_around(rng: Random, photo: BackgroundPhoto, size: tuple[int, int]) -> Box[int]:
    """The least that holds the whole photo, with the canvas's proportions."""
    scale = max(photo.size[0] / size[0], photo.size[1] / size[1])
    width, height = (max(own, round(side * scale)) for own, side in zip(photo.size, size, strict=True))
    x, y = rng.randint(photo.size[0] - width, 0), rng.randint(photo.size[1] - height, 0)
    return Box(x, y, x + width, y + height)

"""Measuring a cut-out: its bounding box, its hull, and what kind of picture it is.

Shapes are in *sprite units*: the origin is the centre of the object's bounding box, and 1 is that box's long side.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np
from PIL import Image

from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.flaws import Flaw
from synthdet.cutouts.masks import convex_hull, far_scraps
from synthdet.cutouts.matte import matte_of, object_mask

FAINT_FRACTION = 64  # alpha under 1/64 of the peak is an editor's leftover, and is trimmed like padding
ERASED_SHARE, REPORTED_SHARE = 0.05, 0.15  # of the largest part's area, for a scrap far from the object
SCRAP_RIM = 5  # pixels across; a scrap's own soft edge is erased with it

# An outline says little about the class if it is convex, and if the object has a face that is more than one colour.
CONVEX = 0.94  # the object's area over its hull's
SAME_COLOUR, ONE_COLOUR_SHARE = 32, 0.85  # levels; the share of the object that is within them of its median
WIDEST_STROKE = 0.28  # of line art, where strokes meet, over its long side

# Pixel art has hard transparency, a small palette, and no gradual shading.
PIXEL_ART_ALPHAS, PIXEL_ART_COLOURS = 4, 64
PIXEL_ART_STEP = 12  # levels between neighbours that differ, as a median
TINY_AREA = 16 * 16  # pixels; a sprite this small may have any number of colours


@dataclass(frozen=True, eq=False)
class Shape:
    bounds: Box[float]
    """What the stored pixels cover, in sprite units."""
    box: Box[float]
    """The object's bounding box, in sprite units. A glow or a shadow lies outside it."""
    hull: Floats
    """N x 2 points around everything that is drawn, in sprite units."""
    resolution: float
    """Stored pixels to a sprite unit."""
    fill: float
    """The share of `bounds` that is drawn."""
    has_distinctive_outline: bool
    """Whether a person could name its class from its outline alone."""
    is_line_art: bool
    """Whether it is thin strokes of one colour."""
    has_own_mask: bool
    """Whether its alpha is no guide to its mask, as with glass or a glow."""
    is_pixel_art: bool
    """Whether it is, and the recipe enlarges it."""
    flaws: frozenset[Flaw]
    digest: str
    """Equal for equal pictures."""

    @property
    def elongation(self) -> float:
        """Its length over its width, at whatever angle it lies."""
        sides = cv2.minAreaRect(self.hull.astype(np.float32))[1]
        return max(sides) / min(sides)

    def shrink_for(self, largest: int) -> float:
        """The scale that keeps no more pixels than an object `largest` pixels long needs."""
        return min(1.0, largest / self.resolution)

    def shrunk(self, largest: int) -> Self:
        is_enlarged = self.resolution < largest
        resolution = self.resolution * self.shrink_for(largest)
        return replace(self, resolution=resolution, is_pixel_art=self.is_pixel_art and is_enlarged)


class Cutout(NamedTuple):
    shape: Shape
    pixels: Pixels
    """Trimmed, premultiplied BGRA."""
    mask: Pixels | None
    """From 0 to 255 over the same pixels, if it has a mask of its own."""


def measure_cutout(rgba: Pixels, flaws: frozenset[Flaw] = frozenset()) -> Cutout:
    rgba = _trimmed(rgba)
    matte = matte_of(rgba)
    mask = object_mask(cv2.extractChannel(rgba, 3)) if matte.mask is None else matte.mask
    scraps = far_scraps(mask, ERASED_SHARE)
    if scraps is not None:
        erased = cv2.dilate(scraps, np.ones((SCRAP_RIM, SCRAP_RIM), np.uint8)) > mask - scraps
        return measure_cutout(np.where(erased[..., None], np.uint8(0), rgba), flaws | {Flaw.SCRAPS})
    if far_scraps(mask, REPORTED_SHARE) is not None:
        flaws |= {Flaw.LOOSE_PARTS}
    if matte.is_doubtful:
        flaws |= {Flaw.GLASS_OR_SHADOW}

    drawn = _drawn(rgba)
    height, width = mask.shape
    box = Box.around(mask)
    centre, unit = np.array(box.centre), max(box.width, box.height)

    def in_sprite_units(*edges: int) -> Box[float]:
        return Box(*((np.reshape(edges, (2, 2)) - centre) / unit).ravel().tolist())

    pixels = cv2.cvtColor(cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGRA), cv2.COLOR_RGBA2mRGBA)
    is_one_colour = _is_one_colour(rgba, mask)
    shape = Shape(
        bounds=in_sprite_units(0, 0, width, height),
        box=in_sprite_units(*box),
        hull=(_hull(drawn) - centre) / unit,
        resolution=unit,
        fill=cv2.countNonZero(drawn) / (width * height),
        has_distinctive_outline=is_one_colour or not _is_convex(mask),
        is_line_art=is_one_colour and _stroke_width(mask) <= WIDEST_STROKE * unit,
        has_own_mask=matte.mask is not None,
        is_pixel_art=_is_pixel_art(pixels),
        flaws=flaws,
        digest=hashlib.sha256(b"%d %s" % (width, pixels.tobytes())).hexdigest()[:20],
    )
    return Cutout(shape, pixels, None if matte.mask is None else 255 * mask)


def _hull(mask: Pixels) -> Floats:
    """Resampling spreads a pixel by half its width, so the hull takes that in too."""
    centres = convex_hull(mask) + 0.5
    spread = (centres + np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])).reshape(-1, 2)
    hull: Floats = cv2.convexHull(spread.clip(0, mask.shape[::-1]).astype(np.float32))
    return hull.reshape(-1, 2)


def _drawn(rgba: Pixels) -> Pixels:
    alpha = cv2.extractChannel(rgba, 3)
    return np.asarray((alpha > alpha.max() // FAINT_FRACTION).view(np.uint8))


def _trimmed(rgba: Pixels) -> Pixels:
    left, top, right, bottom = Box.around(_drawn(rgba))
    return rgba[top:bottom, left:right]


def _is_convex(mask: Pixels) -> bool:
    hull = cv2.fillConvexPoly(np.zeros_like(mask), convex_hull(mask), (1,))
    return cv2.countNonZero(mask) >= CONVEX * cv2.countNonZero(hull)


def _stroke_width(mask: Pixels) -> float:
    """The diameter of the largest disc that fits in it."""
    return 2 * float(cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3).max())


def _is_one_colour(rgba: Pixels, mask: Pixels) -> bool:
    """Perhaps with a small accent."""
    step = max(1, min(mask.shape) // 32)  # a sample will do
    colours = rgba[::step, ::step, :3][mask[::step, ::step] > 0]
    distances = np.abs(colours - np.median(colours, axis=0)).max(axis=1)
    return bool(np.mean(distances <= SAME_COLOUR) >= ONE_COLOUR_SHARE)


def _is_pixel_art(bgra: Pixels) -> bool:
    if np.count_nonzero(cv2.calcHist([bgra], [3], None, [256], [0, 256])) > PIXEL_ART_ALPHAS:
        return False
    if bgra.size > 4 * TINY_AREA and not Image.fromarray(bgra).getcolors(PIXEL_ART_COLOURS):
        return False
    shown, levels = bgra[..., 3] > 0, bgra.astype(np.int16)
    across = np.abs(levels[:, 1:] - levels[:, :-1]).max(axis=2)[shown[:, 1:] & shown[:, :-1]]
    down = np.abs(levels[1:] - levels[:-1]).max(axis=2)[shown[1:] & shown[:-1]]
    steps = np.concatenate([across, down])
    return not steps.any() or bool(np.median(steps[steps > 0]) >= PIXEL_ART_STEP)

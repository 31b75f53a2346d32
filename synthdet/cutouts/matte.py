"""Which pixels of a cut-out are the object: glass is, and a glow or a soft shadow is not."""

from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.imaging import Pixels
from synthdet.cutouts.masks import resized

# Shares of the sprite's peak alpha.
SOLID = 0.92
TRANSLUCENT_LEVELS = 0.06, 0.1, 0.16, 0.25, 0.4, 0.6

LEAST_TRANSLUCENT_AREA = 0.02  # of the object; less than this is only its anti-aliased edge
WORKING_SIDE = 128  # pixels; at this size, the edge of even a softly drawn object is a step
STEP = 0.7  # at an edge, this share of the change across 7 pixels happens within 3
# The share of a translucent area's outline that is such an edge.
SURELY_GLASS, PERHAPS_GLASS = 0.8, 0.3
LEAST_CORE = 0.15  # of the object; with a smaller solid core it is smoke or a flame, and fades by nature
SHADOW_LEVEL = 48  # a translucent area that is darker than this in every channel may be a hard-edged shadow


class Matte(NamedTuple):
    mask: Pixels | None
    """Ones on the object; None if `object_mask` finds it from the alpha alone."""
    is_doubtful: bool = False
    """Whether a translucent area could be either glass or a shadow."""


def object_mask(alpha: Pixels) -> Pixels:
    """Ones from a quarter of the peak alpha."""
    peak = int(cv2.norm(alpha, cv2.NORM_INF))
    return cv2.threshold(alpha, max(peak - 1, 0) // 4, 1, cv2.THRESH_BINARY)[1]


def matte_of(rgba: Pixels) -> Matte:
    """A translucent area that ends at an edge is glass. One that fades away is a glow or a shadow."""
    alpha = cv2.extractChannel(rgba, 3)
    peak = cv2.norm(alpha, cv2.NORM_INF)
    shown, solid = _from(alpha, TRANSLUCENT_LEVELS[0] * peak), _from(alpha, SOLID * peak)
    translucent = cv2.erode(shown - solid, _square(3))
    if cv2.countNonZero(translucent) <= LEAST_TRANSLUCENT_AREA * cv2.countNonZero(shown):
        return Matte(None)

    scale = min(1, WORKING_SIDE / max(alpha.shape))
    small = resized(alpha, scale)
    edge_shares = {share * peak: _edge_share(small, share * peak, SOLID * peak) for share in TRANSLUCENT_LEVELS}
    level = next((level for level, share in edge_shares.items() if share >= SURELY_GLASS), None)
    is_doubtful = False
    if level is None and max(edge_shares.values()) >= PERHAPS_GLASS:
        level, is_doubtful = max(edge_shares, key=edge_shares.__getitem__), True

    if level is not None:
        mask = _from(alpha, level)
        if not _is_like_a_shadow(rgba, mask, solid):
            return Matte(mask, is_doubtful)
        is_doubtful = True
    if cv2.countNonZero(solid) < LEAST_CORE * cv2.countNonZero(object_mask(alpha)):
        return Matte(None, is_doubtful)
    # Thin parts are never solid, but they stand out from what is round them.
    ridges = _from(cv2.morphologyEx(alpha, cv2.MORPH_TOPHAT, _square(5)), peak / 4)
    return Matte(solid | ridges, is_doubtful)


def _edge_share(alpha: Pixels, level: float, solid: float) -> float:
    """How much of the outline at this level is a step rather than a slope, where it runs clear of the solid parts."""
    inside = _from(alpha, level)
    near_solid = _from(cv2.dilate(alpha, _square(5)), solid)
    outline = (inside > cv2.erode(inside, _square(3))) & (near_solid == 0)
    if np.count_nonzero(outline) < min(alpha.shape) / 8:
        # No outline: what translucency there is lies within solid parts, or runs to the picture's border.
        return float(np.count_nonzero(inside > near_solid) > LEAST_TRANSLUCENT_AREA * cv2.countNonZero(inside))
    near, far = (cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, _square(side))[outline] for side in (3, 7))
    return float(np.mean(near >= STEP * np.maximum(far, TRANSLUCENT_LEVELS[0] * solid)))


def _is_like_a_shadow(rgba: Pixels, mask: Pixels, solid: Pixels) -> bool:
    """Dark, outside the solid part, and smaller than it, as what shows of a drop shadow is."""
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    enclosed = cv2.drawContours(solid.copy(), contours, -1, (1,), cv2.FILLED)
    outer = cv2.subtract(mask, cv2.dilate(enclosed, _square(3)))
    area = cv2.countNonZero(outer)
    is_small = LEAST_TRANSLUCENT_AREA * cv2.countNonZero(enclosed) < area < cv2.countNonZero(enclosed)
    return is_small and max(cv2.mean(rgba, outer)[:3]) < SHADOW_LEVEL


def _from(alpha: Pixels, level: float) -> Pixels:
    """Ones from this level up."""
    return np.asarray((alpha >= max(level, 1)).view(np.uint8))


def _square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)

"""Lifting an object off a plain backdrop, as in a product shot or a sprite sheet."""

import cv2
import numpy as np

from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.masks import border_of, parts_of

LEAST_TOLERANCE, MOST_TOLERANCE = 8, 40  # how far a pixel's colour may be from the backdrop's, in levels
RINGING_REACH, RINGING_SHARE = 13, 0.1  # JPEG leaves ripples this many pixels across, and this strong, at an edge
NO_EDGE = 24  # levels across the cut; with less, the cut runs through backdrop and not along the object
MOST_CUT_WITHOUT_EDGE = 0.25  # of the outline
GLIMPSE_SIDE = 128  # pixels


def foreground_of(colour: Pixels, tolerance: float | None = None) -> Pixels | None:
    """Ones on all but the backdrop, or None if that is not plain.

    Only backdrop that reaches the border goes, so the same colour inside an object stays. Without a `tolerance`, in
    levels, it allows for what a camera and JPEG do beside an edge.
    """
    backdrop, noise = _fit_backdrop(colour)
    if noise > MOST_TOLERANCE:
        return None
    distance = np.abs(colour - backdrop).max(axis=2)
    if tolerance is not None:
        return _unreached(distance <= max(noise, tolerance))
    ringing = RINGING_SHARE * cv2.dilate(distance, np.ones((RINGING_REACH, RINGING_REACH), np.uint8))
    inside = _unreached(distance <= np.maximum(ringing, max(noise, LEAST_TOLERANCE)))
    # The strongest ripples cling to the outline. They are thin and faint, where a wire is only thin.
    is_thick = cv2.morphologyEx(inside, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return np.asarray(inside & (is_thick | (distance > 2 * ringing)), np.uint8)


def _unreached(is_backdrop: Pixels) -> Pixels:
    """Ones on what a flood from the border does not reach."""
    flooded = np.pad(is_backdrop.astype(np.uint8), 1, constant_values=1)
    cv2.floodFill(flooded, None, (0, 0), (2,))
    return np.asarray(flooded[1:-1, 1:-1] != 2, np.uint8)


def has_plain_backdrop(colour: Pixels) -> bool:
    """Whether it is a product shot: something in the middle of a plain backdrop."""
    small = cv2.resize(colour, (GLIMPSE_SIDE, GLIMPSE_SIDE), interpolation=cv2.INTER_NEAREST)
    backdrop, noise = _fit_backdrop(small)
    return noise <= MOST_TOLERANCE and bool(np.abs(small - backdrop).max() > 2 * max(noise, LEAST_TOLERANCE))


def leaves_backdrop(colour: Pixels, alpha: Pixels) -> bool:
    """Whether a cut keeps something else that reaches into the picture, or runs where the picture has no edge."""
    inside = (alpha > 0).view(np.uint8)
    parts, areas = parts_of(inside)
    if set(border_of(parts).tolist()) - {0, areas.argmax()}:
        return True
    outline = inside > cv2.erode(inside, np.ones((3, 3), np.uint8), borderValue=(0,))
    reach = 2 * max(2, max(alpha.shape) // 200) + 1
    edges = cv2.morphologyEx(cv2.medianBlur(colour, 5), cv2.MORPH_GRADIENT, np.ones((reach, reach), np.uint8))
    has_edge = np.pad(edges.max(axis=2)[1:-1, 1:-1] >= NO_EDGE, 1)
    return bool(np.mean(~has_edge[outline]) > MOST_CUT_WITHOUT_EDGE)


def _fit_backdrop(colour: Pixels) -> tuple[Floats, float]:
    """A smooth surface through the border's colours, since studio light falls off, and how far they stray from it."""
    height, width = colour.shape[:2]
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in (height, width)), indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x * y, x * x + y * y])
    border = np.ones((height, width), bool)
    border[2:-2, 2:-2] = False
    seen, seen_terms = colour[border].astype(np.float32), terms[border]
    error = np.abs(seen - np.median(seen, axis=0)).max(axis=1)
    for _ in range(4):  # the object may touch the border: leave it out of the fit
        close = error <= max(3 * np.median(error), LEAST_TOLERANCE)
        surface = np.linalg.lstsq(seen_terms[close], seen[close])[0]
        error = np.abs(seen - seen_terms @ surface).max(axis=1)
    return terms @ surface, 3 * float(np.quantile(error, 0.6))

"""From a photo and a mask to a cut-out whose edge keeps nothing of the old background."""

import math

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.masks import frame_of, painted, resized, without_scraps

LARGEST = 1280  # pixels; a longer sprite is shrunk, since no canvas needs more
LEAST_BAND = 2  # pixels; lenses and JPEG mix the colours this far on each side of an edge
BAND = 0.01  # of the object's length: how far a careful polygon strays from the edge
CONTRAST = 20, 45  # levels; below the first, colour says nothing of where the edge is, and above the second it decides
MISFIT = 0.2, 0.4  # of the contrast; a colour this far from any mix of the two is a third one
COVERED = 0.4  # a pixel stays if this share of it and its neighbours is object


def matted(rgb: Pixels, mask: Mask, tolerance: float = 0) -> Pixels:
    """RGBA, trimmed. Within `tolerance` pixels of the mask's edge, what has the background's colour is removed."""
    length = max(mask.box.width, mask.box.height)
    scale = min(1, LARGEST / length)
    band = max(LEAST_BAND, scale * (tolerance or BAND * length))
    around = mask.box.padded(4 * band / scale).clipped(frame_of(rgb))
    colour, inside = rgb[around.inside(frame_of(rgb))], painted(around, mask)
    if scale < 1:
        colour = resized(colour, scale)
        inside = (resized(inside * 255, scale) > 127).astype(np.uint8)
    return trimmed(with_clean_edge(colour, inside, band))


def trimmed(rgba: Pixels) -> Pixels:
    """Without its padding, and without the colours under its transparent pixels."""
    rgba = np.where(rgba[..., 3:] > 0, rgba, 0)
    box = Box.around(rgba[..., 3])
    return rgba[box.inside(frame_of(rgba))] if box.area else rgba


def with_clean_edge(rgb: Pixels, inside: Pixels, band: float = LEAST_BAND) -> Pixels:
    """RGBA, from ones on the object.

    Each pixel within `band` of the edge is read as a mix of the object just inside it and the background just outside.
    """
    colour = rgb.astype(np.float32)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    spine = (depth > 0) & (depth > cv2.dilate(depth, np.ones((3, 3), np.uint8)) - 0.6)  # so that no thin part breaks
    core = (depth > band) | spine
    outside = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3) > 1
    foreground = _local_mean(colour, core * np.minimum(depth / band, 2) ** 3, band)  # deeper pixels are purer
    background = _local_mean(colour, outside, band)
    distance = _length(colour - background)
    texture = _local_mean(distance[..., None], outside, band)[..., 0]
    contrast = _length(foreground - background) - texture

    coverage = ((distance - texture) / np.maximum(contrast, 1)).clip(0, 1)
    trust = np.interp(contrast, CONTRAST, (0, 1)).astype(np.float32)
    coverage = np.where(spine | (depth > band + 1), 1, 1 - trust * (1 - coverage))
    unmixed = _unmixed(colour, foreground, background, coverage)

    smoothed = cv2.GaussianBlur(coverage * inside, (0, 0), 0.8)
    solid = _peeled(inside, core | (smoothed > COVERED), math.ceil(band))
    # A blur smooths the steps of the outline, and a steep curve then brings it back to about a pixel wide.
    alpha = (2 * cv2.GaussianBlur(solid.astype(np.float32), (0, 0), 0.7) - 0.5).clip(0, 1)
    alpha = np.where(solid, np.maximum(alpha, 0.6), 0)
    return np.asarray(np.dstack([unmixed, 255 * alpha]).round().clip(0, 255), np.uint8)


def _unmixed(colour: Floats, foreground: Floats, background: Floats, coverage: Floats) -> Floats:
    """With the object's colour in place of the background's. A third colour, such as an outline's, is left alone."""
    correction = (1 - coverage[..., None]) * (foreground - background)
    misfit = _length(colour + correction - foreground) / np.maximum(_length(foreground - background), 1)
    return np.asarray(colour + np.interp(misfit, MISFIT, (1, 0))[..., None] * correction)


def _peeled(inside: Pixels, is_object: Pixels, layers: int) -> Pixels:
    """Background goes from the outside in, so that none is taken from behind an outline or a rim."""
    for _ in range(layers):
        inner = cv2.erode(inside, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        inside = np.where(is_object, inside, inner)
    return without_scraps(inside)


def _local_mean(values: Floats, weights: Floats, radius: float) -> Floats:
    """At each pixel, the weighted mean of the values nearby, in which the nearest count for most."""
    weight = weights.astype(np.float32)[..., None]
    sums = cv2.GaussianBlur(np.dstack([values * weight, weight]), (0, 0), 0.7 * radius)
    return np.where(sums[..., -1:] > 1e-6, sums[..., :-1] / np.maximum(sums[..., -1:], 1e-6), values)


def _length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))

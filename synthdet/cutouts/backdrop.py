"""Lifting an object off a plain backdrop, as in a product shot."""

from pathlib import Path

import cv2
import numpy as np

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Floats, Pixels

LEAST_TOLERANCE, MOST_TOLERANCE = 8, 40  # how far a pixel's colour may be from the backdrop's, in levels
SPECK = 0.002  # a part under this share of the largest is dust or noise
NO_EDGE = 24  # levels across the cut; with less, the cut runs through backdrop and not along the object
MOST_CUT_WITHOUT_EDGE = 0.25  # of the outline
GLIMPSE_SIDE = 128  # pixels


def cut_out(colour: Pixels, file: Path) -> Pixels:
    """`colour` with an alpha channel. Only backdrop that reaches the border goes, so the same colour inside stays."""
    backdrop, noise = _fit_backdrop(colour)
    if noise > MOST_TOLERANCE:
        raise SynthdetError(
            f"{file}: --cutout needs a plain backdrop all round the object. For other photos, use `synthdet extract`."
        )
    offset = colour - backdrop
    distance = np.abs(offset).max(axis=2)
    ringing = cv2.dilate(distance, np.ones((13, 13), np.uint8)) / 10  # JPEG leaves ripples beside a strong edge
    alike = (distance <= np.maximum(ringing, max(noise, LEAST_TOLERANCE))).astype(np.uint8)

    flooded = np.pad(alike, 1, constant_values=1)
    cv2.floodFill(flooded, None, (0, 0), (2,))
    _, parts, stats, _ = cv2.connectedComponentsWithStats((flooded[1:-1, 1:-1] != 2).astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    if not len(areas):
        raise SynthdetError(f"{file}: --cutout finds only backdrop. Cut this one out by hand, or remove it.")
    inside = np.append(False, areas >= SPECK * areas.max())[parts].astype(np.uint8)

    # A rim pixel is a mix of the backdrop and the object just behind it: unmix it, or it leaves a halo.
    core = cv2.erode(inside, np.ones((5, 5), np.uint8)).astype(np.float32)
    weight = cv2.blur(core, (9, 9))[..., None]
    behind = cv2.blur(offset * core[..., None], (9, 9)) / np.maximum(weight, 1e-3)
    energy = (behind**2).sum(axis=2)
    rim = (inside > core) & (energy > MOST_TOLERANCE**2)
    alpha = inside.astype(np.float32)
    alpha[rim] = np.sqrt((offset[rim] ** 2).sum(axis=1) / energy[rim]).clip(0, 1)
    unmixed = backdrop + offset / np.maximum(alpha, 0.05)[..., None]
    return np.dstack([unmixed, alpha * 255]).round().clip(0, 255).astype(np.uint8)


def has_plain_backdrop(colour: Pixels) -> bool:
    """Whether it is a product shot: something in the middle of a plain backdrop."""
    small = cv2.resize(colour, (GLIMPSE_SIDE, GLIMPSE_SIDE), interpolation=cv2.INTER_NEAREST)
    backdrop, noise = _fit_backdrop(small)
    return noise <= MOST_TOLERANCE and bool(np.abs(small - backdrop).max() > 2 * max(noise, LEAST_TOLERANCE))


def leaves_backdrop(colour: Pixels, alpha: Pixels) -> bool:
    """Whether a cut keeps something else that reaches into the picture, or runs where the picture has no edge."""
    inside = (alpha > 0).view(np.uint8)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(inside)
    at_border = np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]])
    if set(at_border.tolist()) - {0, 1 + stats[1:, cv2.CC_STAT_AREA].argmax()}:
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

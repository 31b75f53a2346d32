"""Pictures that need no model: sprite sheets, and pictures that are cut out already."""

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.backdrop import foreground_of
from synthdet.cutouts.flaws import OPAQUE
from synthdet.cutouts.masks import border_of, frame_of
from synthdet.cutouts.matting import matted, trimmed
from synthdet.cutouts.sheets import sheet_frames

KEY_TOLERANCE = 24  # levels; about what JPEG does to a flat colour
FLAT = 0.7  # the least share of the border that has the key colour
VIVID = 100  # levels between a key colour's channels; no drawing uses such a key, whereas it may use white or black
PALETTE = 64  # a frame with no more colours than this is pixel art, and its edges stay hard


def ready_sprites(rgba: Pixels) -> list[tuple[Box[int], Pixels]]:
    """Each sprite and where it is in the picture. Nothing if this is a photo."""
    whole, drawn = frame_of(rgba), Box.around(rgba[..., 3])
    # A photo with transparent padding is still a photo, and its alpha fills its bounding box.
    if drawn.area and (rgba[drawn.inside(whole)][1:-1, 1:-1, 3] < OPAQUE).any():
        return [(box, trimmed(rgba[box.inside(whole)])) for box in sheet_frames(rgba) or [drawn]]
    border = border_of(rgba)[:, :3]
    key = np.median(border, axis=0)
    if np.mean(np.abs(border - key).max(axis=1) <= KEY_TOLERANCE / 2) < FLAT:
        return []
    rgb = np.ascontiguousarray(rgba[..., :3])
    inside = _keyed_out(rgb, key) if np.ptp(key) >= VIVID else foreground_of(rgb, KEY_TOLERANCE)
    if inside is None:
        return []
    keyed = np.dstack([rgb, 255 * inside])
    return [(box, _keyed_frame(keyed, box, key)) for box in sheet_frames(keyed)]


def _keyed_out(rgb: Pixels, key: Floats) -> Pixels:
    """Ones on all but a chroma key, which goes wherever it is. JPEG smears such a colour far."""
    return np.asarray(cv2.inRange(rgb, key - 3 * KEY_TOLERANCE, key + 3 * KEY_TOLERANCE) == 0, np.uint8)


def _keyed_frame(keyed: Pixels, box: Box[int], key: Floats) -> Pixels:
    frame = keyed[box.inside(frame_of(keyed))]
    mask = Mask.of(frame[..., 3] // 255, box.left, box.top)
    if mask is None or len(np.unique(np.ascontiguousarray(frame).view(np.uint32))) <= PALETTE:
        return trimmed(frame)
    rgba = matted(keyed[..., :3], mask)
    return _despilled(rgba, key) if np.ptp(key) >= VIVID and rgba[..., 3].any() else rgba


def _despilled(rgba: Pixels, key: Floats) -> Pixels:
    """Near the edge, the key's strong channels may exceed the others by no more than they usually do in the frame."""
    is_strong = key > (key.min() + key.max()) / 2
    colour, drawn = rgba[..., :3].astype(int), rgba[..., 3] > 0
    spill = colour[..., is_strong].min(axis=2) - colour[..., ~is_strong].max(axis=2)
    is_rim = cv2.erode(drawn.astype(np.uint8), np.ones((5, 5), np.uint8), borderValue=(0,)) == 0
    excess = np.where(is_rim, spill - max(np.median(spill[drawn]), 0), 0).clip(0)
    return np.dstack([colour - excess[..., None] * is_strong, rgba[..., 3]]).astype(np.uint8)

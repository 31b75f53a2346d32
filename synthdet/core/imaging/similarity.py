"""Telling copies and near-identical frames apart from different pictures, by their thumbnails."""

import hashlib
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Floats, Pixels
from synthdet.core.imaging.decode import read_rgb

SIDE = 24
QUICK_SIDE, FULL_SIDE = 48, 512  # the least that a JPEG is decoded at
COPY_LEVELS = 3  # resizing or recompressing a picture moves no pixel of its thumbnail further than this
NEAR_IDENTICAL = 0.9  # correlation
BLANK_LEVELS = 2  # a thumbnail with no more contrast than this shows nothing to recognise
READING_THREADS = 4  # each may hold a whole photo in memory
KEPT_THUMBNAILS = 100_000


def thumbnail(pixels: Pixels) -> Pixels:
    """SIDE x SIDE grey levels, from height x width x 3. Compare only those made from the same order of channels."""
    return _shrunk(Image.fromarray(pixels))


def read_thumbnail(file: Path) -> Pixels:
    """It decodes a JPEG so small that the result is good for `descriptors`, but not for `is_copy`."""
    return _shrunk(read_rgb(file, QUICK_SIDE))


def read_thumbnails(files: Sequence[Path]) -> Pixels:
    """A stack, with a blank for each picture that cannot be decoded."""
    with ThreadPoolExecutor(READING_THREADS) as pool:
        thumbnails = pool.map(_thumbnail_or_blank, files)
        return np.array(
            list(tqdm(thumbnails, "Comparing", len(files), unit="image", delay=1, leave=False, disable=None))
        )


def pixel_digest(file: Path) -> str:
    """It stays when only the file's metadata changes. Empty for a blank picture, which cannot be told from another."""
    small = _thumbnail_or_blank(file)
    return hashlib.sha256(small.tobytes()).hexdigest()[:16] if np.ptp(small) > BLANK_LEVELS else ""


def _thumbnail_or_blank(file: Path) -> Pixels:
    try:
        status = file.stat()
        return _kept_thumbnail(file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except (SynthdetError, OSError):  # a JPEG that is cut short can still be copied, and trainers take it
        return np.zeros((SIDE, SIDE), np.uint8)


@lru_cache(KEPT_THUMBNAILS)
def _kept_thumbnail(file: Path, version: tuple[int, ...]) -> Pixels:
    """One command may ask several times: to find copies, and to group frames."""
    return read_thumbnail(file)


def is_copy(one: Pixels, others: Pixels, levels: int = COPY_LEVELS) -> Pixels:
    """For each thumbnail in the stack `others`, whether it is the picture `one`, perhaps resized or recompressed."""
    return np.asarray(np.abs(others.astype(np.int16) - one).max(axis=(-2, -1)) <= levels)


def repeats(one: Pixels, others: Pixels) -> bool:
    """Whether any thumbnail in the stack `others` shows the scene of `one`, as two frames of a clip do."""
    return bool(is_copy(one, others).any() or (descriptors(others) @ descriptors(one) >= NEAR_IDENTICAL).any())


def overlap(one: Pixels, other: Pixels) -> bool:
    """Whether the thumbnail `other` carries on from `one`, to the right or below, and repeats a good part of it."""
    for first, second in ((one, other), (one.T, other.T)):
        for shift in range(SIDE // 4, SIDE * 5 // 6):
            if descriptors(first[:, shift:]) @ descriptors(second[:, :-shift]) >= NEAR_IDENTICAL:
                return True
    return False


def descriptors(thumbnails: Pixels) -> Floats:
    """A vector for each thumbnail. The dot product of two is the correlation of their edges, from -1 to 1.

    Edges ignore exposure, and the broad light and dark that unrelated photos share. A blank picture gives zeros.
    """
    grey = thumbnails.astype(np.float32)
    across = grey[..., 1:-1, 2:] - grey[..., 1:-1, :-2]
    down = grey[..., 2:, 1:-1] - grey[..., :-2, 1:-1]
    edges = np.stack([across, down], axis=-3)
    edges -= edges.mean(axis=(-2, -1), keepdims=True)
    edges = edges.reshape(*grey.shape[:-2], math.prod(edges.shape[-3:]))
    is_blank = np.abs(edges).max(axis=-1, keepdims=True) <= BLANK_LEVELS
    return np.asarray(edges / np.where(is_blank, np.inf, np.linalg.norm(edges, axis=-1, keepdims=True)))


def _shrunk(picture: Image.Image) -> Pixels:
    # Pillow's filter is wider than OpenCV's, so that resizing a picture first changes the result less.
    return np.asarray(picture.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR))

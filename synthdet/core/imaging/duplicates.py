"""Finding the pictures that are copies of others, under any name, resized or recompressed, or as frames of a video."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from synthdet.core.imaging import Floats, Pixels
from synthdet.core.imaging.decode import read_bgr
from synthdet.core.imaging.similarity import COPY_LEVELS, FULL_SIDE, descriptors, is_copy, read_thumbnails, thumbnail
from synthdet.core.imaging.video import frames_of, is_video

SUSPECT = 0.8  # the correlation of two thumbnails from which their pictures are compared closely
SUSPECTS = 3  # for each picture; a recompressed frame can be more like its neighbour than like its original
BLOCK = 1024
KEPT_PICTURES = 16
MOST_DIFFERENCE = 40, 72, 72  # levels of Y, Cr and Cb, in any pixel of a copy; JPEG keeps less of the colours

DETAIL_SIDE, WINDOW = 192, 5  # pixels
FAINT_EDGE = 40  # in Sobel's units; noise and compression make fainter ones
SAME_STRUCTURE = 0.6  # the least local correlation of the edges, anywhere in the picture
BLOWN_OUT, BRIGHT = 250, 150  # levels


def find_copies(pictures: Sequence[Path], others: Sequence[Path]) -> dict[Path, Path]:
    """Each of the `pictures` that is among the `others`, which may be videos too, with its name there.

    A blank picture is a copy of nothing.
    """
    if not (pictures and others):
        return {}
    thumbnails = read_thumbnails(pictures)
    copies = dict(_among_pictures(pictures, thumbnails, [file for file in others if not is_video(file)]))
    for video in filter(is_video, others):
        copies |= dict.fromkeys(_among_frames(pictures, thumbnails, video), video)
    return copies


def _among_pictures(pictures: Sequence[Path], thumbnails: Pixels, others: list[Path]) -> Iterator[tuple[Path, Path]]:
    if not others:
        return
    theirs = descriptors(read_thumbnails(others))
    read = lru_cache(KEPT_PICTURES)(_read)
    for start in range(0, len(pictures), BLOCK):
        correlations = descriptors(thumbnails[start : start + BLOCK]) @ theirs.T
        for row in np.flatnonzero(correlations.max(axis=1) >= SUSPECT):
            own = _read(pictures[start + row])
            for column in np.argsort(-correlations[row])[:SUSPECTS]:
                if correlations[row, column] >= SUSPECT and _is_same_picture(own, read(others[column])):
                    yield pictures[start + row], others[column]
                    break


def _among_frames(pictures: Sequence[Path], thumbnails: Pixels, video: Path) -> Iterator[Path]:
    """Programs convert a video's colours differently, above all in HDR, so only the structure has to agree."""
    vectors, best = descriptors(thumbnails), np.full(len(pictures), SUSPECT)
    likeliest: dict[int, Pixels] = {}
    for bgr in tqdm(frames_of(video), "Comparing", unit="frame", delay=2, leave=False, disable=None):
        correlations = vectors @ descriptors(thumbnail(bgr[..., ::-1]))
        closer = np.flatnonzero(correlations > best)
        if closer.size:
            likeliest |= dict.fromkeys(closer.tolist(), _detail(bgr))
            best = np.maximum(best, correlations)
    for number, frame in likeliest.items():
        if _has_same_structure(frame, _detail(_read(pictures[number]))):
            yield pictures[number]


def _read(file: Path) -> Pixels:
    return read_bgr(file, FULL_SIDE)


def _detail(bgr: Pixels) -> Pixels:
    return _resized(bgr, (DETAIL_SIDE, DETAIL_SIDE))


def _resized(bgr: Pixels, size: tuple[int, int]) -> Pixels:
    return np.asarray(Image.fromarray(bgr).resize(size, Image.Resampling.BILINEAR))


def _is_same_picture(one: Pixels, other: Pixels) -> bool:
    """A small object that has moved under a fixed camera hardly shows in a thumbnail, so the pixels count too.

    They are compared at half the size of the smaller picture, where what resizing and JPEG did to them is slight.
    """
    height, width = (np.minimum(one.shape[:2], other.shape[:2]) + 1) // 2
    one, other = _resized(one, (width, height)), _resized(other, (width, height))
    is_alike = is_copy(thumbnail(one), thumbnail(other), 2 * COPY_LEVELS)
    difference = cv2.absdiff(cv2.cvtColor(one, cv2.COLOR_BGR2YCrCb), cv2.cvtColor(other, cv2.COLOR_BGR2YCrCb))
    return bool(is_alike and (difference.max(axis=(0, 1)) <= MOST_DIFFERENCE).all())


def _has_same_structure(one: Pixels, other: Pixels) -> bool:
    """Whether the edges run alike everywhere, whatever their contrast. None count where `one` has lost a highlight."""
    is_lost = (one.max(axis=2) >= BLOWN_OUT) & (other.max(axis=2) >= BRIGHT)
    counts = 1 - is_lost.astype(np.uint8)

    def agreement(these: Floats, those: Floats) -> Floats:
        return np.asarray(cv2.blur((these * those).sum(axis=0) * counts + FAINT_EDGE**2, (WINDOW, WINDOW)))

    ours, theirs = _gradients(one), _gradients(other)
    correlation = agreement(ours, theirs) / np.sqrt(agreement(ours, ours) * agreement(theirs, theirs))
    return bool(correlation.min() >= SAME_STRUCTURE)


def _gradients(bgr: Pixels) -> Floats:
    across, down = cv2.spatialGradient(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))
    return np.stack([across, down]).astype(np.float32)

"""JPEG encoding that does not pay for empty canvas.

With a restart marker after every tile, a JPEG's tiles are coded independently. So only the tiles that hold something
are encoded, with one blank tile, and the file is put together from those pieces. It decodes to the same pixels as
an ordinary JPEG.
"""

import math
import re
import struct
from collections.abc import Sequence

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.imaging import Pixels

TALL, WIDE = 16, 64  # a tile is four of the 16-pixel blocks that JPEG codes colour in
MOST_TILES = 65_500 // TALL  # stacked, they must make a legal JPEG
MOST_BUSY = 0.7  # of the tiles; with more, encoding the whole image is as fast
_RESTARTS = [bytes([0xFF, 0xD0 + number]) for number in range(8)]


def encode_jpeg(image: Pixels, quality: int, drawn_in: Sequence[Box[int]] | None) -> bytes:
    """Outside the boxes `drawn_in`, if they are given, the image is one colour."""
    height, width = image.shape[:2]
    busy = _busy_tiles(width, height, drawn_in)
    if busy is None:
        return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()

    tiles = image.reshape(height // TALL, TALL, width // WIDE, 3 * WIDE).swapaxes(1, 2)
    wanted = np.append(busy.argmin(), np.flatnonzero(busy))  # a blank one first
    stack = tiles[np.unravel_index(wanted, busy.shape)].reshape(-1, WIDE, 3)
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_RST_INTERVAL, WIDE // TALL]
    coded = cv2.imencode(".jpg", stack, settings)[1].tobytes()

    size_at, scan_at = coded.index(b"\xff\xc0\x00\x11") + 5, coded.index(b"\xff\xda\x00\x0c") + 14
    header = coded[:size_at] + struct.pack(">HH", height, width) + coded[size_at + 4 : scan_at]
    blank, *pieces = re.split(rb"\xff[\xd0-\xd7]", coded[scan_at:-2])
    parts = [blank] * (2 * busy.size - 1)
    parts[1::2] = (_RESTARTS * (busy.size // 8 + 1))[: busy.size - 1]
    for place, piece in zip(wanted[1:].tolist(), pieces, strict=True):
        parts[2 * place] = piece
    return b"".join([header, *parts, coded[-2:]])


def _busy_tiles(width: int, height: int, drawn_in: Sequence[Box[int]] | None) -> Pixels | None:
    """Which tiles hold something, or None if tiles would not fit or not pay."""
    if drawn_in is None or height % TALL or width % WIDE:
        return None
    busy = np.zeros((height // TALL, width // WIDE), bool)
    for left, top, right, bottom in drawn_in:
        busy[top // TALL : math.ceil(bottom / TALL), left // WIDE : math.ceil(right / WIDE)] = True
    return busy if np.count_nonzero(busy) < min(MOST_BUSY * busy.size, MOST_TILES) else None

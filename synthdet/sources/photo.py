"""One background photo, decoded when it is first needed."""

import secrets
from pathlib import Path

import cv2
import numpy as np

from synthdet.core.arrays import Pixels
from synthdet.core.decode import read_rgb
from synthdet.sources.cache import ArrayCache
from synthdet.sources.shape import resized

PHOTO_SIDE = 640  # pixels; photos are kept about this large for cropping, within HEADROOM times the canvas
HEADROOM = 1.25, 2  # any more, and the widest crops would alias
CACHE_QUALITY = 93  # cached raw, 2,000 photos would take 10 GB
JPEG_SIDE_LIMIT = 65_000


class Photo:
    def __init__(self, file: Path, canvas: tuple[int, int], cache: ArrayCache) -> None:
        self.file = file
        self._canvas, self._cache, self._key = canvas, cache, secrets.token_hex(8)

    def pixels(self) -> Pixels:
        """BGR, a little larger than the canvas needs."""
        return self._cache.in_memory(self._key, lambda: np.asarray(cv2.imdecode(self.load(), cv2.IMREAD_COLOR)))

    def load(self) -> Pixels:
        """Read the file into the cache, and return the JPEG that is kept there."""
        return self._cache.on_disk(self._key, self._encoded)

    def _encoded(self) -> Pixels:
        width, height = self._canvas
        headroom = float(np.clip(PHOTO_SIDE / max(width, height), *HEADROOM))
        photo = read_rgb(self.file, max(width, height, PHOTO_SIDE))
        scale = headroom * max(width / photo.width, height / photo.height)
        pixels = cv2.cvtColor(resized(np.asarray(photo), min(scale, 1)), cv2.COLOR_RGB2BGR)
        pixels = pixels[:JPEG_SIDE_LIMIT, :JPEG_SIDE_LIMIT]
        return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, CACHE_QUALITY])[1]

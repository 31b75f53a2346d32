"""One background photo or video frame, with its labels if it has any."""

import secrets
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from synthdet.core.annotations import Annotation, Mask
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import is_baseline_jpeg, picture_size, read_bgr
from synthdet.core.imaging.similarity import pixel_digest
from synthdet.core.imaging.svg import is_svg
from synthdet.core.system.files import digest
from synthdet.cutouts.masks import resized
from synthdet.sources.cache import ArrayCache

PHOTO_SIDE = 640  # pixels; photos are kept about this large for cropping, within HEADROOM times the canvas
HEADROOM = 1.25, 2  # any more, and the widest crops would alias
CACHE_QUALITY = 93  # cached raw, 2,000 photos would take 10 GB
JPEG_SIDE_LIMIT = 65_000


class BackgroundPhoto:
    """It is decoded when it is first needed, and kept a little larger than the canvas if one is given."""

    def __init__(
        self,
        file: Path,
        canvas: tuple[int, int] | None,
        cache: ArrayCache,
        annotation: Annotation | None = None,
        file_key: str | None = None,
    ) -> None:
        """With a `file_key`, it may find in the cache what an earlier run left there."""
        self.file, self.annotation = file, annotation
        self._canvas, self._cache, self._file_key = canvas, cache, file_key
        labelled_size = (annotation.width, annotation.height) if annotation else ()
        key_parts = [file_key or secrets.token_hex(8), *(canvas or ["whole"]), *labelled_size]
        self._key = "-".join(map(str, key_parts))

    def digest(self) -> str:
        """Of its file."""
        if not self._file_key:
            return digest(self.file)
        kept = self._cache.on_disk(self._file_key, lambda: np.frombuffer(digest(self.file).encode(), np.uint8))
        return kept.tobytes().decode()

    @cached_property
    def size(self) -> tuple[int, int]:
        """Of its `pixels`. Planning needs no more than this, so it does not decode them."""
        width, height = self._original_size()
        scale = min(1, JPEG_SIDE_LIMIT / max(width, height))
        if self._canvas:
            headroom = float(np.clip(PHOTO_SIDE / max(self._canvas), *HEADROOM))
            scale = min(scale, headroom * max(self._canvas[0] / width, self._canvas[1] / height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    def pixels(self) -> Pixels:
        """BGR."""
        return self._cache.in_memory(self._key, lambda: np.asarray(cv2.imdecode(self.load(), cv2.IMREAD_COLOR)))

    def load(self) -> Pixels:
        """Read the file into the cache, and return the JPEG that is kept there."""
        return self._cache.on_disk(self._key, self._jpeg)

    def mask(self, mask: Mask) -> Pixels:
        """The mask of an object of its annotation, from 0 to 255, at the scale of `pixels`."""
        scale = self.size[0] / self._original_size()[0]
        return self._cache.in_memory(f"{self._key}-{mask}", lambda: resized(255 * mask.decode(), scale))

    def _original_size(self) -> tuple[int, int]:
        if self.annotation:
            return self.annotation.width, self.annotation.height
        return self._read().shape[1::-1] if is_svg(self.file) else picture_size(self.file)

    def _jpeg(self) -> Pixels:
        if self._needs_no_converting():
            return np.fromfile(self.file, np.uint8)
        return self._encoded(self._read())

    def _needs_no_converting(self) -> bool:
        if is_svg(self.file) or not is_baseline_jpeg(self.file) or picture_size(self.file) != self.size:
            return False
        # OpenCV would not complain of a damaged file. That has no digest, and `_read` then names the cause.
        return bool(pixel_digest(self.file))

    def _read(self) -> Pixels:
        return read_bgr(self.file, self._canvas and max(*self._canvas, PHOTO_SIDE))

    def _encoded(self, pixels: Pixels) -> Pixels:
        shrunk = cv2.resize(pixels, self.size, interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", shrunk, [cv2.IMWRITE_JPEG_QUALITY, CACHE_QUALITY])[1]


class Frame(BackgroundPhoto):
    """A video is read from its start, so a frame goes in the cache as it passes. `read_again` is for a lost cache."""

    def __init__(
        self,
        file: Path,
        canvas: tuple[int, int] | None,
        cache: ArrayCache,
        pixels: Pixels,
        read_again: Callable[[], Pixels],
    ) -> None:
        super().__init__(file, canvas, cache)
        self._frame_size, self._read_again = (pixels.shape[1], pixels.shape[0]), read_again
        cache.write(self._key, self._encoded(pixels))

    def _original_size(self) -> tuple[int, int]:
        return self._frame_size

    def _jpeg(self) -> Pixels:
        return self._encoded(self._read_again())

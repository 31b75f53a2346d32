"""The photos that the user drops on the page, and the sprites that are cut from them."""

import hashlib
import io
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from PIL import Image
from pydantic import BaseModel, Field

from synthdet.core.annotations import Box, Mask
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import on_white
from synthdet.core.system.files import digest
from synthdet.core.system.names import SafeNames
from synthdet.core.system.scratch import ScratchFolder
from synthdet.cutouts.artwork import ready_sprites
from synthdet.cutouts.masks import frame_of
from synthdet.cutouts.matting import matted, trimmed
from synthdet.extraction.cutting import load
from synthdet.extraction.inputs.photos import InputPhoto
from synthdet.extraction.prompts.clicks import MOST_CLICKS, Click, ClickedPhoto
from synthdet.extraction.screening import Reason, worst_rejection
from synthdet.extraction.segmenter import Segmenter
from synthdet.extraction.store.record import CutRecord, photo_key
from synthdet.recipe.values import Share
from synthdet.show.thumbnails import data_url, webp

MAX_UPLOAD_BYTES = 100_000_000
KEPT = 3  # photos in memory; the page sends one again if it is forgotten
SHOWN_SIDE = 1280  # pixels; the page gets the photo and its masks at this size, and sprites are cut at full size


class ForgottenError(SynthdetError):
    """The page must send this photo again."""


class Selection(BaseModel):
    """A box and clicks, as shares of the photo's width and height."""

    box: tuple[Share, Share, Share, Share] | None = None
    clicks: list[tuple[Share, Share, bool]] = Field(default=[], max_length=MOST_CLICKS)

    def in_pixels(self, frame: Box[int]) -> tuple[Box[float] | None, list[Click]]:
        box = Box(*np.multiply(self.box, (frame.width, frame.height) * 2).tolist()) if self.box else None
        clicks = [Click(x * frame.width, y * frame.height, adds) for x, y, adds in self.clicks]
        return box if box and min(box.width, box.height) >= 1 else None, clicks


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    """The file, for a page that has been reloaded and must be able to send it again."""
    key: str
    digest: str
    """With `key`, it goes in extraction's record, so that no score is ever taken on this photo."""
    rgb: Pixels
    clicked: ClickedPhoto
    ready: list[tuple[Box[int], Pixels]]
    """Its sprites, if it is a sprite sheet or is cut out already."""
    shown: bytes


class Cut(NamedTuple):
    upload: Upload
    sprites: list[tuple[Box[int], Pixels]]

    def record(self, box: Box[int], label: str) -> CutRecord:
        return CutRecord(
            photo=self.upload.name,
            photo_digest=self.upload.digest,
            label=label,
            box=box,
            file=f"{SafeNames().claim(Path(self.upload.name).stem)}.png",
            is_labelled=True,
            is_by_hand=True,
            is_kept=True,
        )


class Photos:
    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._uploads: LRUCache[str, Upload] = LRUCache(KEPT)
        self._uploads_lock, self._model_lock = threading.Lock(), threading.Lock()

    def add(self, name: str, data: bytes) -> dict[str, Any]:
        """`name` only names the sprites. A photo has the same id in every run, and is kept only in memory."""
        name = name.replace("\\", "/").rpartition("/")[2] or "photo"
        upload = self._decoded(name, data)
        photo_id = hashlib.sha256(f"{upload.digest}{name}".encode()).hexdigest()[:20]
        with self._uploads_lock:
            self._uploads.setdefault(photo_id, upload)  # another tab may have had it encoded
        return {"id": photo_id, "name": name, "readySprites": len(upload.ready)}

    def file(self, photo_id: str) -> bytes:
        return self._upload(photo_id).data

    def picture(self, photo_id: str) -> bytes:
        return self._upload(photo_id).shown

    def encode(self, photo_id: str) -> None:
        with self._model_lock:
            self._upload(photo_id).clicked.encoded()

    def mask(self, photo_id: str, selection: Selection) -> dict[str, Any]:
        """A PNG that is opaque on the object, and its place as shares of the photo."""
        upload = self._upload(photo_id)
        frame = frame_of(upload.rgb)
        scale = min(1, SHOWN_SIDE / max(frame.width, frame.height))
        with self._model_lock:
            mask = upload.clicked.segment(*selection.in_pixels(frame), scale).mask
        if not mask:
            return {"url": None}
        shown = Box(*(round(edge * scale) for edge in frame))
        rejection = worst_rejection(mask, shown, others=(), confidence=1, visible=1)
        place = np.divide(mask.box, (shown.width, shown.height) * 2).tolist()
        return {"url": _png_url(mask), "box": place, "isCut": bool(rejection and rejection.reason == Reason.CUT)}

    def cut(self, photo_id: str, selection: Selection) -> Cut:
        upload = self._upload(photo_id)
        if upload.ready and not (selection.box or selection.clicks):
            return Cut(upload, upload.ready)
        with self._model_lock:
            found = upload.clicked.segment(*selection.in_pixels(frame_of(upload.rgb)))
        if found.mask:
            rgba = matted(upload.rgb, found.mask, found.tolerance)
            if rgba[..., 3].any():
                return Cut(upload, [(found.mask.box, rgba)])
        raise UsageError("Nothing is selected. Click the object, or drag a box around it.")

    def _decoded(self, name: str, data: bytes) -> Upload:
        with ScratchFolder() as scratch:
            file = scratch / "upload"
            file.write_bytes(data)
            try:
                rgba = load(InputPhoto(file)).rgba
            except SynthdetError as error:
                raise SynthdetError(str(error).replace(str(file), name).replace(", or remove it", "")) from None
            key, file_digest = photo_key([file]), digest(file)
        picture = Image.fromarray(rgba)
        rgb = np.asarray(on_white(picture))
        clicked, ready = ClickedPhoto(rgb, self._segmenter), ready_sprites(rgba) or _inside_margin(rgba)
        return Upload(name, data, key, file_digest, rgb, clicked, ready, webp(picture, SHOWN_SIDE, 90))

    def _upload(self, photo_id: str) -> Upload:
        with self._uploads_lock:
            upload = self._uploads.get(photo_id)
            if upload:
                return upload
        raise ForgottenError("The studio no longer holds this photo. Add it again, and its clicks come back.")


def _inside_margin(rgba: Pixels) -> list[tuple[Box[int], Pixels]]:
    """A rectangle in a transparent margin may be a card or a padded photo. Here the user can see which."""
    return [(Box.around(rgba[..., 3]), trimmed(rgba))] if rgba[..., 3].min() == 0 else []


def _png_url(mask: Mask) -> str:
    png = io.BytesIO()
    Image.fromarray(mask.decode()).save(png, "PNG", transparency=0, compress_level=1)
    return data_url(png.getvalue(), "png")

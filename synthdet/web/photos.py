"""The photos that the user drops on the page, and the sprites that are cut from them."""

import io
import secrets
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from cachetools import LRUCache
from PIL import Image
from pydantic import BaseModel, Field

from synthdet.core.annotations import Box, Mask
from synthdet.core.arrays import Pixels
from synthdet.core.decode import on_white
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import EXTRACT_MARK, class_name, digest, sole_writer
from synthdet.core.names import SafeNames
from synthdet.core.scratch import ScratchFolder
from synthdet.extraction.artwork import ready_sprites
from synthdet.extraction.clicking import MOST_CLICKS, Click, ClickedPhoto
from synthdet.extraction.cutting import load
from synthdet.extraction.masks import frame_of
from synthdet.extraction.matting import matted
from synthdet.extraction.photos import Photo
from synthdet.extraction.record import CutRecord, photo_key
from synthdet.extraction.screening import Reason, worst_fault
from synthdet.extraction.segmenter import Segmenter
from synthdet.extraction.sprite_folder import SpriteFolder
from synthdet.recipe.values import Share
from synthdet.show.thumbnails import data_url, webp

MAX_UPLOAD_BYTES = 100_000_000
KEPT = 3  # photos in memory; each open tab needs only its latest
SHOWN_SIDE = 1280  # pixels; the page gets the photo and its masks at this size, and sprites are cut at full size
LONGEST_CLASS = 200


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
    key: str
    digest: str
    """With `key`, it goes in extraction's record, so that no score is ever taken on this photo."""
    rgb: Pixels
    clicked: ClickedPhoto
    ready: list[tuple[Box[int], Pixels]]
    """Its sprites, if it is a sprite sheet or is cut out already."""
    shown: bytes


class Photos:
    def __init__(self, sprites: Path, segmenter: Segmenter, check: Callable[[str, list[Pixels]], None]) -> None:
        """`check` is given a class and its new sprites before they are saved, and may refuse them."""
        self._sprites, self._segmenter, self._check = sprites, segmenter, check
        self._uploads: LRUCache[str, Upload] = LRUCache(KEPT)
        self._uploads_lock, self._model_lock = threading.Lock(), threading.Lock()

    def add(self, name: str, stream: IO[bytes]) -> dict[str, Any]:
        """`name` only names the sprites. The file is not kept."""
        name = name.replace("\\", "/").rpartition("/")[2] or "photo"
        with ScratchFolder() as scratch:
            file = scratch / "upload"
            with file.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            try:
                rgba = load(Photo(file)).rgba
            except SynthdetError as error:
                raise SynthdetError(str(error).replace(str(file), name).replace(", or remove it", "")) from None
            key, file_digest = photo_key([file]), digest(file)
        picture = Image.fromarray(rgba)
        rgb = np.asarray(on_white(picture))
        clicked, ready = ClickedPhoto(rgb, self._segmenter), ready_sprites(rgba)
        photo_id = secrets.token_hex(8)
        upload = Upload(name, key, file_digest, rgb, clicked, ready, webp(picture, SHOWN_SIDE, 90))
        with self._uploads_lock:
            self._uploads[photo_id] = upload
        return {"id": photo_id, "name": name, "readySprites": len(ready)}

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
        fault = worst_fault(mask, shown, others=(), confidence=1, visible=1)
        place = np.divide(mask.box, (shown.width, shown.height) * 2).tolist()
        return {"url": _png_url(mask), "box": place, "isCut": bool(fault and fault.reason == Reason.CUT)}

    def save(self, photo_id: str, selection: Selection, label: str) -> list[str]:
        """Returns the new files, from the sprites folder. None replaces another."""
        upload, label = self._upload(photo_id), _checked_class(label)
        file = f"{SafeNames().claim(Path(upload.name).stem)}.png"
        record = partial(CutRecord, photo=upload.name, photo_digest=upload.digest, label=label, file=file)
        sprites = [
            (record(box=box, is_labelled=True, is_by_hand=True, is_kept=True), rgba)
            for box, rgba in self._cut(upload, selection)
        ]
        self._check(label, [rgba for _, rgba in sprites])
        with sole_writer(self._sprites / EXTRACT_MARK):
            folder = SpriteFolder(self._sprites)
            numbers = folder.add(upload.key, sprites)
            entries = folder.record.read(upload.key)
        return [entries[number].file for number in numbers]

    def _cut(self, upload: Upload, selection: Selection) -> list[tuple[Box[int], Pixels]]:
        if upload.ready and not (selection.box or selection.clicks):
            return upload.ready
        with self._model_lock:
            found = upload.clicked.segment(*selection.in_pixels(frame_of(upload.rgb)))
        if found.mask and (rgba := matted(upload.rgb, found.mask, found.tolerance))[..., 3].any():
            return [(found.mask.box, rgba)]
        raise UsageError("Nothing is selected. Click the object, or drag a box around it.")

    def _upload(self, photo_id: str) -> Upload:
        with self._uploads_lock:
            if upload := self._uploads.get(photo_id):
                return upload
        raise SynthdetError("The studio no longer holds this photo. Add it again.")


def _checked_class(label: str) -> str:
    if not 0 < len(label.strip()) <= LONGEST_CLASS:
        raise UsageError(f"Name the class, in at most {LONGEST_CLASS} characters.")
    if label.strip().lower() == "real":
        raise UsageError("In a sprites folder, `real` holds the classes and is not one of them. Choose another name.")
    return class_name(label, "The name")


def _png_url(mask: Mask) -> str:
    Image.fromarray(mask.decode()).save(png := io.BytesIO(), "PNG", transparency=0, compress_level=1)
    return data_url(png.getvalue(), "png")

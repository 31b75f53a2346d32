"""Labels drawn on images, and images laid out on a sheet."""

import colorsys
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from synthdet.core.annotations import Box
from synthdet.core.errors import UsageError
from synthdet.core.imaging import Pixels
from synthdet.core.system.files import SIGNATURE

_FONT = cv2.FontFace("sans")
_LAST_LETTER = "\u04ff"  # the font has Latin and Cyrillic
GAP = 6
LEAST_LETTERS = 12  # pixels
HIDDEN_SHARE = 1 / 8  # a caption keeps off any box of which it would cover more
NOTEBOOK_SIDES = 384, 640  # pixels; a notebook shows an image with a long side between these


class Mark(NamedTuple):
    box: Box[float]
    caption: str
    colour: tuple[int, ...]
    """RGB."""
    below: bool = False
    """Put the caption under the box, clear of another on the same object."""
    font: cv2.FontFace = _FONT


def class_colour(number: int) -> tuple[int, ...]:
    """RGB. Steps of the golden angle keep neighbours apart however many classes there are."""
    return tuple(round(255 * level) for level in colorsys.hls_to_rgb(number * 0.618 % 1, 0.66, 0.9))


def css_colour(number: int) -> str:
    return "#{:02x}{:02x}{:02x}".format(*class_colour(number))


def caption_for(label: str, number: int) -> str:
    return label if max(label) <= _LAST_LETTER else f"class {number}"


def marked(bgr: Pixels, marks: Iterable[Mark], side: int | None = None) -> Image.Image:
    """The image with its marks, scaled first to a long side of `side`."""
    scale = side / max(bgr.shape[:2]) if side else 1
    size = [max(1, round(length * scale)) for length in bgr.shape[1::-1]]
    pixels = cv2.cvtColor(cv2.resize(bgr, size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
    stroke, letters = max(1, max(size) // 450), max(size) // 55
    scaled = [(Box(*(round(edge * scale) for edge in mark.box)), mark) for mark in marks]
    for (left, top, right, bottom), mark in scaled:
        cv2.rectangle(pixels, (left - 2, top - 2), (right + 1, bottom + 1), (0, 0, 0), stroke)
        cv2.rectangle(pixels, (left - 1, top - 1), (right, bottom), mark.colour, stroke)
    _add_captions(pixels, scaled, letters)
    return Image.fromarray(pixels)


def notebook_png(bgr: Pixels, marks: Iterable[Mark]) -> bytes:
    side, png = int(np.clip(max(bgr.shape[:2]), *NOTEBOOK_SIDES)), io.BytesIO()
    marked(bgr, marks, side).save(png, "PNG", compress_level=1)
    return png.getvalue()


def contact_sheet(tiles: Sequence[Image.Image], columns: int = 4) -> Image.Image:
    columns = min(columns, len(tiles))
    width, height = max(tile.width for tile in tiles) + GAP, max(tile.height for tile in tiles) + GAP
    sheet = Image.new("RGB", (columns * width + GAP, math.ceil(len(tiles) / columns) * height + GAP), "#202226")
    for number, tile in enumerate(tiles):
        sheet.paste(tile, (GAP + number % columns * width, GAP + number // columns * height))
    return sheet


def save_signed(picture: Image.Image, file: Path) -> None:
    if file.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError(f"--out must end in .jpg or .png, not `{file.name}`.")
    note = PngInfo()
    note.add_text("Comment", SIGNATURE.decode())
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".partial-{file.name}")  # half a file would lack the signature, and pass for the user's
    picture.save(partial, quality=90, subsampling=0, comment=SIGNATURE, pnginfo=note)
    partial.replace(file)


def _add_captions(pixels: Pixels, marks: list[tuple[Box[int], Mark]], letters: int) -> None:
    """Each goes at a side of its box where it hides no small object. If there is none, the box's colour has to do."""
    boxes = np.array([box for box, _ in marks]).reshape(-1, 4)
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    captions = np.zeros_like(boxes)
    for number, (box, mark) in enumerate(marks):
        size = max(LEAST_LETTERS, min(letters, max(box.width, box.height) // 2))
        width, height = cv2.getTextSize((0, 0), mark.caption, (0, 0), mark.font, size, 500)[2] + 5, round(1.2 * size)
        places = _places_beside(box, width, height, mark.below, pixels.shape[1::-1])
        small = boxes[areas * HIDDEN_SHARE < width * height]
        places = [place for place in places if not _overlaps_any(place, small)]
        if places:
            place = min(places, key=lambda place: _overlaps_any(place, captions))
            captions[number] = place
            cv2.rectangle(pixels, (place.left, place.top, width, height), mark.colour, cv2.FILLED)
            origin = place.left + 2, place.top + round(0.92 * size)
            cv2.putText(pixels, mark.caption, origin, (0, 0, 0), mark.font, size, 500)


def _places_beside(box: Box[int], width: int, height: int, below: bool, frame: Sequence[int]) -> list[Box[int]]:
    """The best first, each moved into the frame."""
    over, under = (box.left - 1, box.top - 1 - height), (box.left - 1, box.bottom)
    corners = [under, over] if below else [over, under]
    corners += [(box.right + 1, box.top), (box.left - 1 - width, box.top)]
    inside = ((max(0, min(x, frame[0] - width)), max(0, min(y, frame[1] - height))) for x, y in corners)
    return [Box(x, y, x + width, y + height) for x, y in inside]


def _overlaps_any(place: Box[int], boxes: Pixels) -> bool:
    return bool(((boxes[:, :2] < place[2:]) & (boxes[:, 2:] > place[:2])).all(axis=1).any())

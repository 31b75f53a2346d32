"""Labels drawn on images, and images laid out on a sheet."""

import colorsys
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from synthdet.core.annotations import Box
from synthdet.core.arrays import Pixels
from synthdet.core.errors import UsageError
from synthdet.core.files import SIGNATURE

_FONT = cv2.FontFace("sans")
_LAST_LETTER = "\u04ff"  # the font has Latin and Cyrillic
GAP = 6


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
    stroke, letters = max(1, max(size) // 450), max(12, max(size) // 55)
    scaled = [(Box(*(round(edge * scale) for edge in mark.box)), mark) for mark in marks]
    for (left, top, right, bottom), mark in scaled:
        cv2.rectangle(pixels, (left - 2, top - 2), (right + 1, bottom + 1), (0, 0, 0), stroke)
        cv2.rectangle(pixels, (left - 1, top - 1), (right, bottom), mark.colour, stroke)
    for box, mark in scaled:
        foot = box.bottom + round(1.2 * letters) if mark.below else box.top - 1
        _caption(pixels, mark, box.left - 1, foot, letters)
    return Image.fromarray(pixels)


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


def _caption(pixels: Pixels, mark: Mark, x: int, y: int, size: int) -> None:
    text, colour = mark.caption, mark.colour
    width, height = cv2.getTextSize((0, 0), text, (0, 0), mark.font, size, 500)[2] + 5, round(1.2 * size)
    x, y = max(0, min(x, pixels.shape[1] - width)), max(0, min(y, pixels.shape[0]) - height)
    cv2.rectangle(pixels, (x, y, width, height), colour, cv2.FILLED)
    cv2.putText(pixels, text, (x + 2, y + round(0.92 * size)), (0, 0, 0), mark.font, size, 500)

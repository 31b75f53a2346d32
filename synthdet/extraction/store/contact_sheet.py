"""The contact sheet: the sprites of each class, and then what was set aside."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.decode import read_picture
from synthdet.core.imaging.drawing import contact_sheet, save_signed
from synthdet.extraction.store.record import CutRecord

TILE, CAPTION, SQUARE = 192, 34, 12  # pixels
COLUMNS = 8
MOST_KEPT, MOST_SET_ASIDE = 200, 40
_FONT = cv2.FontFace("sans")


def write_contact_sheet(file: Path, entries: Sequence[CutRecord]) -> None:
    kept = _some([each for each in entries if each.is_kept], MOST_KEPT)
    set_aside = _some([each for each in entries if not each.is_kept], MOST_SET_ASIDE)
    tiles = [_tile(file.parent, entry) for entry in [*kept, *set_aside]]
    save_signed(contact_sheet(tiles or [Image.new("RGB", (TILE, TILE))], COLUMNS), file)


def _some(entries: Sequence[CutRecord], most: int) -> list[CutRecord]:
    """From each class in turn, so that a rare one is shown too."""
    by_class = defaultdict(list)
    for entry in entries:
        by_class[entry.label].append(entry)
    in_turn = [entry for turn in zip_longest(*by_class.values()) for entry in turn if entry]
    return sorted(in_turn[:most], key=lambda entry: entry.file)


def _tile(root: Path, entry: CutRecord) -> Image.Image:
    """On dark and light squares, since a halo shows on one or the other."""
    squares = np.add.outer(np.arange(TILE + CAPTION) // SQUARE, np.arange(TILE) // SQUARE) % 2
    tile = Image.fromarray(np.where(squares, 90, 165).astype(np.uint8)).convert("RGB")
    with suppress(SynthdetError):  # the user has edited it, and `generate` will say what is wrong
        sprite = read_picture(root / entry.file).convert("RGBA")
        scale = (TILE - SQUARE) / max(sprite.size)
        size = max(1, round(scale * sprite.width)), max(1, round(scale * sprite.height))
        sprite = sprite.resize(size, Image.Resampling.NEAREST if scale > 3 else Image.Resampling.BICUBIC)
        tile.paste(sprite, ((TILE - size[0]) // 2, (TILE - size[1]) // 2), sprite)
    pixels = np.array(tile)
    pixels[TILE:] = (32, 34, 38) if entry.is_kept else (150, 30, 30)
    heading = f"{entry.label}: {entry.reason}" if entry.reason else entry.label
    for line, text in enumerate((heading, Path(entry.file).stem[-26:]), 1):
        cv2.putText(pixels, text, (3, TILE + 15 * line - 1), (255, 255, 255), _FONT, 12, 400)
    return Image.fromarray(pixels)

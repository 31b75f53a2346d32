"""Which pictures are sprite sheets, and where their frames are."""

from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pytest
from helpers import extent
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from synthdet.core.system.files import STARTER_SPRITES
from synthdet.cutouts.sheets import sheet_frames

FONTS = Path(matplotlib.get_data_path(), "fonts/ttf")


def slime(number, cell=(32, 32), eyes=True, spark=False):
    """A frame of a slime that squashes, perhaps with a spark that flies loose beside it."""
    frame, (width, height), squash = Image.new("RGBA", cell), cell, number % 4
    pen = ImageDraw.Draw(frame)
    pen.ellipse((7 - squash, 8 + 2 * squash, width - 10 + squash, height - 3), "limegreen")
    if eyes:
        for x in (width // 2 - 5, width // 2 + 1):
            pen.rectangle((x, height - 14, x + 2, height - 10), "black")
    if spark:
        pen.rectangle((width - 4, 1 + squash, width - 3, 2 + squash), "yellow")
    return frame


def laid_out(frames, columns, margin=0, spacing=0):
    """The sheet, and where each frame's pixels are on it."""
    width, height = (side + spacing for side in frames[0].size)
    rows = -(-len(frames) // columns)
    sheet = Image.new("RGBA", (columns * width - spacing + 2 * margin, rows * height - spacing + 2 * margin))
    boxes = []
    for number, frame in enumerate(frames):
        x, y = margin + number % columns * width, margin + number // columns * height
        sheet.paste(frame, (x, y))
        boxes.append(tuple(np.add(extent(np.asarray(frame)[..., 3] > 16), (x, y, x, y))))
    return np.asarray(sheet), boxes


@given(st.integers(2, 8), st.integers(2, 5), st.integers(0, 7), st.sampled_from([(32, 32), (32, 48)]), st.booleans())
def test_a_grid_gives_its_frames_in_reading_order(columns, rows, missing, cell, spark):
    count = max(columns * rows - missing % columns, 4)
    sheet, boxes = laid_out([slime(number, cell, spark=spark) for number in range(count)], columns)
    assert sheet_frames(sheet) == boxes


@pytest.mark.parametrize(
    ("count", "columns", "eyes", "margin", "spacing"),
    [(3, 3, True, 0, 0), (8, 8, True, 0, 0), (6, 1, True, 0, 0), (16, 4, False, 0, 0), (12, 4, True, 25, 2)],
)
def test_strips_silhouettes_and_margins(count, columns, eyes, margin, spacing):
    sheet, boxes = laid_out([slime(number, eyes=eyes) for number in range(count)], columns, margin, spacing)
    assert sheet_frames(sheet) == boxes


@pytest.mark.parametrize("file", sorted(STARTER_SPRITES.glob("*.png")), ids=lambda file: file.stem)
def test_a_sprite_is_no_sheet_but_its_animation_is(file):
    sprite = Image.open(file).convert("RGBA")
    assert sheet_frames(np.asarray(sprite)) == []
    padded = Image.new("RGBA", (64, 64))
    padded.paste(sprite.resize((44, 44)), (10, 10))
    sheet, boxes = laid_out([padded.rotate(8 * number) for number in range(8)], 4)
    assert sheet_frames(sheet) == boxes


@pytest.mark.parametrize("shape", ["ellipse", "rectangle"])
@pytest.mark.parametrize("outline", [None, "black"])
@pytest.mark.parametrize("rows", ["###", "#####", "#,#,#", "##,##", "###,###,###", "# #, # ,# #", "# #,# #,# #"])
@pytest.mark.parametrize("side", [48, 100, 257])
def test_dots_dice_and_grid_icons_are_no_sheets(shape, outline, rows, side):
    rows = rows.split(",")
    icon = Image.new("RGBA", (200 * len(rows[0]), 200 * len(rows)))
    for y, x in np.argwhere(np.array([list(row) for row in rows]) == "#") * 200:
        getattr(ImageDraw.Draw(icon), shape)((x + 30, y + 30, x + 169, y + 169), "orange", outline, 14)
    assert sheet_frames(np.asarray(icon.resize((side, side * icon.height // icon.width)))) == []


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "DejaVuSansMono-Bold.ttf", "DejaVuSerif-Bold.ttf"])
@pytest.mark.parametrize("word", ["START", "GAME OVER", "level", "2048", "BONUS", "GAME\nOVER", "NEW\nHIGH\nSCORE"])
@pytest.mark.parametrize("stroke", [0, 2])
def test_words_are_no_sheets(font, word, stroke):
    picture = Image.new("RGBA", (500, 260))
    face = ImageFont.truetype(FONTS / font, 64)
    ImageDraw.Draw(picture).text((10, 10), word, "gold", face, stroke_width=stroke, stroke_fill="black")
    assert sheet_frames(np.asarray(picture)) == []
    assert sheet_frames(np.asarray(picture.crop(picture.getbbox()))) == []


@pytest.mark.parametrize("gap", [0, 2])
def test_a_qr_code_is_no_sheet(gap):
    modules = cv2.QRCodeEncoder.create().encode("synthdet") == 0
    code = np.zeros((10 * len(modules), 10 * len(modules), 4), np.uint8)
    code[..., 3] = np.kron(modules, np.pad(np.full((10 - gap, 10 - gap), 255), (0, gap)))
    assert sheet_frames(code) == []


def test_a_sprite_in_parts_and_blank_pictures_are_no_sheets():
    parts = Image.new("RGBA", (120, 40))
    for x, name in enumerate(("apple", "key", "fish")):
        parts.paste(Image.open(STARTER_SPRITES / f"{name}.png").resize((36, 36)), (40 * x + 2, 2))
    for rgba in (parts, Image.new("RGBA", (64, 64)), Image.new("RGBA", (1, 1), "red"), Image.new("RGBA", (1, 90))):
        assert sheet_frames(np.asarray(rgba)) == []

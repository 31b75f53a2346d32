"""Each file is drawn at its own size on black, and compared with what was put in it."""

import shutil
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import ON_BLACK, drawn, save
from PIL import Image, ImageCms, ImageDraw

from synthdet import Generator, SynthdetError

QUARTERS = np.array([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [220, 220, 60]]], np.uint8)
CARD = Image.fromarray(QUARTERS.repeat(16, axis=0).repeat(32, axis=1))
SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 4 2">{}</svg>'


def shown(file, side=64, **keys):
    sample = Generator(file, ON_BLACK | {"size": (2 * side,) * 2, "objects": 1, "object_size": 0.5} | keys)[0]
    left, top, right, bottom = sample.annotation.objects[0].box
    return sample.pixels[top:bottom, left:right].astype(int)


def assert_is_card(pixels):
    assert pixels.shape == (32, 64, 3)
    assert np.abs(pixels[8::16, 16::32] - QUARTERS).max() <= 8


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"])
def test_every_format_loads_under_any_extension(tmp_path, kind):
    assert_is_card(shown(save(CARD, tmp_path / "card.JPG", format=kind)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_turns_a_picture_upright(tmp_path, kind):
    exif = Image.Exif()
    exif[274] = 6
    assert_is_card(shown(save(CARD.rotate(90, expand=True), tmp_path / "card.png", format=kind, exif=exif)))


def test_a_heic_photo_loads_upright(tmp_path):
    """The file is CARD as a phone held sideways would save it. It is stored because synthdet has no HEIC encoder."""
    assert_is_card(shown(shutil.copy(Path(__file__).with_name("card-sideways.heic"), tmp_path / "card.JPG")))


def test_cmyk(tmp_path):
    assert_is_card(shown(save(CARD.convert("CMYK"), tmp_path / "card.jpg", quality=95)))


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    assert_is_card(shown(save(np.asarray(CARD)[..., ::-1], tmp_path / "card.png", icc_profile=swapped)))


def test_an_animation_gives_its_first_frame(tmp_path):
    assert_is_card(shown(save(CARD, tmp_path / "card.gif", save_all=True, append_images=[CARD.rotate(180)])))


@pytest.mark.parametrize(
    ("depth", "row", "clear", "grey"), [(16, "12348000", 0x1234, 128), (4, "38", 3, 136), (2, "60", 1, 170)]
)
def test_grey_pngs_keep_their_level_and_their_transparent_colour(tmp_path, depth, row, clear, grey):
    """Two pixels: the transparent colour, then a grey."""
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 2, 1, depth, 0, 0, 0, 0),
        b"tRNS": struct.pack(">H", clear),
        b"IDAT": zlib.compress(b"\0" + bytes.fromhex(row)),
        b"IEND": b"",
    }
    body = [len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4) for name, data in chunks.items()]
    (tmp_path / "grey.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    pixels = shown(tmp_path / "grey.png")
    assert pixels.shape == (64, 64, 3)
    assert (pixels == grey).all()


def test_a_palette_keeps_transparency_and_a_jpeg_is_pasted_whole_with_a_notice(tmp_path, caplog):
    palette = shown(save(drawn("ellipse", (0, 0, 63, 63), "red", (64, 64)).quantize(), tmp_path / "disc.png"))
    assert (palette[0, 0].tolist(), palette[32, 32].tolist(), caplog.text) == ([0, 0, 0], [255, 0, 0], "")
    assert_is_card(shown(save(CARD, tmp_path / "card.jpg")))
    assert "pasted whole: card.jpg" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tiny_svg_is_drawn_sharp(tmp_path, encoding):
    text = SVG.format('<rect width="2" height="2" fill="red"/><rect x="2" width="2" height="2" fill="blue"/>')
    (tmp_path / "flag.svg").write_text(text, encoding=encoding)
    pixels = shown(tmp_path / "flag.svg", 400)
    assert pixels.shape == (200, 400, 3)
    assert (pixels[100, 197].tolist(), pixels[100, 202].tolist()) == ([255, 0, 0], [0, 0, 255])


@pytest.mark.parametrize(
    "tag", ['<image href="{}"/>', '<image xlink:href="{}"/>', '<filter><feImage href="{}"/></filter>']
)
def test_an_svg_loads_nothing_from_outside_itself(tmp_path, tag):
    (tmp_path / "link.svg").write_text(SVG.format(tag.format(save(CARD, tmp_path / "private.png"))))
    with pytest.raises(SynthdetError, match="outside itself"):
        Generator(tmp_path / "link.svg")


@pytest.mark.parametrize("fall_off", [0, 30])
def test_cutout_lifts_the_backdrop_and_keeps_its_colour_inside(tmp_path, fall_off):
    backdrop = (
        250 - np.linspace(0, fall_off, 300)[:, None, None] + np.random.default_rng(0).normal(0, 1.5, (300, 300, 3))
    )
    shot = Image.fromarray(backdrop.clip(0, 255).astype(np.uint8))
    ImageDraw.Draw(shot).ellipse((50, 80, 249, 219), (250, 250, 250), (200, 0, 0), 25)
    pixels = shown(save(shot, tmp_path / "shot.jpg", quality=92), 200, cutout=True)
    assert pixels.shape[:2] == pytest.approx((140, 200), abs=2)
    assert pixels[70, 100].min() > 240
    rim = cv2.ellipse(np.ones(pixels.shape[:2], np.uint8), (100, 70), (90, 60), 0, 0, 360, 0, cv2.FILLED) > 0
    assert np.quantile(pixels[rim][:, 1], 0.99) < 50  # no pale halo


def test_cutout_refuses_a_busy_backdrop(tmp_path):
    busy = save(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8), tmp_path / "busy.png")
    with pytest.raises(SynthdetError, match=r"busy\.png: --cutout needs a plain backdrop"):
        Generator(busy, {"cutout": True})

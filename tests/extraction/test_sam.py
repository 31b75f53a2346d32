"""The real model, on a photo that is drawn here. It is downloaded once, into the Hugging Face cache."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import box, createml, save
from PIL import Image

import synthdet
from synthdet.core.annotations import Box
from synthdet.core.system.files import STARTER_SPRITES
from synthdet.cutouts.masks import frame_of, painted
from synthdet.extraction.prompts.clicks import Click, ClickedPhoto
from synthdet.extraction.sam import Sam
from synthdet.extraction.segmenter import Prompt

OFFLINE = """
import sys

def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "socket.sendto"):
        print("CONNECTION", event, arguments)
        raise OSError("refused")

sys.addaudithook(refuse)
import synthdet
synthdet.extract("photos")
"""


@pytest.fixture(scope="module")
def photo():
    """A mushroom on a grainy table, and its true mask."""
    grain = cv2.resize(np.random.default_rng(0).normal(0, 10, (60, 8)), (320, 240))
    table = Image.fromarray((grain[..., None] + (110, 130, 150)).astype(np.uint8))
    layer = Image.new("RGBA", table.size)
    layer.paste(Image.open(STARTER_SPRITES / "mushroom.png").resize((150, 150)), (100, 40))
    table.paste(layer, (0, 0), layer)
    return np.asarray(table), np.asarray(layer)[..., 3] > 127


@pytest.fixture(scope="module")
def encoded(photo):
    return Sam().encode(photo[0])


def test_one_encoding_answers_boxes_and_clicks(photo, encoded):
    truth = photo[1]
    x, y, width, height = cv2.boundingRect(truth.astype(np.uint8))
    cap, stem = (x + width / 2, y + 0.3 * height), (x + width / 2, y + 0.85 * height)

    def masks(prompt):
        return [each.mask(320, 240) > 0 for each in encoded.propose(prompt)]

    for prompt in (Prompt(Box(x, y, x + width, y + height)), Prompt(inside=(cap, stem))):
        assert max((mask & truth).sum() / (mask | truth).sum() for mask in masks(prompt)) > 0.9
    best = max(encoded.propose(Prompt(inside=(cap,), outside=(stem,))), key=lambda each: each.score).mask(320, 240)
    assert (best[int(cap[1]), int(cap[0])], best[int(stem[1]), int(stem[0])]) == (1, 0)


def test_a_click_removes_a_part_and_another_brings_it_back(photo, encoded):
    rgb, truth = photo
    box = Box.around(truth)
    x, cap_y, stem_y = int(box.centre[0]), int(box.top + 0.3 * box.height), int(box.top + 0.85 * box.height)
    clicked = ClickedPhoto(rgb, SimpleNamespace(encode=lambda _: encoded))
    clicks = [Click(x, stem_y, adds=False), Click(x, stem_y - 4, adds=True)]
    masks = [painted(frame_of(rgb), clicked.segment(box, clicks[:count]).mask) for count in range(3)]
    assert [(mask[cap_y, x], mask[stem_y - 4, x]) for mask in masks] == [(1, 1), (1, 0), (1, 1)]


@pytest.mark.usefixtures("encoded")  # which fills the cache
def test_a_cached_model_cuts_out_a_photo_with_no_connection(photo):
    save(photo[0], Path("photos/mushroom.jpg"), quality=92)
    environment = {key: value for key, value in os.environ.items() if not key.endswith("_OFFLINE")}
    done = subprocess.run([sys.executable, "-c", OFFLINE], env=environment, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    sprite = np.asarray(Image.open("sprites/mushroom/mushroom.png"))
    assert (sprite[..., 3] > 127).sum() == pytest.approx(photo[1].sum(), rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "photos"}, "cannot be loaded"), ({"model": "./a/b/c"}, "not a folder"), ({"device": "9"}, "no `9`")],
)
def test_a_wrong_model_or_device_is_named(options, message):
    createml(Path("photos"), {"a.jpg": [box(50, 50, 40, 40)]})
    with pytest.raises(synthdet.SynthdetError, match=message):
        synthdet.extract("photos", **options)


def blurred(pixels, sigma):
    return cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), sigma)[..., None]


def test_the_hole_of_a_coin_is_transparent():
    rng = np.random.default_rng(0)
    table, boxes = 224 + blurred(rng.normal(0, 25, (600, 800)), 1.5) + np.zeros(3), []
    for number in range(8):
        centre, radius = (110 + number % 4 * 190, 160 + number // 4 * 270), 50 + 4 * number
        coin = cv2.circle(np.zeros((600, 800), np.uint8), centre, radius, 1, -1)
        cv2.circle(coin, centre, round(radius * (0.16 + 0.02 * number)), 0, -1)
        relief = cv2.circle(np.zeros_like(coin), centre, round(0.88 * radius), 1, 2)
        metal = 165 - 50 * blurred(relief, 0.8) + blurred(rng.normal(0, 50, coin.shape), 2)
        table *= 1 - 0.35 * blurred(np.roll(coin, (3, 3), (0, 1)), 2.5)
        table += blurred(coin, 0.7) * (metal - table)
        boxes.append(box(*centre, 2 * radius + 1, 2 * radius + 1, "coin"))
    save(table.clip(0, 255).astype(np.uint8), createml(Path("photos"), {"a.png": boxes}) / "a.png")
    sprites = [Image.open(file) for file in synthdet.extract("photos").sprites["coin"]]
    assert [each.getpixel((each.width // 2, each.height // 2))[3] for each in sprites] == [0] * 8


def test_a_white_mouse_on_white_is_not_cut_down_to_its_dark_side():
    mouse, top = (
        cv2.ellipse(np.zeros((480, 640), np.uint8), centre, axes, -15, 0, 360, 1, -1)
        for centre, axes in (((320, 240), (190, 110)), ((312, 180), (205, 112)))
    )
    body = np.where(blurred(mouse > top, 1) > 0.5, 45, 226 + 22 * blurred(mouse, 28))
    backdrop = 250 * (1 - 0.12 * blurred(np.roll(mouse, 12, 0), 9))
    save((backdrop + blurred(mouse, 1) * (body - backdrop) + np.zeros(3)).astype(np.uint8), Path("photos/mouse.png"))
    (file,) = synthdet.extract("photos").sprites["mouse"]
    assert (np.asarray(Image.open(file))[..., 3] > 127).sum() == pytest.approx(mouse.sum(), rel=0.15)

"""Characters and lines, against their pixels."""

import re
from itertools import chain, pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import drawn, extent, full_mask, save, tree
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageDraw

from synthdet import Generator, generate, load_recipe

PATTERN = "[A-Z]{2}-[0-9]{3,5}"
RED_INK = {"text": {"ink": "#ff0000"}, "background": {"colour": "#000000"}}
INDICES = st.integers(0, 10**6)


def lines_of(annotation):
    """Each carrier with the characters that follow it."""
    starts = [number for number, each in enumerate(annotation.objects) if each.text]
    return [(annotation.objects[a], annotation.objects[a + 1 : b]) for a, b in pairwise([*starts, None])]


@given(INDICES, st.integers(0, 60), st.booleans(), st.booleans())
def test_boxes_equal_the_ink_under_perspective(fonts, index, perspective, close, has_template):
    """On a black template, red is ink and nothing else; so each box is checked against the ink nearest to it."""
    save(drawn("rectangle", (0, 0, 299, 79), (0, 0, 0), (300, 80)), Path("blank.png"))
    keys = RED_INK | {"size": "400x200", "rotation": 25, "fonts": fonts}
    settings = {"pose.perspective": perspective}
    settings |= {"layout.close": 1} if close else {"objects": "1:2", "object_size": "0.9:1.6"}
    settings |= {"templates": "blank.png"} if has_template else {"text.panels": 0}
    recipe = load_recipe(keys, pattern="[A-HK-Z0-9]{4,7}", settings=settings)
    sample = Generator(recipe=recipe)[index]
    letters = [each for each in sample.annotation.objects if not each.text]
    assert letters
    distances = [
        cv2.distanceTransform((~full_mask(each, sample.annotation)).view(np.uint8), cv2.DIST_L2, 3) for each in letters
    ]
    ink = sample.pixels[..., 0] >= 64
    for number, each in enumerate(letters):
        assert np.abs(np.subtract(extent(ink & (np.argmin(distances, axis=0) == number)), each.box)).max() <= 1


@pytest.mark.parametrize("close", [0, 1])
def test_the_transcript_is_the_labels_from_left_to_right(fonts, sprites, close):
    keys = {"size": "384x128", "layout.close": close}
    if not close:  # crowded, so that lines and distractors would overlap if they could
        keys |= {"object_size": "1:2", "layout.overlap": True, "distractors": sprites}
    samples = Generator(config="plates", fonts=fonts, pattern=PATTERN, settings=keys).samples(range(40))
    lines = [lines_of(sample.annotation) for sample in samples]
    assert sum(map(bool, lines)) >= 38
    for carrier, letters in chain(*lines):
        assert carrier.label == "plate"
        assert re.fullmatch(PATTERN.replace("-[", "["), carrier.text)
        assert carrier.text == "".join(each.label for each in sorted(letters, key=lambda each: each.box.centre[0]))
        assert all(each.box.clipped(carrier.box) == each.box and each.visible == 1 for each in letters)


def test_each_character_shows_the_glyph_of_its_label(fonts):
    """L is ink on the left and below, T above and in the middle, and a small o is lower than both."""
    keys = RED_INK | {"chars": "LTo", "fonts": fonts, "size": "400x100", "layout": {"close": 1}}
    generator = Generator(recipe=load_recipe(keys, pattern="LTo|ToL|oLT", settings={"text.panels": 0}))
    for sample in generator.samples(range(10)):
        found = {each.label: each for each in sample.annotation.objects}
        rows = {label: found[label].mask.decode().sum(axis=1) for label in "LT"}
        assert rows["L"][-2] > rows["L"][len(rows["L"]) // 2] and rows["T"][1] > rows["T"][len(rows["T"]) // 2]
        assert found["o"].box.top > found["L"].box.top
        assert abs(found["o"].box.bottom - found["L"].box.bottom) <= 3


@pytest.mark.parametrize("preset", ["plain", "glyphs", "photo", "screen"])
def test_single_characters_are_legible_and_have_no_carrier_class(fonts, preset):
    generator = Generator(
        recipe=load_recipe(preset, chars="aA0", fonts=fonts, size="256x256", objects="1:3", object_size="0.2:0.3")
    )
    assert generator.classes == ("0", "A", "a")
    for sample in generator.samples(range(9)):
        assert sample.annotation.objects
        for each in sample.annotation.objects:
            mask, box = each.mask.decode() > 0, each.box
            crop = sample.pixels[box.top : box.bottom, box.left : box.right].astype(float)
            assert np.linalg.norm(crop[mask].mean(axis=0) - crop[~mask].mean(axis=0)) > 10
            assert each.text is None


def test_a_line_is_never_too_small_to_read(fonts):
    generator = Generator(recipe={"pattern": "[A-H]{9}", "fonts": fonts, "size": "200x100", "object_size": 0.1})
    assert min(each.box.height for sample in generator.samples(range(5)) for each in sample.annotation.objects) >= 7


def test_ink_colour_and_weight_vary(fonts):
    generator = Generator(
        recipe={"chars": "H", "fonts": fonts[:1], "size": "200x200", "objects": 1, "object_size": 0.5}
    )
    samples = list(generator.samples(range(20)))
    inks = {
        tuple(np.median(each.pixels[full_mask(each.annotation.objects[0], each.annotation)], axis=0))
        for each in samples
    }
    fills = [each.annotation.objects[0].mask.decode().mean() for each in samples]
    assert len(inks) > 10
    assert max(fills) > 1.2 * min(fills)


def test_writing_keeps_off_a_templates_band(fonts):
    template = drawn("rectangle", (0, 0, 399, 99), (250, 250, 250), (400, 100))
    ImageDraw.Draw(template).rectangle((0, 0, 99, 99), (0, 0, 200))
    keys = {"templates": save(template, Path("t/blank.png")).parent, "fonts": fonts, "pattern": PATTERN, "objects": 1}
    for sample in Generator(recipe=keys | {"object_size": 0.6}).samples(range(5)):
        ((carrier, letters),) = lines_of(sample.annotation)
        assert carrier.box.width / carrier.box.height == pytest.approx(4, abs=0.1)
        assert letters[0].box.left >= carrier.box.left + carrier.box.width / 4


def test_every_character_of_a_pattern_leads_an_image(fonts):
    made = generate(config="plates", pattern="[A-F][0-9]{2}", fonts=fonts, per_class=1)
    generator = Generator(recipe=made.recipe)
    assert made.images == 16
    assert all(name in generator[index].annotation.objects[0].text for index, name in enumerate("0123456789ABCDEF"))


def test_lines_are_the_same_on_any_worker_and_from_the_saved_recipe(fonts):
    generate(out="one", config="plates", pattern=r"\w\d?[a-c]+", fonts=fonts, count=70, workers=1)
    generate(out="two", config="one/recipe.yaml", workers=2)
    assert tree("one") == tree("two")

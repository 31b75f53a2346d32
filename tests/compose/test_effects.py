"""One contract for every effect."""

import colorsys
import pickle

import cv2
import numpy as np
import pytest
from helpers import COLOURS, ON_BLACK, drawn, extent, full_mask, save
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from synthdet import Generator, Recipe, load_recipe

APPEARANCE, CAMERA = (
    [f"{group}.{name}" for name in Recipe().model_dump()[group]] for group in ("appearance", "camera")
)
CHANGING_ALPHA = {"appearance.shadow", "appearance.glow", "appearance.translucency"}
SCENE = {"size": "240x200", "object_size": "0.2:0.4", "rotation": 30, "background": {"kind": "texture"}}


@pytest.mark.parametrize("effect", APPEARANCE + CAMERA)
def test_an_effect_changes_pixels_repeatably_and_moves_nothing(effect):
    without, affected = Generator(recipe=SCENE), Generator(recipe=load_recipe(SCENE, settings={effect: 1}))
    for index in range(4):
        assert affected[index].annotation == without[index].annotation
        assert not np.array_equal(affected[index].pixels, without[index].pixels)
        assert np.array_equal(affected[index].pixels, affected[index].pixels)


@pytest.mark.parametrize("effect", ["appearance.markings", "camera.defocus"])
@pytest.mark.parametrize("size", ["800x800", "1600x1600"])
def test_the_short_cuts_for_large_images_move_nothing(effect, size):
    keys = ON_BLACK | {"size": size, "objects": 1, "object_size": 0.3}
    without, affected = (Generator(recipe=load_recipe(keys, settings={effect: chance}))[0] for chance in (0, 1))
    assert affected.annotation == without.annotation
    assert not np.array_equal(affected.pixels, without.pixels)
    before, after = (cv2.moments(each.pixels.max(axis=2)) for each in (without, affected))
    for axis in ("m10", "m01"):
        assert after[axis] / after["m00"] == pytest.approx(before[axis] / before["m00"], abs=1)


@given(st.integers(0, 10**6), st.sampled_from(["16x16", "40x300", "90x90"]), st.sampled_from([0.01, 0.1, 1.5]))
def test_every_effect_copes_with_any_size(sprites, every_effect, index, size, object_size):
    strongest = {f"{effect}.strength": 2 for effect in APPEARANCE + CAMERA}
    sample = Generator(sprites, load_recipe(every_effect, size=size, object_size=object_size, settings=strongest))[
        index
    ]
    assert sample.pixels.shape == (sample.annotation.height, sample.annotation.width, 3)
    assert all(each.box == extent(full_mask(each, sample.annotation)) for each in sample.annotation.objects)


@given(st.integers(0, 10**6))
def test_masks_match_the_pixels_under_every_appearance_effect(sprites, index):
    """The same object on black and on white differs by exactly what shows through it."""
    effects = dict.fromkeys(set(APPEARANCE) - CHANGING_ALPHA, 1)
    keys = SCENE | {"objects": 1, "pose": {"perspective": 40}, "layout": {"crop": True}}

    def planned_on(colour):
        generator = Generator(sprites, load_recipe(keys | {"background": {"colour": colour}}, settings=effects))
        return generator[index]

    dark, light = planned_on("#000000"), planned_on("#ffffff")
    assume((dark.pixels == light.pixels).all(axis=2).any())  # one too faint on black or white is lit anew
    alpha = 255 - (light.pixels.astype(int) - dark.pixels).mean(axis=2)
    mask = full_mask(light.annotation.objects[0], light.annotation)
    assert alpha[mask].min() >= 61
    assert alpha[~mask].max() <= 66


@given(st.integers(0, 10**6))
def test_labels_lie_on_their_objects_with_every_effect_on(sprites, every_effect, index):
    keys = {"size": "320x320", "object_size": "0.25:0.4", "background": "off", "background.colour": "#808080"}
    keys["appearance.translucency"] = 0  # in deep shade, the grey that shows through outweighs the colour
    sample = Generator(sprites, load_recipe(every_effect, settings=keys))[index]
    for each in sample.annotation.objects:
        colour = np.median(sample.pixels[full_mask(each, sample.annotation)], axis=0)
        assert list(COLOURS)[colour.argmax()] == each.label or colour.max() < 10  # deep shade has no colour


def test_light_never_turns_one_colour_into_another(tmp_path):
    for name, hue in {"red": 0, "orange": 30, "yellow": 60, "green": 120, "blue": 220}.items():
        colour = tuple(round(255 * level) for level in colorsys.hsv_to_rgb(hue / 360, 0.85, 0.95))
        sprite = save(drawn("ellipse", (0, 0, 99, 99), colour), tmp_path / f"{name}.png")
        effects = dict.fromkeys(set(APPEARANCE) - {"appearance.glow"}, 1)
        generator = Generator(sprite, load_recipe(ON_BLACK | {"size": "96x96"}, settings=effects))
        for sample in (generator[index] for index in range(20)):
            for each in sample.annotation.objects:
                seen = colorsys.rgb_to_hsv(*sample.pixels[full_mask(each, sample.annotation)].mean(axis=0))[0]
                assert abs((360 * seen - hue + 180) % 360 - 180) < 15


@pytest.mark.parametrize(
    ("effects", "chance", "changed"),
    [(["haze"], 0.5, 0.5), (["haze"], 0.9, 0.9), (["haze", "tint", "glare"], 0.5, 2 / 3)],
)
def test_an_effect_keeps_its_chance_and_a_third_of_objects_get_none(effects, chance, changed):
    keys = ON_BLACK | {"size": "32x32", "objects": 1, "object_size": 0.8}
    without, affected = (Generator(recipe=keys | {"appearance": dict.fromkeys(effects, each)}) for each in (0, chance))
    differs = [not np.array_equal(without[index].pixels, affected[index].pixels) for index in range(600)]
    assert np.mean(differs) == pytest.approx(changed, abs=0.05)


def test_a_glow_lies_outside_the_mask(sprites):
    keys = {"size": "200x200", "objects": 1, "object_size": 0.5, "format": "png", "background": {"colour": "#808080"}}
    for index in range(6):
        plain, glowing = (Generator(sprites, keys | {"appearance": {"glow": chance}})[index] for chance in (0, 1))
        mask = full_mask(glowing.annotation.objects[0], glowing.annotation)
        changed, core = (plain.pixels != glowing.pixels).any(axis=2), cv2.erode(mask.view(np.uint8), np.ones((5, 5)))
        assert (changed[~mask].sum() > 200, changed[core > 0].any()) == (True, False)


def test_a_translucent_object_shows_what_is_behind_and_stays_plain_to_see(sprites):
    keys = ON_BLACK | {"size": "64x64", "objects": 1, "object_size": 0.8, "appearance": {"translucency": 1}}
    peaks = [sample.pixels.max() for sample in Generator(sprites, keys).samples(range(30))]
    assert 127 < min(peaks) < max(peaks) < 240


def test_a_shadow_darkens_outside_the_mask(sprites):
    keys = {"size": "200x200", "objects": 1, "object_size": 0.5, "background": {"colour": "#ffffff"}}
    plain, shaded = (Generator(sprites, keys | {"appearance": {"shadow": chance}})[0] for chance in (0, 1))
    outside = ~full_mask(shaded.annotation.objects[0], shaded.annotation)
    assert shaded.pixels[outside].sum() < plain.pixels[outside].sum()


@pytest.mark.parametrize("preset", ["plain", "photo", "screen"])
def test_any_preset_uses_photos_and_never_stretches_them(sprites, tmp_path, preset):
    photo = np.zeros((300, 900, 3), np.uint8)
    for x, y in np.ndindex(15, 5):
        cv2.circle(photo, (30 + 60 * x, 30 + 60 * y), 15, (255, 0, 255), cv2.FILLED)
    save(Image.fromarray(photo), tmp_path / "photos/dots.png")
    bare = {"objects": 1, "object_size": 0.02, "camera": "off", "background.shapes": 0, "background.text": 0}
    generator = Generator(sprites, load_recipe(preset, size="200x400", backgrounds="photos", settings=bare))
    ratios = []
    for index in range(12):
        dots = cv2.inRange(generator[index].pixels, (200, 0, 200), (255, 60, 255))
        ratios += [
            width / height for _, _, width, height, area in cv2.connectedComponentsWithStats(dots)[2][1:] if area > 900
        ]
    assert len(ratios) > 10
    assert np.median(ratios) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("kind", "bare"), [("colour", 1), ("interface", 1), ("texture", 0.5)])
def test_only_the_texture_kind_blends_photos(sprites, tmp_path, kind, bare):
    save(Image.new("RGB", (64, 64), (255, 0, 255)), tmp_path / "photos/magenta.png")
    keys = {"size": "64x64", "objects": 1, "backgrounds": "photos", "background": {"kind": kind}}
    samples = Generator(sprites, keys).samples(range(100))
    is_bare = [cv2.inRange(each.pixels, (250, 0, 250), (255, 5, 255)).any() for each in samples]
    assert np.mean(is_bare) == pytest.approx(bare, abs=0.12)


def test_a_fine_pattern_in_a_photo_leaves_no_moire_on_a_small_canvas(sprites, tmp_path):
    save(Image.fromarray(np.tile(np.uint8([0, 255, 0]), (600, 200))), tmp_path / "photos/stripes.png")
    generator = Generator(sprites, load_recipe(size="64x64", backgrounds="photos", settings={"empty": 0.9}))
    assert max(each.pixels.std() for each in generator.samples(range(9)) if not each.annotation.objects) < 20


def test_a_pickled_generator_outlives_its_original():
    original = Generator(recipe=load_recipe("photo", size="128x128"))
    expected, copy = original[3], pickle.loads(pickle.dumps(original))
    del original
    assert np.array_equal(copy[3].pixels, expected.pixels)

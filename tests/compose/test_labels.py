"""Labels against pixels. On black, a pure colour's channel is the alpha that was drawn."""

from itertools import combinations

import cv2
import numpy as np
import pytest
from helpers import COLOURS, ON_BLACK, drawn, extent, full_mask, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from synthdet import Generator, load_recipe

LAYOUTS = ["scatter", "cluster", "grid", "row"]
poses = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 2**32),
        "size": st.tuples(st.integers(90, 220), st.integers(90, 220)),
        "rotation": st.sampled_from([0, 15, 180]),
        "pose": st.fixed_dictionaries(
            {"perspective": st.sampled_from([0, 50]), "stretch": st.sampled_from([0, 0.5]), "mirror": st.booleans()}
        ),
    }
)


def only(layout):
    return {name: int(name == layout) for name in LAYOUTS}


def one_object(folder, picture, **keys):
    save(picture, folder / "sprites/thing.png")
    return Generator(folder / "sprites", ON_BLACK | {"size": "200x200", "objects": 1} | keys)


@given(poses, st.sampled_from(LAYOUTS), st.integers(0, 10**7))
def test_boxes_and_masks_equal_the_pixels_and_never_overlap(sprites, keys, layout, index):
    sample = Generator(sprites, ON_BLACK | keys | {"object_size": "0.15:0.5", "layout": only(layout)})[index]
    unexplained = sample.pixels.copy()
    for each in sample.annotation.objects:
        left, top, right, bottom = each.box
        alpha = sample.pixels[top:bottom, left:right, list(COLOURS).index(each.label)]
        assert np.array_equal(alpha >= alpha.max() / 4, each.mask.decode())
        assert extent(each.mask.decode()) == (0, 0, right - left, bottom - top)
        assert each.visible == 1
        unexplained[top:bottom, left:right] = 0
    assert unexplained.max() < 64
    for one, other in combinations([each.box for each in sample.annotation.objects], 2):
        assert min(one.right, other.right) <= max(one.left, other.left) or min(one.bottom, other.bottom) <= max(
            one.top, other.top
        )


@given(poses, st.sampled_from(LAYOUTS), st.sampled_from([0.3, 0.7]), st.integers(0, 1000))
def test_masks_are_what_remains_visible(sprites, keys, layout, least, index):
    rules = only(layout) | {"overlap": True, "crop": True, "min_visible": least}
    sample = Generator(sprites, ON_BLACK | keys | {"object_size": "0.3:0.6", "layout": rules})[index]
    owners = np.zeros(sample.pixels.shape[:2], int)
    for number, name in enumerate(COLOURS):
        masks = [full_mask(each, sample.annotation) for each in sample.annotation.objects if each.label == name]
        theirs = np.any([owners < 0, *masks], axis=0)
        assert theirs[sample.pixels[..., number] == 255].all()
        assert sample.pixels[..., number][theirs].min(initial=255) > 20
        owners += sum(masks)
    assert owners.max() == 1
    for each in sample.annotation.objects:
        assert each.box == extent(full_mask(each, sample.annotation))
        assert each.visible >= least


@given(st.integers(0, 10**6))
def test_the_visible_share_holds_with_every_effect_on(sprites, every_effect, index):
    """Squares of a known size, so the share can be counted without asking synthdet."""
    keys = {"size": "160x160", "object_size": 0.4, "rotation": 0, "pose": "off", "layout": {"min_visible": 0.6}}
    sample = Generator(sprites / "blue.png", load_recipe(every_effect, settings=keys))[index]
    whole = [each for each in sample.annotation.objects if each.mask.decode().sum() >= 0.6 * 32 * 64]
    assert len(sample.annotation.objects) - len(whole) <= sample.annotation.shrunk
    for each in sample.annotation.objects:
        amodal_area = each.mask.decode().sum() / each.visible
        assert each.visible >= 0.6
        assert 16 * 32 <= amodal_area <= 33 * 65  # nothing is shrunk below half the size


def test_a_turned_disc_keeps_its_box_and_padding_is_no_part_of_its_size(tmp_path):
    generator = one_object(tmp_path, drawn("ellipse", (30, 30, 69, 69)), object_size=0.2, rotation="45:45")
    for index in range(10):
        box = generator[index].annotation.objects[0].box
        assert (box.width, box.height) == pytest.approx((40, 40), abs=1)


def test_faint_strays_are_ignored(tmp_path):
    picture = drawn("rectangle", (40, 40, 59, 49))
    for point in [(0, 0), (99, 3), (50, 99)]:
        picture.putpixel(point, (255, 255, 255, 1))
    box = one_object(tmp_path, picture, object_size=0.1)[0].annotation.objects[0].box
    assert (box.width, box.height) == (20, 10)


def test_a_sprite_in_three_parts_is_one_object(tmp_path):
    picture = drawn("rectangle", (0, 0, 19, 19))
    ImageDraw.Draw(picture).rectangle((80, 0, 99, 19), "white")
    ImageDraw.Draw(picture).rectangle((40, 90, 49, 99), "white")
    (each,) = one_object(tmp_path, picture, object_size=0.25)[0].annotation.objects
    assert (each.box.width, each.box.height) == (50, 50)
    assert cv2.connectedComponents(each.mask.decode())[0] == 1 + 3


def test_a_thin_ring_stays_a_ring_when_shrunk(tmp_path):
    ring = drawn("ellipse", (0, 0, 299, 299), None, (300, 300), outline="white")
    generator = one_object(tmp_path, ring, object_size="0.15:0.9", rotation=180)
    for index in range(150):
        (each,) = generator[index].annotation.objects
        mask = np.pad(each.mask.decode(), 1)
        assert cv2.connectedComponents(mask)[0] == 1 + 1
        assert cv2.connectedComponents(1 - mask, connectivity=4)[0] == 1 + 2


def test_black_under_transparency_leaves_no_fringe(tmp_path):
    picture = drawn("ellipse", (10, 10, 89, 89))
    generator = one_object(tmp_path, picture, rotation=180, background={"colour": "#ffffff"})
    assert min(generator[index].pixels.min() for index in range(5)) >= 254


def test_what_cannot_be_seen_is_not_labelled(tmp_path):
    annotation = one_object(tmp_path, drawn("ellipse", (0, 0, 99, 99), "black"))[0].annotation
    assert (annotation.objects, annotation.left_out) == ((), 1)


def test_a_flat_sprite_always_stands_out_from_a_random_canvas(tmp_path):
    grey = drawn("ellipse", (0, 0, 99, 99), (128, 128, 128))
    generator = one_object(tmp_path, grey, size="32x32", object_size=0.4, background="off")
    for index in range(600):
        sample = generator[index]
        assert len(sample.annotation.objects) == 1
        assert np.abs(sample.pixels.astype(int) - 128).max() >= 27


@pytest.mark.parametrize("size", [(1, 1), (3000, 2000), (900, 2)])
def test_any_sprite_and_background_are_scaled_to_fit(tmp_path, size):
    photos = save(Image.new("RGB", (32, 32), "navy"), tmp_path / "photos/tiny.png").parent
    keys = {"object_size": 0.5, "backgrounds": photos, "background": "off"}
    sample = one_object(tmp_path, Image.new("RGBA", size, "white"), **keys)[0]
    assert sample.annotation.objects[0].box.width == 100
    assert sample.pixels.shape == (200, 200, 3)


def test_a_crowded_canvas_shrinks_and_says_so(tmp_path):
    square = Image.new("RGBA", (60, 60), "white")
    sample = one_object(tmp_path, square, size="100x100", objects=5, object_size=0.6)[0]
    annotation = sample.annotation
    assert len(annotation.objects) + annotation.left_out == 5
    assert annotation.shrunk == sum(each.box.width < 60 for each in annotation.objects)
    assert annotation.shrunk + annotation.left_out == 4
    assert sum(each.mask.decode().sum() for each in annotation.objects) == (sample.pixels[..., 0] >= 64).sum()


def test_whole_boxes_cover_the_hidden_part(sprites):
    keys = ON_BLACK | {"size": "200x200", "objects": 8, "object_size": 0.4}
    keys["layout"] = only("cluster") | {"overlap": True}
    objects = Generator(sprites / "blue.png", keys | {"boxes": "whole"})[0].annotation.objects
    assert any(each.mask.box != each.box for each in objects)
    assert {(each.box.width, each.box.height) for each in objects} == {(40, 80)}


@given(st.sampled_from(LAYOUTS), st.integers(0, 1000))
def test_objects_keep_to_the_region(sprites, layout, index):
    rules = only(layout) | {"region": [0.5, 0.25, 1, 0.75], "crop": True}
    sample = Generator(sprites, ON_BLACK | {"size": "200x200", "layout": rules})[index]
    left, top, _, bottom = extent(sample.pixels.any(axis=2))
    assert left >= 100 and top >= 50 and bottom <= 150


def test_a_row_shares_one_line_and_a_grid_few(sprites):
    for layout, most in [("row", 1), ("grid", 3)]:
        generator = Generator(sprites / "blue.png", {"objects": 6, "object_size": 0.1, "layout": only(layout)})
        assert all(len({each.box.top for each in generator[index].annotation.objects}) <= most for index in range(5))


def test_nothing_is_mirrored_unless_asked(sprites):
    def leans(mirror):
        generator = Generator(sprites / "green.png", {"size": "200x200", "pose": {"mirror": mirror}})
        masks = [each.mask.decode() for index in range(5) for each in generator[index].annotation.objects]
        return {np.nonzero(mask)[1].mean() < mask.shape[1] / 2 for mask in masks}

    assert (leans(False), leans(True)) == ({True}, {True, False})

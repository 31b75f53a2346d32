"""Sprites as people really have them: with specks, glass, glows, backdrops and hard pixels."""

from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import ON_BLACK, SMALL, drawn, extent, full_mask, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

import synthdet
from synthdet import Generator, SynthdetError

BALL = (70, 70, 129, 129)


def sample_of(picture, side, **keys):
    """The picture as an object `side` pixels long."""
    file = save(picture, Path("thing.png"))
    return Generator(file, ON_BLACK | {"size": "400x400", "objects": 1, "object_size": side / 400} | keys)[0]


def box_size(picture, side, **keys):
    (each,) = sample_of(picture, side, **keys).annotation.objects
    return each.box.width, each.box.height


def findings(picture, **options):
    save(picture, Path("s/thing.png"))
    made = synthdet.generate("s", count=2, size="200x200", objects=1, overwrite=True, **options)
    return {each.title for each in synthdet.report(made.folder).findings} - {"Rare classes"}


def ball():
    return drawn("ellipse", BALL, "red", (200, 200))


def over_a_blur(picture, colour, radius, offset=(0, 0), gain=1.0):
    alpha = picture.getchannel("A").filter(ImageFilter.GaussianBlur(radius)).point(lambda level: gain * level)
    below = Image.new("RGBA", picture.size, colour)
    below.putalpha(Image.fromarray(np.roll(alpha, offset, (1, 0))))
    return Image.alpha_composite(below, picture)


def bottle(alpha=60, colour=(150, 220, 200)):
    picture = Image.new("RGBA", (200, 200))
    ImageDraw.Draw(picture).rounded_rectangle((70, 50, 129, 169), 12, (*colour, alpha))
    ImageDraw.Draw(picture).rectangle((88, 30, 111, 49), "red")
    return picture


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 197), st.integers(0, 2)), min_size=1, max_size=5))
def test_specks_are_no_part_of_the_object_and_are_not_drawn(specks):
    picture = ball()
    for x, y, size in specks:
        ImageDraw.Draw(picture).rectangle((x, y, x + size, y + size), "white")
    sample = sample_of(picture, 60)
    box = sample.annotation.objects[0].box
    assert (box.width, box.height, extent(sample.pixels.any(axis=2))) == (60, 60, box)
    assert not sample.pixels[..., 1].any()


def test_the_dot_of_an_i_stays():
    letter = drawn("rectangle", (45, 30, 54, 99))
    ImageDraw.Draw(letter).ellipse((46, 0, 53, 7), "white")
    assert box_size(letter, 100) == (10, 100)


def test_a_dotted_ring_stays_whole():
    ring = Image.new("RGBA", (100, 100))
    for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False):
        ImageDraw.Draw(ring).circle((50 + 45 * np.cos(angle), 50 + 45 * np.sin(angle)), 2, "white")
    assert cv2.connectedComponents(sample_of(ring, 95).annotation.objects[0].mask.decode())[0] == 1 + 24


@pytest.mark.parametrize("scale", [0.4, 1, 6])
@pytest.mark.parametrize("alpha", [25, 60, 130])
@pytest.mark.parametrize("colour", [(150, 220, 200), (20, 10, 0)])
def test_glass_is_part_of_the_object(alpha, colour, scale):
    picture = bottle(alpha, colour).resize([round(200 * scale)] * 2, Image.BILINEAR)
    assert box_size(picture, 140, background={"colour": "#4040ff"}) == pytest.approx((60, 140), abs=4)


def test_a_bubble_is_boxed_whole_and_no_effect_eats_it():
    bubble = drawn("ellipse", (0, 0, 239, 239), (200, 220, 255, 40), (240, 240))
    ImageDraw.Draw(bubble).ellipse((60, 50, 90, 80), "white")
    keys = ON_BLACK | {"size": "120x120", "objects": 1, "object_size": 0.5, "appearance": {"edges": 1}}
    for sample in Generator(save(bubble.resize((60, 60)), Path("bubble.png")), keys).samples(range(8)):
        (each,) = sample.annotation.objects
        assert (each.box.width, each.box.height) == (60, 60)
        assert np.median(sample.pixels[full_mask(each, sample.annotation)]) > 25


@pytest.mark.parametrize(
    ("colour", "radius", "offset", "gain"),
    [("yellow", 10, (0, 0), 1), ("yellow", 12, (0, 0), 1.9), ("black", 6, (12, 14), 0.7), ("black", 4, (0, 8), 0.5)],
)
@pytest.mark.parametrize("scale", [1, 5])
def test_a_glow_or_a_soft_shadow_is_drawn_outside_the_box(colour, radius, offset, gain, scale):
    picture = over_a_blur(ball(), colour, radius, offset, gain).resize((200 * scale,) * 2, Image.BILINEAR)
    sample = sample_of(picture, 60, background={"colour": "#0000ff"})
    (each,) = sample.annotation.objects
    assert each.box == pytest.approx(extent(cv2.inRange(sample.pixels, (200, 0, 0), (255, 60, 60))), abs=2)
    assert (sample.pixels[~full_mask(each, sample.annotation), 2] < 230).sum() > 100


def test_glass_with_a_glow_is_boxed_at_the_glass():
    assert box_size(over_a_blur(bottle(90), "white", 8, gain=0.9), 140) == pytest.approx((60, 140), abs=4)


def test_smoke_has_no_core_to_shrink_to():
    y, x = np.mgrid[-1:1:200j, -1:1:200j]
    alpha = (255 * np.exp(-6 * (x**2 + y**2))).astype(np.uint8)
    sample = sample_of(Image.fromarray(np.dstack([np.full_like(alpha, 255)] * 3 + [alpha])), 100)
    assert sample.annotation.objects[0].box == pytest.approx(extent(sample.pixels[..., 0] >= 64), abs=1)


def test_the_report_names_doubtful_sprites_and_no_sound_one():
    shadow = drawn("ellipse", (82, 84, 141, 143), (0, 0, 0, 90), (200, 200))
    hard_shadow = Image.alpha_composite(shadow, ball())
    sample = sample_of(hard_shadow, 60)
    assert sample.annotation.objects[0].box == pytest.approx(extent(sample.pixels[..., 0] > 127), abs=1)
    assert findings(hard_shadow) == {"Glass or shadow"}
    speck = ball()
    speck.putpixel((0, 0), (0, 0, 0, 255))
    assert findings(speck) == {"Sprites with scraps"}
    ImageDraw.Draw(blob := ball()).rectangle((0, 0, 14, 14), "white")
    assert findings(blob) == {"Sprites with large scraps"}
    assert findings(bottle()) == findings(over_a_blur(ball(), "yellow", 10)) == set()


def product_shot():
    shot = Image.new("RGBA", (160, 160), "white")
    ImageDraw.Draw(shot).ellipse((30, 55, 129, 104), "red")
    return shot


@pytest.mark.parametrize("change", ["padding", "alpha 254", "one clear pixel"])
def test_a_product_shot_that_is_not_quite_opaque_is_treated_as_one(change, caplog):
    shot = product_shot()
    if change == "padding":
        shot = shot.crop((-20, -30, 200, 170))
    else:
        shot.putpixel((9, 9), (255, 255, 255, 254 if change == "alpha 254" else 0))
    assert box_size(shot, 100, cutout=True) == pytest.approx((100, 50), abs=1)
    assert not caplog.text
    assert box_size(shot, 100) == (100, 100)
    assert "pasted whole: thing.png" in caplog.text


def test_cutout_leaves_a_card_that_is_cut_out_already():
    card = Image.new("RGBA", (200, 300))
    ImageDraw.Draw(card).rounded_rectangle((0, 0, 199, 299), 8, "white")
    ImageDraw.Draw(card).ellipse((80, 130, 120, 170), "red")
    assert box_size(card, 300, cutout=True) == (200, 300)


def test_a_cut_through_the_table_top_is_reported():
    y, x = np.mgrid[:160, :160]
    shade = 1 - 0.25 * np.exp(-((x - 80) ** 2 + (y - 90) ** 2) / 40**2)
    shot = Image.fromarray((np.full((160, 160, 3), (200, 170, 120)) * shade[..., None]).astype(np.uint8))
    ImageDraw.Draw(shot).rectangle((65, 65, 95, 95), "blue")
    assert findings(shot, cutout=True) == {"Sprites with leftover backdrop"}
    assert findings(product_shot(), cutout=True) == set()
    ImageDraw.Draw(with_a_cable := product_shot()).line((0, 30, 60, 0), "black", 6)
    assert "Sprites with leftover backdrop" in findings(with_a_cable, cutout=True)


def test_a_torn_and_speckled_outline_is_reported():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(200, 200)), (0, 0), 1.2)
    y, x = np.mgrid[-1:1:200j, -1:1:200j]
    alpha = 255 * (np.hypot(x, y) + 0.5 * noise < 0.7).astype(np.uint8)
    assert "Sprites with leftover backdrop" in findings(Image.fromarray(np.dstack([alpha // 2] * 3 + [alpha])))


def test_a_sheet_is_named(caplog):
    sheet = Image.new("RGBA", (128, 128))
    for number, (row, column) in enumerate(np.ndindex(4, 4)):
        x, y = 32 * column, 32 * row
        ImageDraw.Draw(sheet).ellipse((x + 4, y + 6 + number % 5, x + 27, y + 28), "green")
        ImageDraw.Draw(sheet).rectangle((x + 10, y + 16, x + 14, y + 20), "white")
    assert "Sprite sheets" in findings(sheet)
    assert "looks like a sprite sheet" in caplog.text


@pytest.mark.parametrize(("file_scale", "rotation"), [(1, 0), (3, 0), (1, 30)])
def test_pixel_art_is_enlarged_in_its_own_palette(file_scale, rotation):
    palette = np.uint8([(0, 0, 0, 0), (250, 40, 40, 255), (40, 40, 250, 255), (250, 250, 250, 255)])
    art = palette[np.random.default_rng(0).integers(0, 4, (8, 8))]
    sample = sample_of(Image.fromarray(art.repeat(file_scale, 0).repeat(file_scale, 1)), 64, rotation=rotation)
    (each,) = sample.annotation.objects
    assert np.array_equal(np.unique(sample.pixels.reshape(-1, 3), axis=0), np.unique(palette[:, :3], axis=0))
    assert np.array_equal(full_mask(each, sample.annotation), sample.pixels.any(axis=2))
    if (file_scale, rotation) == (1, 0):
        left, top, right, bottom = each.box
        assert np.array_equal(sample.pixels[top:bottom, left:right], art[..., :3].repeat(8, 0).repeat(8, 1))


@pytest.mark.parametrize("kind", ["soft edge", "gradient"])
def test_a_smooth_sprite_stays_smooth(kind):
    disc = drawn("ellipse", (0, 0, 99, 99), "white").resize((12, 12), Image.LANCZOS)
    ramp = Image.fromarray(np.tile(np.arange(100, 220, 10, np.uint8), (12, 1)))
    pixels = sample_of(disc if kind == "soft edge" else ramp, 96).pixels
    assert len(np.unique(pixels)) > 60


def test_no_decoy_has_the_outline_of_a_line_icon():
    """A cross with a red accent. Whatever else is drawn must be as plump as a plain shape."""
    icon = drawn("line", (0, 0, 99, 99), (30, 30, 30), width=10)
    ImageDraw.Draw(icon).line((0, 99, 99, 0), (30, 30, 30), 10)
    ImageDraw.Draw(icon).ellipse((35, 35, 65, 65), "red")
    keys = {"size": "200x200", "object_size": 0.4, "empty": 0.99, "negatives": {"decoys": 1}, "format": "png"}
    generator = Generator(save(icon, Path("x.png")), keys | {"background": {"colour": "#123456"}})
    for sample in generator.samples(range(1, 40)):
        points = cv2.findNonZero((sample.pixels != (0x12, 0x34, 0x56)).any(axis=2).view(np.uint8))
        assert len(points) > 0.6 * cv2.contourArea(cv2.convexHull(points))


def test_line_icons_never_tangle():
    ring = drawn("ellipse", (0, 0, 99, 99), None, outline="white", width=10)
    for sample in Generator(save(ring, Path("ring.png")), "screen", size=200).samples(range(10)):
        assert not any(a.box.overlaps(b.box) for a, b in combinations(sample.annotation.objects, 2))


def test_what_a_dense_glow_hides_is_no_part_of_a_label():
    y, x = np.mgrid[-100:100, -100:100]
    alpha = np.where(np.hypot(x, y) < 50, 255, 228 - 0.09 * (np.hypot(x, y) - 50) ** 2).clip(0).astype(np.uint8)
    save(np.dstack([np.full_like(alpha, level) for level in (255, 0, 0)] + [alpha]), Path("s/lamp.png"))
    save(drawn("rectangle", (0, 0, 99, 99), "blue"), Path("s/tile.png"))
    keys = ON_BLACK | {"size": 120, "objects": 2, "layout": {"scatter": 0, "cluster": 1, "overlap": True}}
    for sample in Generator("s", keys).samples(range(30)):
        for tile in (each for each in sample.annotation.objects if each.label == "tile"):
            inside = cv2.erode(full_mask(tile, sample.annotation).view(np.uint8), np.ones((3, 3))) > 0
            assert sample.pixels[inside, 0].max(initial=0) <= 170


def test_the_images_of_a_labelled_dataset_are_not_taken_for_sprites():
    save(product_shot().convert("RGB"), Path("p/images/a.jpg"))
    Path("p/labels").mkdir()
    Path("p/labels/a.txt").write_text("0 0.5 0.5 0.2 0.2")
    Path("p/classes.txt").write_text("cat")
    with pytest.raises(SynthdetError, match="synthdet extract"):
        Generator("p/images")


def discs(*names):
    for number, name in enumerate(names):
        save(drawn("ellipse", (0, 0, 99, 99), (255, 20 * number, 0)), Path("s", name))
    return "s"


def test_apples_scale_suffixes_are_variants():
    folder = discs("tart.png", "tart@2x.png", "tart@3x.png", "pie.imageset/pie@2x.png", "me@home.png")
    assert Generator(folder).classes == ("me@home", "pie", "tart")


@pytest.mark.parametrize(
    ("photo", "mask"),
    [("plum/images/1.png", "plum/masks/1.png"), ("images/a.jpg", "masks/a.png"), ("plum.png", "plum_mask.png")],
)
def test_a_mask_is_never_pasted(photo, mask):
    save(product_shot().convert("RGB"), Path("s", photo))
    save(ball().getchannel("A"), Path("s", mask))
    with pytest.raises(SynthdetError, match=r"is the mask of a photo.*synthdet extract"):
        synthdet.generate("s")


def test_a_class_may_be_called_masks():
    folder = discs("masks/venetian.png", "hats/bowler.png", "face_mask.png")
    assert Generator(folder).classes == ("face_mask", "hats", "masks")


@pytest.mark.parametrize(
    ("names", "classes", "other_reading"),
    [
        (["fruit/plum/a.png", "fruit/lemon/a.png", "ball/golf/a.png"], ("ball", "fruit"), "golf, lemon, plum"),
        (["run-0.png", "run-1.png"], ("run-0", "run-1"), "a folder such as run/"),
    ],
)
def test_an_ambiguous_folder_says_how_it_was_read(names, classes, other_reading, caplog):
    assert Generator(discs(*names)).classes == classes
    assert ", ".join(classes) in caplog.text
    assert other_reading in caplog.text


def test_a_class_folder_cannot_take_the_dataset():
    with pytest.raises(SynthdetError, match="a folder of its own"):
        synthdet.generate(discs("apple/a.png", "pear/a.png"), "s/apple", **SMALL)
    assert Generator("s").classes == ("apple", "pear")

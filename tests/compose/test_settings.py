"""A setting means what it says, or is refused."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import ON_BLACK, SMALL, full_mask, save
from PIL import Image

import synthdet
from synthdet import Generator, UsageError, load_recipe


def objects_of(generator, count):
    return [each for sample in generator.samples(range(count)) for each in sample.annotation.objects]


@pytest.mark.parametrize("rotation", [180, "0:360"])
def test_every_angle_is_alike_under_photo(sprites, rotation):
    angles = [each.angle % 360 for each in objects_of(Generator(sprites, "photo", rotation=rotation, size=96), 150)]
    assert np.histogram(angles, 4, (0, 360))[0] / len(angles) == pytest.approx([0.25] * 4, abs=0.05)


def test_the_angle_is_that_of_the_pixels(sprites):
    generator = Generator(sprites / "blue.png", ON_BLACK, size=200, objects=1, object_size=0.6, rotation=40)
    for sample in generator.samples(range(10)):
        (each,) = sample.annotation.objects
        x, y = np.linalg.eigh(np.cov(np.nonzero(full_mask(each, sample.annotation))[::-1]))[1][:, 1]
        assert np.degrees(np.arctan(x / y)) == pytest.approx(each.angle, abs=1)  # the long side was vertical


@pytest.mark.parametrize(
    ("preset", "settings", "overruled_by"),
    [
        *((preset, {"background.colour": "#123456"}, "background.kind") for preset in ("photo", "screen", "glyphs")),
        ("plain", {"background.colour": "#123456", "backgrounds": "photos"}, "background.photos"),
        ("plain", {"background.whole": True}, "backgrounds"),
        ("plain", {"quality": 50, "format": "png"}, "format"),
        ("plain", {"layout.min_visible": 0.9}, "layout.overlap"),
        ("plain", {"camera.noise.strength": 2}, "camera.noise.chance"),
        ("plain", {"negatives.distractors": 5}, "distractors"),
        ("plain", {"class_weights": {"star": 3}, "objects": 1}, "objects"),
        ("plain", {"pose.upright": 0.5, "rotation": "20:40"}, "rotation"),
        ("plain", {"rotation": 90, "pose.upright": 1}, "pose.upright"),
        ("photo", {"text.ink": "#000000"}, "sprites"),
        ("plates", {"objects": 5}, "layout.close"),
        ("plates", {"text.length": 3, "pattern": "A+"}, "pattern"),
        ("glyphs", {"background.text": 3}, "without labels"),
        ("glyphs", {"negatives.badges": 1}, "characters"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(fonts, preset, settings, overruled_by):
    save(Image.new("RGB", (9, 9)), Path("photos/a.png"))
    options = {"fonts": fonts} if preset in ("glyphs", "plates") else {}
    with pytest.raises(UsageError, match=f"{next(iter(settings))} would be ignored, because .*{overruled_by}"):
        synthdet.generate(config=preset, settings=settings, **options)
    assert not Path("output").exists()


def test_a_recipe_file_is_held_to_the_same_rule_but_a_flag_may_overrule_it():
    Path("a.yaml").write_text("extends: photo\nbackground: {colour: '#123456'}")
    with pytest.raises(UsageError, match=r"background\.colour"):
        Generator(config="a.yaml")
    assert Generator(config="a.yaml", settings={"background.kind": "colour"}).recipe.background.colour
    Path("b.yaml").write_text("background: {colour: '#123456'}")
    assert Generator(config="b.yaml", settings={"background.kind": "paper"}).recipe.background.kind == "paper"


def test_a_saved_recipe_opens_whatever_it_holds(sprites, caplog):
    saved = synthdet.generate(sprites, config="photo", count=3, **SMALL).folder / "recipe.yaml"
    Generator(config=saved)
    assert not caplog.text
    keys = yaml.safe_load(saved.read_text())
    keys["background"]["colour"] = "#123456"
    saved.write_text(yaml.safe_dump(keys))
    assert Generator(config=saved).recipe.background.kind == "texture"
    assert "background.colour is ignored" in caplog.text


def test_with_clutter_off_nothing_but_objects_is_drawn_on_screenshots(sprites):
    save(Image.new("RGB", (200, 200), (90, 90, 90)), Path("shots/a.png"))
    bare = {"background.shapes": 0, "background.text": 0, "negatives": "off", "camera": "off", "appearance": "off"}
    generator = Generator(sprites, "screen", size=200, backgrounds="shots", settings=bare | {"background.photos": 1})
    for sample in generator.samples(range(12)):
        rest = sample.pixels.copy()
        for left, top, right, bottom in (each.box for each in sample.annotation.objects):
            rest[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3] = 90
        assert (rest == 90).all()


@pytest.mark.parametrize("layout", ["scatter", "cluster", "grid", "row"])
def test_each_class_keeps_its_own_sizes_and_angles(sprites, layout):
    keys = {"size": 400, "objects": 4, "object_size": "0.1:0.12", "layout": {"scatter": 0, layout: 1}}
    keys |= {"class_sizes": {"blue": "0.18:0.2"}, "class_rotations": {"green": "30:40"}}
    objects = objects_of(Generator(sprites, keys), 12)
    for name, (least, most) in {"red": (39, 49), "blue": (71, 81)}.items():
        sides = [max(each.box.width, each.box.height) for each in objects if each.label == name]
        assert least <= min(sides) <= max(sides) <= most
    assert all((30 <= each.angle <= 40) if each.label == "green" else each.angle == 0 for each in objects)


def test_a_size_flag_applies_to_every_class_and_a_mistyped_class_is_named(sprites):
    keys = {"class_sizes": {"bleu": 0.5}}
    assert load_recipe(keys, object_size=0.2).class_sizes == {}
    with pytest.raises(synthdet.SynthdetError, match=r"class_sizes: .*Did you mean `blue`"):
        Generator(sprites, keys)


def test_photo_has_fewer_objects_when_they_are_large_unless_told_how_many(sprites):
    def counts(**options):
        samples = Generator(sprites, "photo", size=96, settings={"empty": 0}, **options).samples(range(24))
        asked = [len(each.annotation.objects) + each.annotation.left_out for each in samples]
        return min(asked), max(asked)

    assert counts(object_size="0.1:0.2") == (4, 11)
    assert counts(object_size="0.45:0.65") == (1, 5)
    assert counts(object_size="0.45:0.65", objects=7) == (7, 7)

from collections import Counter

import pytest
from helpers import ON_BLACK, SMALL, drawn, save
from hypothesis import given
from hypothesis import strategies as st

from synthdet import Generator, SynthdetError, generate


def labels(generator, count):
    return [[each.label for each in generator[index].annotation.objects] for index in range(count)]


@given(st.integers(0, 1000), st.integers(1, 60))
def test_classes_lead_in_turn_and_balance_in_any_prefix(seed, count):
    generator = Generator(recipe={"size": "128x128", "object_size": 0.1, "seed": seed})
    images = labels(generator, count)
    assert all(generator.classes[index % 10] in image for index, image in enumerate(images))
    totals = Counter(label for image in images for label in image)
    assert max(totals.values()) - min(totals[name] for name in generator.classes) <= 3


def test_crowding_does_not_favour_small_classes(tmp_path):
    save(drawn("rectangle", (0, 0, 99, 99)), tmp_path / "s/large.png")
    save(drawn("rectangle", (0, 0, 99, 15)), tmp_path / "s/small.png")
    images = labels(Generator(tmp_path / "s", {"size": "100x100", "objects": 6, "object_size": "0.2:0.5"}), 100)
    assert sum(image.count("large") for image in images) / sum(map(len, images)) == pytest.approx(0.5, abs=0.02)


def test_weights_apply_to_the_other_objects(sprites):
    keys = SMALL | {"objects": 5, "object_size": 0.12, "class_weights": {"red": 3, "blue": 0}}
    images = labels(Generator(sprites, keys), 90)
    others = Counter(label for image in images for label in image[1:])
    assert others["blue"] == 0
    assert others["red"] / others["green"] == pytest.approx(3, rel=0.1)
    assert sum("blue" in image for image in images) == 30


@pytest.mark.parametrize(("length", "images", "empty"), [({"per_class": 10}, 37, 7), ({"count": 30}, 30, 6)])
def test_empty_images_are_extra_only_under_per_class(sprites, length, images, empty):
    made = generate(sprites, settings={"empty": 0.2}, **SMALL, **length)
    assert made.images == images
    assert (made.folder / "createml/annotations.json").read_text().count("[]") == empty


def test_a_pinned_order_comes_first_and_is_checked(sprites):
    assert Generator(sprites, {"classes": ["red"]}).classes == ("red", "blue", "green")
    with pytest.raises(SynthdetError, match="Did you mean `green`"):
        Generator(sprites, {"classes": ["gren"]})


@pytest.mark.parametrize("by_layout", [True, False])
def test_distractors_are_drawn_without_a_label(tmp_path, by_layout):
    save(drawn("ellipse", (0, 0, 99, 99), "red"), tmp_path / "s/real/cat.png")
    other = save(drawn("ellipse", (0, 0, 99, 99), "blue"), tmp_path / ("s/confusion" if by_layout else "d") / "dog.png")
    generator = Generator(tmp_path / "s", ON_BLACK | SMALL | {"distractors": None if by_layout else other.parent})
    assert generator.classes == ("cat",)
    for index in range(10):
        sample = generator[index]
        assert sample.pixels[..., 2].max() == 255
        for _, (left, top, right, bottom), *_ in sample.annotation.objects:
            assert not sample.pixels[top:bottom, left:right, 2].any()

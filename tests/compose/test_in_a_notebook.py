"""A sample as arrays and as a picture, and sprites that come from memory."""

import gc
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import COLOURS, ON_BLACK, SMALL, extent
from PIL import Image

import synthdet


def pictures_of(folder):
    return {file.stem: Image.open(file) for file in folder.iterdir()}


def images_in(dataset):
    return {file.name: file.read_bytes() for file in (dataset / "createml").iterdir()}


@pytest.mark.parametrize("index", range(6))
def test_the_arrays_agree_with_the_pixels(sprites, index):
    generator = synthdet.Generator(sprites, ON_BLACK, size="320x240", objects="2:4", rotation=180)
    sample = generator[index]
    assert len(sample.boxes) >= 2
    for box, label, mask in zip(sample.boxes, sample.labels, sample.masks, strict=True):
        assert box.tolist() == list(extent(mask))
        assert np.median(sample.pixels[mask], axis=0) == pytest.approx(COLOURS[generator.classes[label]], abs=2)
    assert np.mean(sample.masks.any(axis=0) == (sample.pixels.max(axis=2) > 127)) > 0.99


def test_an_empty_image_has_empty_arrays(sprites):
    sample = synthdet.Generator(sprites, SMALL | {"empty": 0.5})[1]
    assert (sample.boxes.shape, sample.labels.shape, sample.masks.shape) == ((0, 4), (0,), (0, 80, 96))
    assert repr(sample) == "<Sample 00000001.jpg, 96x80, no objects>"


def test_it_shows_itself_with_its_labels_and_has_a_short_repr(sprites):
    sample = synthdet.Generator(sprites, ON_BLACK, size="640x480", objects=1)[0]
    before, shown = sample.pixels, np.asarray(Image.open(io.BytesIO(sample._repr_png_())))
    left, top, right, bottom = sample.annotation.objects[0].box
    assert shown[bottom, left:right].min(axis=0).max() > 100  # the box's lower edge, on what was black
    assert np.array_equal(shown[top + 2 : bottom - 2, left:right], before[top + 2 : bottom - 2, left:right])
    assert np.array_equal(sample.pixels, before)
    assert len(repr(synthdet.Generator(sprites, objects=60, object_size=0.03)[0])) < 120


def test_pictures_in_memory_give_the_images_of_their_files(sprites):
    red, green, blue = (pictures_of(sprites)[name] for name in ("red", "green", "blue"))
    generator = synthdet.Generator({"red": red, "green": np.array(green), "blue": [blue]}, "photo", size="96x80")
    generator = generator.with_options(seed=3)
    gc.collect()  # the first generator is gone, and its sprites must not be
    on_disk = synthdet.Generator(sprites, "photo", size="96x80", seed=3)
    for index, each in enumerate([generator, pickle.loads(pickle.dumps(generator))]):
        assert np.array_equal(each[index].pixels, on_disk[index].pixels)
        assert each[index].annotation == on_disk[index].annotation


@pytest.mark.parametrize("names", [("real", "confusion"), ("a/b", "../up"), ("Cat", "cat"), ("images", "labels")])
def test_any_name_is_a_class(sprites, names):
    pictures = dict(zip(names, pictures_of(sprites).values(), strict=False))
    assert synthdet.Generator(pictures).classes == tuple(sorted(names))


def test_a_dataset_keeps_its_sprites_and_can_be_extended(sprites):
    synthdet.generate(pictures_of(sprites), "mine", count=4, **SMALL)
    assert synthdet.generate(pictures_of(sprites), "mine", count=8, **SMALL).new_images == 4
    with pytest.raises(synthdet.SynthdetError, match="different dataset"):
        synthdet.generate({"red": pictures_of(sprites)["red"]}, "mine", count=8, **SMALL)
    gc.collect()
    assert synthdet.generate(out="mine", config="mine/recipe.yaml", count=12).new_images == 4
    assert images_in(Path("mine")) == images_in(synthdet.generate(sprites, "files", count=12, **SMALL).folder)
    assert synthdet.preview(pictures_of(sprites)).is_file()


def test_a_generators_recipe_makes_a_dataset_that_outlives_it_and_no_run_deletes_a_sprite(sprites):
    generator = synthdet.Generator(pictures_of(sprites), SMALL)
    kept = synthdet.generate(config=generator.recipe, count=4).recipe.sprites
    del generator
    gc.collect()
    assert synthdet.generate(config="output/recipe.yaml", count=8).new_images == 4
    (kept / "notes.txt").touch()
    synthdet.generate({"red": pictures_of(sprites)["red"]}, count=4, overwrite=True, **SMALL)
    assert (kept / "notes.txt").exists()


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [
        ({}, "is empty"),
        ({"cat": []}, "has no picture"),
        ({"cat": "cat.png"}, "is a str"),
        ({"cat": np.ones((8, 8, 4))}, "float64"),
        ({1: np.ones((8, 8, 4), np.uint8)}, "no class name"),
        ({"cat": np.zeros((8, 8, 4), np.uint8)}, "`cat` is empty, or every pixel is transparent"),
        ({"cat": Image.new("RGBA", (0, 0))}, "`cat` is empty"),
        (np.ones((8, 8, 4), np.uint8), "a path or a dict"),
    ],
)
def test_a_wrong_picture_is_named(pictures, cause):
    with pytest.raises(synthdet.SynthdetError, match=cause):
        synthdet.Generator(pictures)

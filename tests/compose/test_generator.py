import shutil

import numpy as np
import pytest
from helpers import SMALL, drawn, save
from PIL import Image

import synthdet
from synthdet import Generator, UsageError


@pytest.mark.parametrize("keyword", ["config", "recipe"])
def test_generate_and_generator_take_the_same_keywords(sprites, keyword):
    options = {keyword: "photo", "rotation": 180, "count": 1, "settings": {"format": "png"}, **SMALL}
    made, generator = synthdet.generate(sprites, **options), Generator(sprites, **options)
    assert (made.recipe, made.recipe.rotation) == (generator.recipe, (-180, 180))
    assert np.array_equal(Image.open("output/createml/00000000.png"), generator[0].pixels)


@pytest.mark.parametrize("options", [{"config": "photo", "recipe": "plain"}, {"rotaton": 5}])
def test_a_wrong_keyword_is_a_wrong_call(options):
    with pytest.raises(UsageError):
        Generator(**options)


@pytest.mark.parametrize("change", [{"rotation": 90}, {"config": "photo", **SMALL}, {"object_size": 0.9}])
def test_a_changed_recipe_gives_the_images_of_a_new_generator(sprites, change):
    first = Generator(sprites, **SMALL)
    before = first[0].pixels
    changed = first.with_options(sprites, **change)
    assert np.array_equal(changed[0].pixels, Generator(sprites, **SMALL | change)[0].pixels)
    assert not np.array_equal(changed[0].pixels, before)
    assert np.array_equal(first[0].pixels, before)


def test_a_changed_recipe_reads_only_the_files_that_have_changed(sprites, tmp_path):
    folder = shutil.copytree(sprites, tmp_path / "mine")
    first = Generator(folder, **SMALL)
    save(drawn("ellipse", (0, 0, 50, 99), "yellow"), folder / "red.png")
    changed = first.with_options(rotation=30)
    assert changed.catalog.variants["blue"] == first.catalog.variants["blue"]
    assert np.array_equal(changed[2].pixels, Generator(folder, rotation=30, **SMALL)[2].pixels)

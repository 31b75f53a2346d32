"""Cases that need an exact position, which no recipe can ask for."""

from dataclasses import replace

import pytest
from helpers import ON_BLACK, extent, save
from PIL import Image

from synthdet import Generator
from synthdet.compose.drawable import Placement
from synthdet.compose.render import render
from synthdet.compose.sprites import SpriteDrawable
from synthdet.core.annotations import Box


@pytest.fixture
def draw(tmp_path):
    save(Image.new("RGBA", (30, 30), "red"), tmp_path / "s/a.png")
    save(Image.new("RGBA", (30, 30), "blue"), tmp_path / "s/b.png")
    generator = Generator(tmp_path / "s", ON_BLACK | {"size": "100x100"})

    def draw(*squares):
        placements = tuple(
            Placement(
                SpriteDrawable(generator.catalog.variants[label][0]),
                (side, 0, side / 2, 0, side, side / 2, 0, 0, 1),
                side,
                Box(x, y, x + side, y + side),
                label,
            )
            for label, (x, y, side) in zip("ab", squares, strict=False)
        )
        return render(replace(generator.planner.plan(0), placements=placements), generator.recipe, generator.classes)

    return draw


def test_a_half_covered_object_has_half_a_box(draw):
    under = draw((10, 10, 20), (20, 10, 20)).objects[0]
    assert (under.box, under.visible) == ((10, 10, 20, 30), 0.5)


def test_a_covered_object_has_no_label(draw):
    assert [each.label for each in draw((10, 10, 20), (5, 5, 30)).objects] == ["b"]


def test_a_cropped_corner_is_drawn_and_boxed(draw):
    drawn = draw((90, 90, 30))
    assert drawn.objects[0].box == extent(drawn.image.any(axis=2)) == (90, 90, 100, 100)

from pathlib import Path

import numpy as np
import pytest
from helpers import ON_BLACK, tree
from PIL import Image

from synthdet import Generator, SynthdetError, preview


def test_the_sheet_shows_the_first_image_with_its_boxes(sprites):
    keys = ON_BLACK | {"size": "480x360", "objects": 1}
    tile = np.asarray(Image.open(preview(sprites, "sheet.png", config=keys)))[6:366, 6:486]
    sample = Generator(sprites, keys)[0]
    left, top, right, bottom = sample.annotation.objects[0].box
    assert np.array_equal(tile[top:bottom, left:right], sample.pixels[top:bottom, left:right])
    assert tile[bottom, left:right].min() > 0
    assert list(tree(".")) == ["sheet.png"]


@pytest.mark.parametrize("name", ["sheet.png", "sheet.jpg"])
def test_it_replaces_its_own_sheet_but_no_other_file(sprites, name):
    assert (
        preview(sprites, name, size="64x64").read_bytes() != preview(sprites, name, size="64x64", seed=1).read_bytes()
    )
    Path(name).write_text("mine")
    with pytest.raises(SynthdetError, match="did not write"):
        preview(sprites, name)

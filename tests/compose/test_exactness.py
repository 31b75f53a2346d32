"""Errors of half a pixel or one level, which tests that compare labels with pixels let through."""

import cv2
import numpy as np
import pytest
from helpers import ON_BLACK, drawn, full_mask, save
from PIL import Image

from synthdet import Generator, load_recipe
from synthdet.core.annotations import Box, Mask


def centroid(weights):
    moments = cv2.moments(weights.astype(np.float32))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


@pytest.mark.parametrize("rotation", ["0:0", "90:90", "180:180"])
def test_resampling_loses_no_edge(tmp_path, rotation):
    """A square that lands exactly on 40 x 40 pixels fills them all; shifted by any fraction, one edge would fade."""
    square = save(Image.new("RGBA", (40, 40), "white"), tmp_path / "square.png")
    sample = Generator(square, ON_BLACK | {"size": "200x200", "objects": 1, "object_size": 0.2, "rotation": rotation})[
        0
    ]
    assert np.count_nonzero(sample.pixels == 255) == np.count_nonzero(sample.pixels) == 40 * 40 * 3


def test_an_opaque_object_hides_a_white_background_entirely(tmp_path):
    square = save(Image.new("RGBA", (40, 40), (0, 0, 200)), tmp_path / "square.png")
    keys = {"size": "200x200", "objects": 1, "object_size": 0.2, "background": {"colour": "#ffffff"}}
    sample = Generator(square, keys)[0]
    assert (sample.pixels[full_mask(sample.annotation.objects[0], sample.annotation)] == (0, 0, 200)).all()


@pytest.mark.parametrize("effect", ["motion", "defocus", "low_resolution"])
def test_a_blur_leaves_an_object_centred_in_its_box(tmp_path, effect):
    disc = save(drawn("ellipse", (0, 0, 99, 99)), tmp_path / "disc.png")
    keys = ON_BLACK | {"size": "640x640", "objects": 1, "object_size": 0.1, "layout": {"region": [0.2, 0.2, 0.8, 0.8]}}
    sharp, blurred = (Generator(disc, load_recipe(keys, settings={f"camera.{effect}": chance})) for chance in (0, 1))
    for index in range(6):
        before, after = (centroid(each[index].pixels[..., 0]) for each in (sharp, blurred))
        assert after == pytest.approx(before, abs=0.25)


def test_an_amodal_box_stops_at_the_edge_of_the_image(sprites):
    keys = {"size": "100x100", "object_size": 0.5, "boxes": "whole", "layout": {"crop": True}}
    objects = [each for sample in Generator(sprites, keys).samples(range(20)) for each in sample.annotation.objects]
    assert any(each.visible < 1 for each in objects)
    assert all(0 <= edge <= 100 for each in objects for edge in each.box)


@pytest.mark.parametrize("run", [255, 256, 257, 65535, 65536, 65537])
@pytest.mark.parametrize("value", [0, 1])
def test_a_mask_survives_runs_at_the_limit_of_each_integer_size(run, value):
    pixels = np.array([[value] * run + [1 - value]], np.uint8)
    assert np.array_equal(Mask.encode(Box(0, 0, run + 1, 1), pixels).decode(), pixels)

"""Objects side by side, lines that cross them, and things that resemble them."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from helpers import COLOURS, ON_BLACK, drawn, full_mask, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageDraw

from synthdet import Generator

IN_LINE = ON_BLACK | {"size": "400x400", "objects": 3, "object_size": 0.3, "layout": {"scatter": 0, "side_by_side": 1}}


@pytest.fixture(scope="module")
def rod(tmp_path_factory):
    """It lies aslant in its own picture."""
    return save(drawn("line", (10, 25, 90, 75), width=8), tmp_path_factory.mktemp("rod") / "rod.png")


def slants(sample):
    """Of each object's pixels: 0 degrees along an edge of the frame, and 45 on a diagonal."""
    for each in sample.annotation.objects:
        moments = cv2.moments(full_mask(each, sample.annotation).view(np.uint8))
        angle = np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2)
        yield abs((angle + 45) % 90 - 45)


@pytest.mark.parametrize("mirror", [False, True])
def test_long_objects_lie_parallel_and_close_together(rod, mirror):
    samples = list(Generator(rod, IN_LINE | {"rotation": 180, "pose": {"mirror": mirror}}).samples(range(40)))
    assert np.percentile([slant for sample in samples for slant in slants(sample)], 85) < 20
    gaps = []
    for sample in samples:
        boxes = [each.box for each in sample.annotation.objects]
        axis = 0 if boxes[0].height > boxes[0].width else 1
        gaps += [after[axis] - before[axis + 2] for before, after in pairwise(sorted(boxes, key=lambda box: box[axis]))]
    assert 0 <= np.median(gaps) < 15


@given(st.integers(0, 10**6), st.sampled_from([(-10, 10), (0, 90), (0, 360), (-180, 180)]), st.sampled_from([0, 1]))
def test_objects_side_by_side_keep_to_the_rotation(rod, index, rotation, upright):
    generator = Generator(rod, IN_LINE | {"rotation": rotation, "pose": {"upright": upright * 0.999999}})
    least, most = (-8, 8) if upright else rotation
    assert all(least <= each.angle <= most for each in generator[index].annotation.objects)


def test_a_line_is_thin_and_is_no_part_of_the_mask(sprites):
    keys = ON_BLACK | {"size": "300x300", "objects": 1, "object_size": 0.4, "negatives": {"lines": 1}}
    shares = []
    for sample in Generator(sprites, keys).samples(range(30)):
        (each,) = sample.annotation.objects
        core = cv2.erode(full_mask(each, sample.annotation).view(np.uint8), np.ones((5, 5))) > 0
        assert (np.abs(sample.pixels[core] - np.array(COLOURS[each.label])).max(axis=1) > 60).mean() < 0.01
        shares.append(each.visible)
    assert 0.8 < np.median(shares) < 0.995


def portrait(folder):
    picture = drawn("ellipse", (0, 0, 99, 99), (200, 60, 30))
    ImageDraw.Draw(picture).ellipse((25, 15, 75, 65), (250, 220, 40))
    ImageDraw.Draw(picture).rectangle((35, 70, 65, 90), (20, 90, 220))
    return save(picture, folder / "portrait.png")


def test_a_lookalike_has_an_objects_outline_but_not_its_face(tmp_path):
    keys = ON_BLACK | {"size": "100x100", "object_size": 1, "empty": 0.99, "objects": 1}
    alone = Generator(portrait(tmp_path), keys | {"empty": 0})[0].pixels.astype(int)
    disc = alone.any(axis=2)
    for sample in Generator(portrait(tmp_path), keys | {"negatives": {"lookalikes": 1}}).samples(range(1, 30)):
        assert sample.annotation.objects == ()
        assert (sample.pixels.any(axis=2) == disc).mean() > 0.9
        assert (np.abs(sample.pixels - alone).max(axis=2)[disc] > 40).mean() > 0.4


def test_an_object_that_its_outline_gives_away_has_no_lookalike(sprites):
    keys = ON_BLACK | {"size": "100x100", "empty": 0.99, "negatives": {"lookalikes": 5}}
    assert not any(sample.pixels.any() for sample in Generator(sprites, keys).samples(range(1, 10)))


def test_thin_level_strokes_keep_their_label_under_a_camera_effect():
    bars = np.zeros((200, 200, 4), np.uint8)
    bars[[*range(4), *range(196, 200)], :, 3] = 255
    generator = Generator({"equals": bars}, objects=1, settings={"camera.gamma": 1, "background.colour": "#ffffff"})
    assert [len(sample.boxes) for sample in generator.samples(range(40))] == [1] * 40


@pytest.mark.parametrize(("width", "share_lined_up"), [(12, 0.5), (70, 0.09)])
def test_long_objects_are_lined_up_more_often_than_compact_ones(width, share_lined_up):
    sprites, layout = {"bar": drawn("rectangle", (5, 10, 95, 10 + width))}, {"scatter": 1, "side_by_side": 1}
    generator = Generator(sprites, IN_LINE | {"layout": layout}, size="64x64", objects=1, rotation=180)
    angles = np.array([sample.annotation.objects[0].angle for sample in generator.samples(range(600))])
    near_an_axis = np.mean(
        np.abs((angles + 45) % 90 - 45) < 22.5
    )  # half of all angles, and nearly all that are lined up
    assert 2 * near_an_axis - 1 == pytest.approx(share_lined_up, abs=0.12)

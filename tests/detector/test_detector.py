"""`Detector`, over a fake model that detects pure colours."""

import io
import os
import runpy
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import COLOURS, box, createml, save, tree
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageGrab

import synthdet
from synthdet.core.annotations import Box, Object
from synthdet.detector.inference.layout import tiling_for

EXAMPLES = Path(__file__).parents[2] / "examples"


def picture(*squares, size=(160, 120)):
    """Each square is its class, left, top and side."""
    pixels = np.full((size[1], size[0], 3), 90, np.uint8)
    for name, left, top, side in squares:
        pixels[top : top + side, max(0, left) : max(0, left + side)] = COLOURS[name]
    return pixels


def test_every_kind_of_image_gives_the_same_arrays_and_no_file(fake):
    pixels, turned = picture(("blue", 20, 60, 30)), Image.Exif()
    turned[274] = 6
    file = save(np.rot90(pixels), Path("a.png"), exif=turned)
    detector, before = synthdet.Detector(fake.weights()), tree(".")
    with_alpha = np.dstack([pixels, np.full((120, 160), 255, np.uint8)])
    kinds = [pixels, np.asfortranarray(pixels), with_alpha, Image.fromarray(pixels).quantize(), Image.open(file), file]
    for found in [*map(detector, kinds), *detector([str(file), pixels]), *detector(np.stack([pixels, pixels]))]:
        assert (found.boxes.tolist(), found.confidences.tolist()) == ([[20, 60, 50, 90]], [0.75])
        assert [detector.classes[label] for label in found.labels] == found.names == ["blue"]
    assert tree(".") == before
    assert (detector(pixels[..., 0]).boxes.shape, detector([])) == ((0, 4), [])


@pytest.mark.parametrize("image", [None, 3, np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), picture()[:0]])
def test_what_is_no_image_is_refused(fake, image):
    with pytest.raises(synthdet.UsageError, match="An image"):
        synthdet.Detector(fake.weights())(image)


@pytest.mark.parametrize("options", [{"conf": 25}, {"conf": "0.5"}, {"imgsz": 10**6}, {"imgsz": (640, 480)}])
def test_a_wrong_option_is_refused(fake, options):
    with pytest.raises(synthdet.UsageError, match=next(iter(options))):
        synthdet.Detector(fake.weights(), **options)


def test_a_notebook_shows_the_image_with_its_boxes(fake):
    pixels = picture(("blue", 20, 60, 30), size=(400, 300))
    found = synthdet.Detector(fake.weights())(pixels)
    assert repr(found) == "<Detections in 400x300, 1 object: blue>"
    assert np.array_equal(Image.open(io.BytesIO(found._repr_png_())), found.drawn())
    assert (found.drawn()[75, 35].tolist(), found.drawn()[75, 19].tolist() != [90, 90, 90]) == ([0, 0, 255], True)
    assert np.array_equal(pixels, picture(("blue", 20, 60, 30), size=(400, 300)))


@given(st.integers(100, 700), st.integers(100, 700), st.integers(4, 40), st.integers(0, 99))
def test_tiles_give_each_object_one_whole_box(fake, monkeypatch, width, height, side, shift):
    step, seen, detect = side + 7, [], type(fake).detect
    corners = [(x, y) for x in range(shift % step, width - side, step) for y in range(shift % 7, height - side, step)]
    monkeypatch.setattr(fake, "detect", lambda classes, rgb: seen.append(rgb.shape) or detect(fake, ["red"], rgb))
    detector = synthdet.Detector(fake.weights(tiling=tiling_for(40, 160), stride=32))
    found = detector(picture(*(("red", x, y, side) for x, y in corners), size=(width, height)))
    assert sorted(found.boxes.tolist()) == [[x, y, x + side, y + side] for x, y in corners]
    assert np.max(seen) <= 160


def test_the_threshold_is_the_best_on_the_real_images_or_else_on_the_valid_split(fake, dataset, monkeypatch):
    detect = fake.detect

    def with_a_false_alarm(classes, pixels):
        found = detect(classes, pixels)
        is_real = (pixels[0, 0] == 90).all()
        return [*found, Object("red", Box(0, 0, 3, 3), confidence=0.65 if is_real else 0.05)]

    monkeypatch.setattr(fake, "detect", with_a_false_alarm)
    real = createml(Path("real"), {"a.png": [box(35, 75, 30, 30, "red")]})
    image = save(picture(("red", 20, 60, 30)), real / "a.png")
    assert synthdet.train(dataset).threshold == synthdet.Detector(dataset).conf == pytest.approx(0.4, abs=0.01)
    assert len(synthdet.Detector(dataset)(image)) == 2
    assert synthdet.train(dataset, real=real).threshold == pytest.approx(0.7, abs=0.01)
    assert len(synthdet.predict(dataset, image).detections[image]) == 1
    assert len(synthdet.predict(dataset, image, conf=0.5).detections[image]) == 2


def test_a_folder_stands_for_its_latest_finished_run(fake):
    for age, run in enumerate(["stopped", "new", "old"]):
        os.utime(fake.weights([run], Path("output/runs", run, "weights/best.pt")), (1000 - age, 1000 - age))
    Path("output/runs/stopped/unfinished.json").touch()
    assert [synthdet.Detector(folder).classes for folder in ("output", "output/runs/old")] == [("new",), ("old",)]
    Path("empty").mkdir()
    with pytest.raises(synthdet.SynthdetError, match="holds no trained weights"):
        synthdet.Detector("empty")


@pytest.fixture
def example(fake, monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, str(fake.weights()), *arguments])
        runpy.run_path(str(EXAMPLES / script))
        return capsys.readouterr().out.splitlines()

    return run


def passing_squares():
    video = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"FFV1"), 25, (160, 120))
    for x in range(0, 300, 4):
        squares = ("red", x, 0, 30), ("blue", x - 60, 40, 30), ("red", x - 120, 80, 30)
        video.write(picture(*(each for each in squares if 0 <= each[1] <= 130))[..., ::-1].copy())
    video.release()
    return "clip.avi"


def test_the_webcam_example(example):
    assert example("webcam.py", passing_squares())[:3] == ["red", "blue, red", "blue, red, red"]


def test_the_counting_example(example):
    pytest.importorskip("trackers")
    assert example("count.py", passing_squares()) == ["blue: 1", "red: 2"]


def test_the_screen_example(example, monkeypatch, capsys):
    screens = (Image.fromarray(picture(("green", left, 60, 30))) for left in (20, 100))
    monkeypatch.setattr(ImageGrab, "grab", screens.__next__)
    with pytest.raises(StopIteration):
        example("screen.py")
    assert capsys.readouterr().out.splitlines() == ["green at 35, 75", "green at 115, 75"]

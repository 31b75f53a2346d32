"""Sizes in pixels, and training on crops. The trainer here is a fake, which detects pure colours."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import COLOURS, ON_BLACK, box, createml, full_mask, save
from PIL import Image

import synthdet
from synthdet.detector.ultralytics.data import training_data

LARGE = {"size": "1200x900", "count": 12, "settings": ON_BLACK}


def long_sides(generator):
    return [max(each.box.width, each.box.height) for i in range(20) for each in generator[i].annotation.objects]


@pytest.mark.parametrize("sizes", ["24px:48px", "24:48px", ("24 px", "48PX")])
def test_pixels_stay_pixels_on_any_canvas_and_in_the_saved_recipe(sprites, sizes):
    made = synthdet.generate(sprites, count=2, size="320x240", object_size=sizes)
    for size in (None, "1080x2040"):
        sides = long_sides(synthdet.Generator(config=made.folder / "recipe.yaml", size=size))
        assert 23 <= min(sides) < 30 < 42 < max(sides) <= 50


def test_one_class_may_have_a_size_in_pixels(sprites):
    samples = synthdet.Generator(sprites, objects=1, settings={"class_sizes.red": "30px"}).samples(range(12))
    widths = {name: [] for name in COLOURS}
    for (each,) in (sample.annotation.objects for sample in samples):
        widths[each.label].append(each.box.width)
    assert (widths["red"], min(widths["green"]) > 70) == (pytest.approx(4 * [30], abs=1.5), True)


@pytest.mark.parametrize(
    ("sizes", "cause"), [("0.1:48px", "both ends"), ("24:48", "24px"), ("9000px", "larger --size")]
)
def test_a_wrong_size_is_explained(sizes, cause):
    with pytest.raises(synthdet.UsageError, match=cause):
        synthdet.load_recipe(object_size=sizes)


def test_backgrounds_keep_their_scale_among_sizes_in_pixels(sprites):
    stripes = np.tile(np.repeat(np.uint8([40, 200]), 10), (1500, 100))
    save(stripes, Path("screens/a.png"))
    row = synthdet.Generator(sprites, size="320x320", object_size="20px", objects=1, backgrounds="screens")[0].pixels
    assert np.count_nonzero(np.diff(np.median(row[..., 0], axis=0) > 120)) in (31, 32)


@pytest.fixture
def shown(fake, monkeypatch):
    """What the trainer gets, whose files last only for the run."""
    images, train = [], fake.train

    def keep(job, report):
        for part in (job.train, job.valid, *([job.mix.dataset] if job.mix else [])):
            images.extend((np.asarray(Image.open(part.images / each.image)), each) for each in part.annotations())
        training_data(job)
        return train(job, report)

    monkeypatch.setattr(fake, "train", keep)
    return images


@pytest.mark.parametrize("task", ["detect", "segment"])
def test_the_labels_of_crops_are_true_to_their_pixels(fake, sprites, shown, task):
    made = synthdet.generate(sprites, object_size="20px:40px", objects="20:30", **LARGE)
    synthdet.to_yolo(made.folder, task=task)
    synthdet.train(made.folder)
    assert {pixels.shape for pixels, _ in shown} == {(256, 256, 3)}
    assert np.mean([len(annotation.objects) for _, annotation in shown]) > 6  # a plain crop would have 1.5
    labelled = drawn = 0
    for pixels, annotation in shown:
        in_boxes = np.zeros((256, 256), bool)
        for each in annotation.objects:
            left, top, right, bottom = map(round, each.box)
            in_boxes[top:bottom, left:right] = True
            is_its_colour = pixels[..., list(COLOURS).index(each.label)] > 100
            assert is_its_colour[top:bottom, left:right].any()
            assert task == "detect" or is_its_colour[full_mask(each, annotation)].mean() > 0.8
        is_drawn = pixels.max(axis=2) > 150
        labelled, drawn = labelled + (is_drawn & in_boxes).sum(), drawn + is_drawn.sum()
    assert labelled > 0.97 * drawn  # the rest are slivers at the edges of cells
    rows = [
        row for file in Path("output/runs/train/data/train").rglob("*.txt") for row in file.read_text().splitlines()
    ]
    assert (max(len(row.split()) for row in rows) > 5) == (task == "segment")


@pytest.mark.parametrize(
    ("options", "image", "side"),
    [
        ({"size": "1200x900", "object_size": "20px:40px"}, (1080, 2040), 30),
        ({"size": "320x320", "object_size": "20px:40px"}, (1080, 2040), 30),
        ({"size": "1200x900", "object_size": "0.02:0.04"}, (2400, 1800), 54),
    ],
    ids=["pixels", "pixels on a small canvas", "shares"],
)
def test_the_model_sees_objects_at_the_size_that_it_learnt(fake, sprites, monkeypatch, options, image, side):
    synthdet.train(synthdet.generate(sprites, **LARGE | options).folder)
    pixels, seen, detect = np.zeros((image[1], image[0], 3), np.uint8), [], fake.detect
    pixels[700 : 700 + side, 500 : 500 + side] = COLOURS["red"]
    monkeypatch.setattr(fake, "detect", lambda *given: seen.extend(detect(*given)) or detect(*given))
    assert synthdet.Detector("output")(pixels).boxes == pytest.approx(
        np.add([[500, 700] * 2], [0, 0, side, side]), abs=3
    )
    assert 20 <= max(each.box.width for each in seen) <= 40


def test_real_images_are_cropped_at_the_same_scale_and_held_out_ones_stay_out(fake, sprites, shown):
    for split, colour in {"train": (0, 255, 255), "valid": (255, 0, 255)}.items():
        pixels = np.full((1500, 2000, 3), 60 * len(split) - 200, np.uint8)
        cv2.rectangle(pixels, (485, 685), (514, 714), colour, cv2.FILLED)
        save(pixels, createml(Path("mine", split), {"a.png": [box(500, 700, 30, 30, "red")]}) / "a.png")
    synthdet.train(synthdet.generate(sprites, object_size="20px:40px", **LARGE).folder, mix="mine")
    real = [(pixels, each) for pixels, labels in shown if pixels.max(axis=2).min() > 20 for each in labels.objects]
    assert len(real) > 20
    for pixels, each in real:
        x, y = map(int, each.box.centre)
        assert pixels[y, x].tolist() == pytest.approx((0, 255, 255), abs=30)
    assert max(each.box.width for _, each in real) == 30


def test_a_stream_is_cropped_too(fake, sprites):
    synthdet.train_stream(sprites, object_size="20px:40px", **LARGE)
    (sample,) = fake.jobs[0].train.generator.samples([99])
    assert sample.pixels.shape == (256, 256, 3)
    for (left, top, right, bottom), each in zip(sample.boxes.astype(int), sample.annotation.objects, strict=True):
        assert sample.pixels[top:bottom, left:right, list(COLOURS).index(each.label)].max() > 200


def test_large_objects_are_trained_on_whole(fake, sprites):
    synthdet.train(synthdet.generate(sprites, **LARGE).folder)
    assert (fake.jobs[0].is_derived, synthdet.Detector("output").description.tiling) == (False, None)

"""What `dinov2` is trained on, how it resumes, and what it refuses."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import COLOURS, ON_BLACK, SMALL, box, createml, extent, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import load_file

import synthdet
from synthdet.detector.pytorch.dinov2 import feature_cache, training
from synthdet.detector.pytorch.dinov2.heads import Dense
from synthdet.detector.pytorch.dinov2.mosaics import Mosaics
from synthdet.detector.pytorch.dinov2.network import proposed_cells
from synthdet.detector.pytorch.dinov2.schedule import dinov2_schedule
from synthdet.detector.pytorch.trainer import PyTorchTrainer
from synthdet.detector.schedule import DataProfile
from synthdet.detector.trainer import Settings
from synthdet.detector.training.progress import ProgressBar
from synthdet.detector.training.train import ready_to_train

QUICK = {"model": "dinov2", "epochs": 1, "imgsz": 64}


@pytest.fixture
def mosaics_of(monkeypatch):
    """The mosaics that a call would train on."""

    def stop(trainer, job, report):
        raise KeyboardInterrupt(Mosaics(job, 0))

    def mosaics_of(train, *arguments, **options):
        with pytest.raises(KeyboardInterrupt) as stopped:
            train(*arguments, **QUICK | {"imgsz": 160} | options)
        (mosaics,) = stopped.value.args
        return list(mosaics.part(range(len(mosaics))))

    monkeypatch.setattr(PyTorchTrainer, "train", stop)
    return mosaics_of


def plain_photos(folder, colours, size=(100, 100)):
    createml(Path(folder), {f"{number}.png": [box(50, 50, 30, 30, "red")] for number in range(len(colours))}, size)
    for number, colour in enumerate(colours):
        pixels = np.full((*size[::-1], 3), colour, np.uint8)
        pixels[:20, :20] = np.random.default_rng(colour).integers(0, 2, (2, 2, 1)).repeat(10, 0).repeat(10, 1) * 255
        save(pixels, Path(folder, f"{number}.png"))


def shows(mosaic, colour):
    return (mosaic.rgb == colour).all(axis=2).sum() > 200


@pytest.mark.parametrize("size", ["96x80", "64x200"])
def test_the_boxes_of_a_mosaic_are_true_to_its_pixels(mosaics_of, sprites, size):
    recipe = ON_BLACK | {"objects": 1, "object_size": 0.5, "pose": {"mirror": True}}
    made = synthdet.generate(sprites, config=recipe, count=40, size=size)
    whole = 0
    for mosaic in mosaics_of(synthdet.train, made.folder):
        unexplained = mosaic.rgb.max(axis=2) > 127
        boxes, ignored = (np.round(each).astype(int) for each in (mosaic.labels.boxes, mosaic.labels.ignored))
        for left, top, right, bottom in [*boxes, *ignored]:
            unexplained[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = False
        assert not unexplained.any()
        for (left, top, right, bottom), label in zip(boxes, mosaic.labels.classes, strict=True):
            if min(left, top) > 0 and max(right, bottom) < 160:
                channel = np.argmax(COLOURS[made.classes[label]])
                lit = mosaic.rgb[top:bottom, left:right, channel] > 40
                assert extent(lit) == pytest.approx((0, 0, right - left, bottom - top), abs=2)
                whole += 1
    assert whole > 20


def test_mosaics_show_every_training_image_the_mix_at_its_share_and_nothing_held_out(mosaics_of):
    train, valid = [(10 * number, 90, 40) for number in range(12)], [(200, 10, 90)]
    mixed, mixed_valid = [(0, 200, 200), (50, 200, 200)], [(200, 200, 9)]
    plain_photos("ds/train", train), plain_photos("ds/valid", valid)
    plain_photos("mix/train", mixed, (300, 120)), plain_photos("mix/valid", mixed_valid)
    mosaics = mosaics_of(synthdet.train, "ds", mix="mix", epochs=2)
    assert len(mosaics) == 2 * 12 / 0.75
    assert sum(any(shows(each, colour) for colour in mixed) for each in mosaics) == len(mosaics) / 4
    assert [any(shows(each, colour) for each in mosaics) for colour in train] == [True] * 12
    assert not any(shows(each, colour) for each in mosaics for colour in valid + mixed_valid)


def test_a_stream_repeats_no_image_and_shows_none_that_it_validates_on(mosaics_of, sprites, monkeypatch):
    asked, generate = [], synthdet.Generator.samples
    monkeypatch.setattr(synthdet.Generator, "samples", lambda self, i: asked.extend(i) or generate(self, i))
    assert len(mosaics_of(synthdet.train_stream, sprites, count=10, epochs=3, **SMALL)) == 30
    trained_on = [index for index in asked if index >= 10]  # the first ten are written for validation
    assert len(set(trained_on)) == len(trained_on) >= 30
    assert len(set(asked)) == len(asked)


def test_training_records_the_split_so_that_a_grown_dataset_keeps_it(mosaics_of):
    colours = [(12 * number, 90, 255 - 9 * number) for number in range(20)]
    plain_photos("ds", colours[:12])
    mosaics = mosaics_of(synthdet.train, "ds")
    trained_on = {f"{n}.png" for n, colour in enumerate(colours) if any(shows(each, colour) for each in mosaics)}
    plain_photos("ds", colours)
    exported = {file.name for file in synthdet.to_yolo("ds").folder.glob("train/images/*")}
    assert exported & {f"{number}.png" for number in range(12)} == trained_on
    assert len(trained_on) < 12


@pytest.mark.parametrize("stop_at", [0.2, 0.45, 0.9], ids=["encoding", "first chunk", "second chunk"])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(sprites, monkeypatch, stop_at):
    monkeypatch.setattr(feature_cache, "MOST_BYTES", 300_000)  # two chunks
    monkeypatch.setattr(training, "training_precision", lambda device: torch.float32)
    made = synthdet.generate(sprites, count=12, **SMALL).folder
    shutil.copytree(made, "unbroken")
    random_state = torch.get_rng_state()
    unbroken = load_file(synthdet.train("unbroken", **QUICK).weights)

    def stop(bar, share):
        if share > stop_at:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ProgressBar, "__call__", stop)
        synthdet.train(made, **QUICK)
    with pytest.raises(synthdet.UsageError, match="own --model, dinov2"):
        synthdet.train(made, resume=True, model="mobilenet")
    shares = []
    monkeypatch.setattr(ProgressBar, "__call__", lambda bar, share: shares.append(share))
    resumed = load_file(synthdet.train(made, resume=True).weights)
    assert [name for name in unbroken if not np.array_equal(unbroken[name], resumed[name])] == []
    assert (shares == sorted(shares), shares[-1], shares[0] > 0.5) == (True, 1, stop_at > 0.5)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_another_seed_gives_other_weights_in_the_named_folder(sprites):
    made = synthdet.generate(sprites, count=4, **SMALL).folder
    first, second = (synthdet.train(made, **QUICK, arguments={"seed": seed, "name": seed}) for seed in "12")
    assert second.weights.parents[1].name == "2"
    assert first.weights.read_bytes() != second.weights.read_bytes()


def test_close_crops_are_stretched_to_their_canvas(fonts):
    options = {"config": "plates", "pattern": "[A-C]{3}", "fonts": fonts[:1], "count": 12}
    weights = synthdet.train_stream(**options, **QUICK | {"imgsz": 96}).weights
    crop = Image.open("stream/createml/00000000.jpg")
    files = [save(crop, Path("a.png")), save(np.asarray(crop).repeat(2, axis=0), Path("b.png"))]
    same, taller = (found[0] for found in synthdet.predict(weights, files, conf=0).detections.values())
    assert taller.box == pytest.approx(np.multiply(same.box, (1, 2, 1, 2)), abs=0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"arguments": {"lr0": 0.1}}, "`lr0` does not apply"),
        ({"arguments": {"seed": "x"}}, "whole number"),
        ({"batch": -1}, "--batch is a whole number"),
        ({"device": "0,1"}, "one device"),
        ({"device": "toaster"}, "has no `toaster`"),
    ],
)
def test_an_option_that_cannot_apply_is_refused_before_there_is_a_run(dataset, options, cause):
    with pytest.raises(synthdet.UsageError, match=cause):
        synthdet.train(dataset, **QUICK | options)
    assert not (dataset / "runs").exists()


def test_an_export_for_polygons_is_trained_on_as_boxes_unless_polygons_are_asked_for(mosaics_of, dataset):
    with pytest.raises(synthdet.UsageError, match="boxes only"), ready_to_train(dataset, "segment", model="dinov2"):
        pass
    export = synthdet.to_yolo(dataset, "polygons", task="segment")
    assert len(mosaics_of(synthdet.train, export.folder)) == export.images["train"]


@given(st.integers(1, 10**7), st.sampled_from([0, 0.25, 0.9]), st.integers(32, 4096), st.sampled_from([0.01, 0.3]))
def test_a_default_run_encodes_a_bounded_number_of_pixels(images, mix_share, canvas, small_share):
    schedule = dinov2_schedule(Settings(), DataProfile(images, mix_share, canvas, small_share, 0.3, False))
    shown = schedule.epochs * min(images, schedule.image_limit) / (1 - mix_share)
    assert 0.6 * 400 < shown <= 1.03 * 1000 * min(1, (416 / schedule.imgsz) ** 2)


def test_an_object_that_touches_a_more_confident_one_is_proposed_too():
    logits = torch.full((8, 8), -6.0) + torch.rand(8, 8, generator=torch.Generator().manual_seed(0))
    logits[3, 3], logits[3, 4] = 3, 1
    dense = Dense(torch.zeros(1, 64, 4), logits.reshape(1, 64, 1), torch.zeros(8, 8, 2), torch.zeros(1))
    assert proposed_cells(dense)[0, :2].tolist() == [3 * 8 + 3, 3 * 8 + 4]

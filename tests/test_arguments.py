"""From Python, a wrong argument works or raises UsageError."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL

import synthdet

TAKE_A_DATASET = ["to_yolo", "to_coco", "to_voc", "to_createml", "to_crops", "report"]


@pytest.fixture(scope="module")
def made(sprites, tmp_path_factory):
    return synthdet.generate(sprites, tmp_path_factory.mktemp("made"), count=6, **SMALL)


@pytest.mark.parametrize("command", TAKE_A_DATASET)
def test_a_result_stands_for_its_folder(made, command):
    getattr(synthdet, command)(made, "out")
    assert Path("out").exists()


def test_a_result_is_a_path(made):
    export = synthdet.to_yolo(made, "yolo", split=np.array([50, 50]))
    assert (Path(made), Path(export)) == (made.folder, export.folder)
    assert export.images["test"] == 0
    assert synthdet.report(made, "report.html", real=export).file.is_file()


@pytest.mark.parametrize("command", TAKE_A_DATASET)
@pytest.mark.parametrize(
    "wrong",
    [{"folder": None}, {"folder": 3}, {"folder": b"x"}, {"out": 3}, {"out": "a\0"}, {"colour": 1}, {"classes": ["a"]}],
    ids=str,
)
def test_a_wrong_argument_of_any_command(made, command, wrong):
    with pytest.raises(synthdet.UsageError):
        getattr(synthdet, command)(**{"folder": made.folder, "out": "out"} | wrong)


@pytest.mark.parametrize(
    ("command", "wrong"),
    [
        ("to_yolo", {"split": object()}),
        ("to_yolo", {"split": 0.8}),
        ("to_yolo", {"split": [None, 1]}),
        ("to_yolo", {"task": "x"}),
        ("to_yolo", {"masks": False}),
        ("to_coco", {"masks": False}),
        ("to_voc", {"skip_unreadable": True}),
        ("to_crops", {"margin": "wide"}),
        ("to_crops", {"size": (None, 2)}),
        ("report", {"real": 3}),
        ("report", {"masks": False}),
    ],
)
def test_a_wrong_argument_of_one_command(made, command, wrong):
    with pytest.raises(synthdet.UsageError):
        getattr(synthdet, command)(made.folder, "out", **wrong)


@pytest.mark.parametrize("wrong", [{"out": None}, {"workers": "two"}, {"cluster": 8786}], ids=str)
def test_a_wrong_argument_of_generate(sprites, wrong):
    with pytest.raises(synthdet.UsageError):
        synthdet.generate(sprites, count=1, **wrong)


@pytest.mark.parametrize(
    "call",
    [
        lambda made: synthdet.train(made, epoch=3),
        lambda made: synthdet.train(made, epochs="many"),
        lambda made: synthdet.train(),
        lambda made: synthdet.predict("best.pt", [np.zeros((8, 8, 3), np.uint8)]),
        lambda made: synthdet.Detector(None),
        lambda made: synthdet.export("best.pt", "tflite"),
        lambda made: synthdet.Generator(config=3),
        lambda made: synthdet.Generator(settings=["seed=1"]),
        lambda made: synthdet.Generator(config=made.recipe)[4:],
        lambda made: synthdet.Generator(config=made.recipe)["a"],
        lambda made: synthdet.Generator(config=made.recipe)[-1],
        lambda made: synthdet.TorchDataset(made, 4),
    ],
)
def test_a_wrong_call_of_the_other_functions(made, call):
    with pytest.raises(synthdet.UsageError):
        call(made)


def test_a_generator_can_be_sliced(made):
    generator = synthdet.Generator(config=made.recipe)
    assert [each.annotation for each in generator[1:5:2]] == [generator[1].annotation, generator[3].annotation]

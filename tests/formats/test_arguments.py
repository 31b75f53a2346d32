"""From Python, a wrong argument works or raises UsageError."""

from pathlib import Path
from types import SimpleNamespace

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
    for number, given in enumerate([made, SimpleNamespace(folder=made.folder)]):
        getattr(synthdet, command)(given, f"out{number}")
        assert Path(f"out{number}").exists()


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


@pytest.mark.parametrize("wrong", [{"out": None}, {"workers": "2"}, {"cluster": 8786}], ids=str)
def test_a_wrong_argument_of_generate(sprites, wrong):
    with pytest.raises(synthdet.UsageError):
        synthdet.generate(sprites, count=1, **wrong)

"""What a program may give as `sprites`, and to `extract` and `studio`."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, drawn, save
from PIL import Image

import synthdet
from synthdet import UsageError

EGG = drawn("ellipse", (10, 10, 89, 60), "red")


def closed_picture():
    with Image.open(save(EGG, Path("egg.png"))) as picture:
        return picture


@pytest.mark.parametrize(
    "given",
    [3, ["a.png", "b.png"], b"sprites", "a\0b", EGG, np.zeros((4, 4, 4)), {}, {1: EGG}, {"a": 3}, {"a": [[EGG]]}],
    ids=lambda given: type(given).__name__,
)
def test_wrong_sprites_are_a_usage_error(given):
    with pytest.raises(UsageError, match="sprites"):
        synthdet.generate(given, count=1, **SMALL)


def test_a_picture_whose_file_is_closed_is_a_usage_error():
    with pytest.raises(UsageError, match="`egg`"):
        synthdet.Generator({"egg": closed_picture()})


def test_generate_takes_what_extract_returns():
    save(EGG, Path("photos/egg/a.png"))
    made = synthdet.extract("photos", "cut")
    assert synthdet.generate(made, count=1, **SMALL).classes == ("egg",)


@pytest.mark.parametrize(
    "wrong",
    [
        {"photos": 3},
        {"photos": ["photos"]},
        {"out": None},
        {"model": 3},
        {"device": ["cpu"]},
        {"classes": ["egg"]},
        {"colour": "red"},
    ],
    ids=str,
)
def test_a_wrong_argument_of_extract_is_a_usage_error(wrong):
    save(EGG, Path("photos/egg/a.png"))
    with pytest.raises(UsageError, match=next(iter(wrong))):
        synthdet.extract(**{"photos": "photos"} | wrong)
    assert not Path("sprites").exists()


@pytest.mark.parametrize(
    "wrong", [{"sprites": {"egg": EGG}}, {"real": 3}, {"model": 3}, {"device": 1.5}, {"browser": False}], ids=min
)
def test_a_wrong_argument_of_studio_is_a_usage_error(wrong, monkeypatch):
    monkeypatch.setattr("werkzeug.serving.make_server", lambda *_, **__: pytest.fail("it started"))
    with pytest.raises(UsageError, match=next(iter(wrong))):
        synthdet.studio(no_browser=True, **wrong)

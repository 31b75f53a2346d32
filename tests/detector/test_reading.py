"""From detections to text, and from text to scores."""

import json
import random
import shutil
from pathlib import Path

import pytest
from helpers import save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import synthdet
from synthdet.core.annotations import Box, Object
from synthdet.detector.scoring.reading import text_of
from synthdet.detector.scoring.text import text_scores
from synthdet.detector.truth import read_truth


def read(detections):
    return text_of(random.Random(0).sample(detections, len(detections)))


def row(text, x, y, confidence=0.9):
    return [
        Object(letter, Box(0, 0, 10, 20).moved(x + 12 * n, y), confidence=confidence) for n, letter in enumerate(text)
    ]


@given(st.integers(0, 10**6))
def test_true_boxes_in_any_order_read_as_the_transcript(fonts, index):
    recipe = synthdet.load_recipe("plates", fonts=fonts, rotation=20, size="256x128", pattern="[A-Za-z0-9]{3,8}")
    objects = synthdet.Generator(config=recipe)[index].annotation.objects
    assert read([Object(each.label, each.box) for each in objects]).text == "".join(each.text or "" for each in objects)


def test_lines_go_from_the_top_and_plates_from_the_left():
    plates = [Object("plate", Box(x, 0, x + 40, 24)) for x in (0, 100)]
    assert read([*plates, *row("AB", 2, 3), *row("CD", 102, 1), *row("12", 0, 50)]).text == "AB CD 12"


def test_of_two_readings_of_one_character_the_surer_stays():
    assert read([*row("A8", 0, 0), *row("B", 12, 1, 0.4), *row("C", 24, 0, 0.6)]) == ("A8C", 0.6)
    assert read([]) == ("", 0)


@pytest.fixture
def real():
    for name in ("a.jpg", "é.jpg"):
        save(Image.new("RGB", (60, 20)), Path("real/images", name))
    return Path("real")


@pytest.mark.parametrize("saved", ["a.jpg\tAB-12\né.jpg\tC3\n", "\ufeffimages\\a.jpg\tAB 12\t\r\n\r\ne\u0301.jpg\tC3"])
def test_scores_ignore_separators_however_the_file_was_saved(real, saved):
    (real / "truth.tsv").write_bytes(saved.encode())
    truth = read_truth(real)
    scores = text_scores(truth.values(), ["AB12", "G33"], set("ABCG123"))
    assert (scores.exact, scores.cer) == (0.5, 2 / 6)


@pytest.mark.parametrize(
    ("saved", "message"),
    [("a.jpg,AB", "one tab"), ("file\ttext", "no `file`"), ("a.jpg\tA\na.jpg\tB", "another text"), ("", "empty")],
)
def test_a_faulty_truth_file_is_named(real, saved, message):
    (real / "truth.tsv").write_text(saved)
    with pytest.raises(synthdet.SynthdetError, match=message):
        read_truth(real)


def test_a_streamed_text_detector_is_trained_read_and_scored(watched, fonts):
    flags = "--config plates --pattern [A-C]{3} --count 16 --model yolo11n.yaml --epochs 2 --batch 8 --imgsz 96"
    said = watched.cli("train", "--stream", "--fonts", fonts[0], *flags.split())
    weights = "stream/runs/train/weights/best.pt"
    assert str(Path(weights)) in said
    assert len(list(Path("stream").glob("createml/*.jpg"))) == 16

    assert "(192, 64)" in watched.ultralytics(f"print(YOLO('{weights}').model.close_crop)")

    shutil.copytree(synthdet.to_crops("stream", lines=True).folder / "train", "real")
    images = sorted(Path("real/images").iterdir())
    printed = [
        line.split("\t")
        for line in watched.cli("predict", weights, "real/images", "--text").splitlines()
        if "\t" in line
    ]
    assert [Path(file) for file, _, _ in printed] == images
    assert "read exactly" in watched.cli("evaluate", weights, "--real", "real")
    scores = json.loads(Path("evaluation/scores.json").read_text())
    assert len(Path("evaluation/mistakes.tsv").read_text().splitlines()) == round(len(images) * (1 - scores["exact"]))
    assert not watched.connections

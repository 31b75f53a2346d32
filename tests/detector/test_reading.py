"""From detections to text, and from text to scores."""

import csv
import random
import shutil
from pathlib import Path

import pytest
from helpers import SMALL, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import synthdet
from synthdet.core.annotations import Box, Object
from synthdet.detector.data.truth import read_truth
from synthdet.detector.scoring.reading import text_of
from synthdet.detector.scoring.text import TextScores, text_scores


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


@pytest.mark.parametrize(
    "saved",
    [
        "a.jpg\tAB-12\né.jpg\tC3\n",
        "\ufeffimages\\a.jpg\tAB 12\t\r\n\t\r\ne\u0301.jpg\tC3",
        '"A.JPG"\t"AB\n12"\r\n"Images/É.jpg"\t"C3"\t""\r\n',
    ],
)
def test_scores_ignore_separators_however_the_file_was_saved(real, saved):
    (real / "truth.tsv").write_bytes(saved.encode())
    scores = text_scores(read_truth(real).texts.values(), ["AB12", "G33"], set("ABCG123"))
    assert (scores.exact, scores.cer) == (0.5, 2 / 6)


@given(
    st.lists(st.text("AB1\"=,'", min_size=1), min_size=2, max_size=2),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_survives_a_spreadsheets_quoting(real, texts, quoting):
    with (real / "truth.tsv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, "excel-tab", quoting=quoting).writerows(zip(["a.jpg", "é.jpg"], texts, strict=True))
    assert list(read_truth(real).texts.values()) == texts


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("a.jpg,AB", "one tab"),
        ("file\ttext", "no `file`"),
        ("a.jpg\tA\nA.jpg\tB", "line 2: A.jpg has another text"),
        ("a.jpg\tAB\tchecked", "more than two columns"),
        ('a.jpg\t"AB"12', "line 1: a quoted cell"),
        ("", "empty"),
        ('a.jpg\t"AB\né.jpg\tC', "line 1: a quoted cell"),
        ('a.jpg\t"AB\né.jpg\t12"', "line 1: a quoted cell"),
    ],
)
def test_a_faulty_truth_file_is_named(real, saved, message):
    (real / "truth.tsv").write_text(saved, encoding="utf-8")
    with pytest.raises(synthdet.SynthdetError, match=message):
        read_truth(real)


def test_letter_case_counts_where_two_files_differ_only_in_it(real):
    save(Image.new("RGB", (60, 20)), real / "images/A.jpg")
    if len(list((real / "images").iterdir())) < 3:
        pytest.skip("this disk ignores letter case")
    (real / "truth.tsv").write_text("A.jpg\t1\na.jpg\t2")
    assert {file.name: text for file, text in read_truth(real).texts.items()} == {"A.jpg": "1", "a.jpg": "2"}
    (real / "truth.tsv").write_text("a.JPG\t1")
    with pytest.raises(synthdet.SynthdetError, match="could be any of"):
        read_truth(real)


def rows_of(file):
    with Path(file).open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream, "excel-tab"))


def test_tables_of_readings_and_mistakes_keep_quotes(fake, real):
    save(Image.new("RGB", (60, 20), "red"), real / "images/a.jpg")
    (real / "truth.tsv").write_text('a.jpg\t"""="\né.jpg\t=', encoding="utf-8")
    weights = fake.weights('"=')
    synthdet.predict(weights, real / "images", text=True)
    synthdet.evaluate(weights, real)
    assert [row[1:] for row in rows_of("predictions/readings.tsv")] == [['"', "0.750"], ["", "0.000"]]
    assert rows_of("evaluation/mistakes.tsv") == [["a.jpg", '"=', '"'], ["é.jpg", "=", ""]]


def test_train_scores_a_truth_file_as_evaluate_does(fake, real, fonts, dataset):
    save(Image.new("RGB", (60, 20), "red"), real / "images/a.jpg")
    (real / "truth.tsv").write_text('"A.JPG"\t"A"\né.jpg\tB', encoding="utf-8")
    trained = synthdet.train(
        synthdet.generate(out="text", chars="AB", fonts=fonts, count=12, **SMALL).folder, real=real
    )
    assert trained.real.scores == synthdet.evaluate(trained.weights, real).scores == TextScores(0.5, 0.5)
    with pytest.raises(synthdet.SynthdetError, match="no characters to read"):
        synthdet.train(dataset, real=real)
    assert len(fake.jobs) == 1


def test_a_streamed_text_detector_is_trained_read_and_scored(watched, fonts):
    synthdet.generate(out="lines", config="plates", pattern="[A-C]{3}", fonts=fonts[:1], count=8, seed=1)
    shutil.copytree(synthdet.to_crops("lines", lines=True).folder / "train", "real")
    flags = "--config plates --pattern [A-C]{3} --count 16 --model yolo11n.yaml --epochs 3 --batch 8 --imgsz 96"
    said = watched.cli("train", "--stream", "--fonts", fonts[0], *flags.split(), "--real", "real", "plots=False")
    weights = "stream/runs/train/weights/best.pt"
    for words in (str(Path(weights)), "read exactly"):
        assert words in said
    assert len(list(Path("stream").glob("createml/*.jpg"))) == 16

    watched.cli("export", weights, "--format", "onnx", "--out", "reader.onnx")
    assert synthdet.Detector("reader.onnx").description.close_crop == (192, 64)
    printed = watched.cli("predict", "reader.onnx", "real/images", "--text").splitlines()
    assert [Path(line.split("\t")[0]) for line in printed] == sorted(Path("real/images").iterdir())
    assert not watched.connections

"""`--model reader`, really trained, on a small alphabet."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import cli, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import synthdet
from synthdet import Detector, SynthdetError, UsageError
from synthdet.detector.inference.ctc import log_likelihoods
from synthdet.detector.inference.description import Description, ReaderSpec
from synthdet.detector.inference.reader import Reader
from synthdet.detector.pytorch.reader import trainer, training
from synthdet.recipe.characters import transcript_pattern

PATTERN = r"[AX04]{2}(-|\n)[AX04]{2}"
CLEAN = {"size": "192x64", "layout.close": 1, "text.label": "plate", "text.width": "0.8:1.4"}
SHORT = {"model": "reader", "epochs": 1, "batch": 16}
WITHOUT_TORCH = """
import json, sys
sys.modules["torch"] = None
import synthdet
print(json.dumps([(found.text, float(found.confidences[0])) for found in synthdet.Detector(sys.argv[1])(sys.argv[2:])]))
"""


def crops(folder, fonts, count=12, **options):
    return synthdet.generate(out=folder, pattern=PATTERN, fonts=fonts, count=count, settings=CLEAN, **options).folder


@pytest.fixture(scope="module")
def trained(fonts, tmp_path_factory):
    out = tmp_path_factory.mktemp("stream")
    return synthdet.train_stream(out=out, pattern=PATTERN, fonts=fonts, count=800, settings=CLEAN, **SHORT)


def written(text):
    return text.replace("\n", r"\n")


@pytest.fixture
def real(fonts):
    """Drawn by Pillow, in one row and in two."""
    texts = {"a.png": "AX-04", "b.png": "40-XA", "c.png": "X0\nA4", "d.png": "4A\n0X"}
    for name, text in texts.items():
        sheet = Image.new("L", (300, 200))
        ImageDraw.Draw(sheet).text((20, 20), text, 255, ImageFont.truetype(fonts[1], 48))
        save(255 - np.pad(np.asarray(sheet.crop(sheet.getbbox())), 10), Path("real/images", name))
    Path("real/truth.tsv").write_text("".join(f"{name}\t{written(text)}\n" for name, text in texts.items()))
    return {Path("real/images", name): re.sub(r"\W", "", text) for name, text in texts.items()}


def test_it_learns_to_read_one_row_and_two_in_order(trained, real):
    assert trained.validation.exact > 0.8
    assert not trained.diagnosis
    found = Detector(trained.weights)(list(real))
    assert [each.text for each in found] == list(real.values())
    assert all(each.names == ["plate"] and 0.2 < each.confidences[0] <= 1 for each in found)


def test_noise_gets_less_confidence_and_a_threshold_withholds_it(trained, real):
    reader, noise = Detector(trained.weights), np.random.default_rng(0).integers(0, 255, (40, 120, 3), np.uint8)
    surest = max(float(each.confidences[0]) for each in reader(list(real)))
    found = reader(noise, conf=surest)
    assert (len(found), found.text) == (0, "")


def test_predict_and_evaluate_take_its_weights(trained, real, fonts):
    rows = [line.split("\t") for line in cli("predict", trained.weights, "real/images").splitlines()]
    assert {Path(file): text for file, text, _ in rows} == real
    assert Path("predictions/readings.tsv").read_text().count("\n") == 4
    assert synthdet.evaluate(trained.weights, "real").scores.exact == 1
    assert synthdet.evaluate(trained.weights, crops("other", fonts, seed=5)).scores.exact > 0.7


def test_the_onnx_export_reads_the_same_without_torch(trained, fonts):
    files = sorted(crops("other", fonts, seed=5).glob("createml/*.jpg"))
    command = [sys.executable, "-c", WITHOUT_TORCH, synthdet.export(trained.weights, "onnx", "reader.onnx"), *files]
    texts, confidences = zip(*json.loads(subprocess.check_output(command)), strict=True)
    found = Detector(trained.weights)(files)
    assert list(texts) == [each.text for each in found]
    assert confidences == pytest.approx([each.confidences[0] for each in found], abs=1e-3)


def test_without_torch_its_weights_ask_for_the_readers_extra(trained, monkeypatch):
    monkeypatch.setattr("synthdet.core.system.extras.find_spec", lambda name: None)
    with pytest.raises(SynthdetError, match="the `reader` extra"):
        Detector(trained.weights)


def test_it_learns_the_texts_of_mixed_crops(trained, real, fonts):
    """The truth contradicts the picture, so only the mixed crop can have taught it."""
    Path("real/truth.tsv").write_text("a.png\t44 44\n")
    further = synthdet.train(crops("output", fonts, 60), model=trained.weights, epochs=2, batch=8, mix="real")
    assert Detector(further.weights)("real/images/a.png").text == "4444"


def test_a_resumed_run_gives_the_weights_of_an_unbroken_one(fonts, monkeypatch):
    whole = synthdet.train(crops("whole", fonts), **SHORT).weights
    save_checkpoint = training.Checkpoint.save

    def stop_after_three(checkpoint, passes):
        save_checkpoint(checkpoint, passes)
        if passes == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(training.Checkpoint, "save", stop_after_three)
    with pytest.raises(KeyboardInterrupt):
        synthdet.train(crops("broken", fonts), **SHORT)
    assert synthdet.train("broken", resume=True).weights.read_bytes() == whole.read_bytes()


def test_a_slow_machine_ends_on_time_and_is_told_that_it_has_not_learnt(fonts, monkeypatch):
    monkeypatch.setattr(trainer, "READER_IMAGES", 200)
    minutes = iter(range(100))
    monkeypatch.setattr(training, "monotonic", lambda: 60 * next(minutes))
    assert "has not learnt" in synthdet.train(crops("output", fonts), model="reader", batch=2).diagnosis
    assert next(minutes) == 15


def test_auto_picks_it_for_close_crops_of_text(fonts):
    keys = {"extends": "plates", "pattern": "[AB]{3}", "fonts": list(map(str, fonts)), "count": 12}
    Path("mine.yaml").write_text(json.dumps(keys))
    built = synthdet.auto("mine.yaml", epochs=1)
    assert Detector(built.onnx).description.model == "reader"
    assert "--model reader" in cli("generate", "--config", "mine.yaml")


def test_what_does_not_suit_a_reader_is_refused(trained, real, fonts, dataset):
    made = crops("crops", fonts)
    shutil.copytree("real", "lower")
    Path("lower/truth.tsv").write_text("a.png\tax04\n")
    scenes = synthdet.generate(out="scenes", pattern="[A-C]{4}", fonts=fonts, count=8, size="320x240").folder
    for message, call in {
        "does not hold such": lambda: synthdet.train(dataset, **SHORT),
        "scenes does not hold such": lambda: synthdet.train(scenes, **SHORT),
        "says `ax04`, and the dataset has no a, x": lambda: synthdet.train(made, mix="lower", **SHORT),
        "In both --real and --mix": lambda: synthdet.train(made, mix="real", real="real", **SHORT),
        "--unlabelled is for detectors": lambda: synthdet.train(made, unlabelled="real", **SHORT),
        "real.images has no truth.tsv": lambda: synthdet.evaluate(trained.weights, "real/images"),
        "Leave out --imgsz": lambda: Detector(trained.weights, imgsz=64),
        "exported with --format onnx": lambda: synthdet.export(trained.weights, "coreml"),
    }.items():
        with pytest.raises(SynthdetError, match=message):
            call()


def test_held_out_crops_are_not_mixed_in(fonts):
    made = crops("output", fonts, 40)
    synthdet.to_crops(made, lines=True)
    with pytest.raises(SynthdetError, match="held out"):
        synthdet.train(made, mix="output/lines/valid", **SHORT)


def test_a_detector_cannot_mix_in_crops_that_have_only_text(fake, real, dataset):
    with pytest.raises(UsageError, match="only --model reader"):
        synthdet.train(dataset, mix="real")


def reading_of(columns, **spec):
    """From a network that always gives these probabilities, with a blank between its columns."""
    alphabet = sorted("01IOAB")
    steps = [step for column in columns for step in (column, {"": 1})]
    scores = np.log([[step.get(name, 1e-9) for name in (*alphabet, "")] for step in steps])
    spec = ReaderSpec(size=(32, 8), rows=1, **spec)
    description = Description(model="reader", classes=(*alphabet, "plate"), imgsz=32, reader=spec)
    reader = Reader(description, lambda views: np.array([scores] * len(views)))
    return reader(np.zeros((9, 9, 3), np.uint8), 0).text


def test_the_pattern_settles_a_close_call_and_no_clear_one():
    assert reading_of([{"A": 1}, {"O": 0.9, "0": 0.1}]) == "AO"
    assert reading_of([{"A": 1}, {"O": 0.9, "0": 0.1}], pattern=r"[A-Z]\d") == "A0"
    assert reading_of([{"A": 1}, {"B": 1}], pattern=r"[A-Z]\d") == "AB"


def test_on_plates_a_bar_among_digits_is_a_one_where_the_pattern_allows():
    columns = [{character: 1} for character in "AI0I0"]
    assert reading_of(columns) == "AI0I0"
    assert reading_of(columns, ones_are_bars=True) == "AI010"
    assert reading_of(columns, ones_are_bars=True, pattern="..0[A-Z]0") == "AI0I0"


@given(st.integers(0, 99), st.lists(st.text("AB", max_size=4), min_size=1, max_size=4))
def test_likelihoods_are_those_of_torchs_ctc_loss(seed, texts):
    scores = torch.from_numpy(np.random.default_rng(seed).normal(size=(1, 9, 3))).log_softmax(2)
    for text, ours in zip(texts, log_likelihoods(scores.numpy(), "AB", texts)[0], strict=True):
        numbers = torch.tensor([["AB".index(each) for each in text]], dtype=torch.long)
        loss = torch.nn.functional.ctc_loss(scores.transpose(0, 1), numbers, [9], [len(text)], 2, "sum")
        assert ours == pytest.approx(-loss.item())


@pytest.mark.parametrize(
    "pattern",
    [
        r"[A-C]{2}-[0-9]{3}",
        r"(?:A|B1)[ -]{1,2}\d\.\d",
        r"(?P<x>[AB])\n(?P=x)·1",
        r"^(A)\x2d\1[]/]2$",
        r"A\(1\)B*\+2",
        r"A(?#the state)B -+?[12]",
    ],
)
def test_the_pattern_of_transcripts_matches_them_and_not_others(fonts, pattern):
    generator = synthdet.Generator(pattern=pattern, fonts=fonts, settings=CLEAN)
    expression = transcript_pattern(pattern, generator.classes)
    for sample in generator[:8]:
        text = sample.annotation.objects[0].text
        assert re.fullmatch(expression, text)
        assert not re.fullmatch(expression, text[:-1])

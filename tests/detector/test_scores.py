"""Scores, worked out by hand; and what a run says of itself."""

import logging
from pathlib import Path

import pytest
from helpers import SMALL
from hypothesis import given
from hypothesis import strategies as st

import synthdet
from synthdet.core.annotations import Box, Object
from synthdet.detector.scoring.average_precision import box_scores
from synthdet.detector.training import progress


def at(place, label="a", confidence=None, width=10):
    return Object(label, Box(20 * place, 0, 20 * place + width, 10), confidence=confidence)


def test_a_miss_a_false_alarm_and_a_loose_box():
    truth = [[at(0), at(1)], [at(0, "b")]]
    found = [[at(5, confidence=0.9), at(0, confidence=0.8), at(7, "c", 0.9)], [at(0, "b", 0.7, width=7.2)]]
    scores = box_scores(truth, found, "abc")
    a, b = scores.classes.values()
    assert (a.objects, a.map50, a.precision, a.recall) == pytest.approx((2, 0.5 * 51 / 101, 0.5, 0.5))
    assert (b.map50, b.map50_95) == pytest.approx((1, 0.5))
    assert (scores.overall.objects, scores.overall.map50) == pytest.approx((3, (a.map50 + 1) / 2))


def test_precision_and_recall_are_at_the_confidence_with_the_best_f1():
    found = [at(0, confidence=0.9), at(1, confidence=0.8), *(at(place, confidence=0.3) for place in range(2, 9))]
    overall = box_scores([[at(0), at(1), at(8)]], [found], "a").overall
    assert (overall.precision, overall.recall) == pytest.approx((1, 2 / 3))


@given(st.lists(st.integers(0, 130), min_size=1, max_size=3))
def test_any_number_of_right_answers_is_perfect_and_none_scores_nothing(counts):
    truth = [[at(place) for place in range(count)] for count in counts]
    assert box_scores(truth, truth, "a").overall.map50_95 == pytest.approx(float(any(counts)))
    assert box_scores(truth, [[] for _ in truth], "a").overall.map50 == 0


@pytest.mark.parametrize(
    ("images", "options", "cause"),
    [
        (100, {"imgsz": 32}, "use --imgsz"),
        (100, {"model": "a.yaml"}, "no pretraining"),
        (20, {}, "too few training images"),
        (100, {"epochs": 2}, "--epochs 8"),
        (100, {}, "synthdet report output"),
    ],
)
def test_a_run_that_has_not_learnt_names_the_likely_cause(fake, sprites, monkeypatch, caplog, images, options, cause):
    monkeypatch.setattr(fake, "detect", lambda *_: ())
    synthdet.generate(sprites, count=images, **SMALL)
    diagnosis = synthdet.train(Path("output"), **options).diagnosis
    assert diagnosis.startswith("The detector has not learnt: its mAP50 on the valid split is 0.00.")
    assert cause in diagnosis
    assert diagnosis in caplog.text


def test_a_run_that_has_learnt_is_scored_on_the_valid_split_alone(fake, sprites):
    made = synthdet.generate(sprites, count=40, size="96x80", objects=1, settings={"background.colour": "#000000"})
    trained = synthdet.train(made.folder)
    assert trained.diagnosis is None
    assert trained.validation.overall.objects == synthdet.to_yolo(made.folder).images["valid"]


@pytest.mark.parametrize(
    ("step", "limit", "said"),
    [
        (1 / 180, 780, "about 3 minutes."),
        (1 / 7200, 780, "about 13 minutes."),
        (1 / 7200, 9000, "about 2.0 hours. Try less."),
    ],
)
def test_the_time_is_estimated_once_and_early(monkeypatch, caplog, step, limit, said):
    with progress.ProgressBar(advice="Try less.", most_seconds=limit) as bar:
        for second in range(20):
            monkeypatch.setattr(progress.time, "monotonic", lambda second=second: second)
            bar(second * step)
    assert caplog.record_tuples == [("synthdet", logging.WARNING, f"Training will take {said}")]

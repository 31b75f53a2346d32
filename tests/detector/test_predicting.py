"""What `predict` and `evaluate` write. The trainer here is a fake, which detects pure colours."""

import csv
import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SMALL, box, createml, drawn, extent, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import synthdet
from synthdet.core.annotations import Box, Object
from synthdet.detector.scoring.matching import match

FRAMES = 12


def red_square(left, size=(160, 120)):
    return drawn("rectangle", (left, 60, left + 29, 89), (255, 0, 0), size).convert("RGB")


def moving_square(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    video = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), 12.5, (160, 120))
    for number in range(FRAMES):
        video.write(np.array(red_square(10 * number))[..., ::-1].copy())
    video.release()
    return file


def test_predictions_are_drawn_and_open_as_a_dataset_with_their_confidence(fake):
    for name, left in {"photos/a.png": 20, "photos/more/a.png": 100}.items():
        save(red_square(left), Path(name))
    made = synthdet.predict(fake.weights(), "photos")
    assert [(each.label, each.box, each.confidence) for each in made.detections[Path("photos/a.png")]] == [
        ("red", (20, 60, 50, 90), 0.75)
    ]
    assert len(list(Path("predictions/drawn").iterdir())) == 2
    coco = synthdet.to_coco("predictions/createml", "coco").folder
    shapes = [each for file in coco.glob("*/*.coco.json") for each in json.loads(file.read_text())["annotations"]]
    assert sorted((each["bbox"], each["score"]) for each in shapes) == [([x, 60, 30, 30], 0.75) for x in (20, 100)]


def test_corrected_predictions_are_not_replaced(fake):
    image = save(red_square(20), Path("a.png"))
    synthdet.predict(fake.weights(), image)
    Path("predictions/createml/annotations.json").write_text("[]")
    with pytest.raises(synthdet.SynthdetError, match=r"annotations\.json"):
        synthdet.predict(fake.weights(), image)


def test_a_video_gives_a_drawn_video_and_labelled_frames(fake):
    moving_square(Path("clips/100% 甘.avi"))
    made = synthdet.predict(fake.weights(), "clips")
    assert made.detections[Path("clips/100% 甘.avi#3")][0].box == pytest.approx((30, 60, 60, 90), abs=2)

    (file,) = Path("predictions/drawn").iterdir()
    video = cv2.VideoCapture(str(file), cv2.CAP_FFMPEG)
    assert (file.suffix, video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)) == (".mp4", 12.5, FRAMES)
    for number in range(FRAMES):
        frame = video.read()[1]
        assert frame[75, 10 * number + 15] == pytest.approx((0, 0, 255), abs=30)
        assert frame[47:58].max() > 100  # the caption, above the square

    entries = json.loads(Path("predictions/createml/annotations.json").read_text())
    assert len(entries) == FRAMES
    for entry in entries:
        left, _, right, _ = extent(np.array(Image.open(Path("predictions/createml", entry["image"])))[..., 0] > 128)
        assert entry["annotations"][0]["coordinates"]["x"] == pytest.approx((left + right) / 2, abs=2)


def test_a_damaged_video_is_named_and_leaves_nothing(fake):
    Path("clip.mp4").write_text("not a video")
    with pytest.raises(synthdet.SynthdetError, match=r"clip\.mp4: not a video"):
        synthdet.predict(fake.weights(), "clip.mp4")
    assert not Path("predictions").exists()


def test_a_frame_of_a_background_video_is_not_scored_on(fake, sprites):
    synthdet.generate(sprites, count=12, backgrounds=moving_square(Path("clip.avi")), **SMALL)
    save(red_square(70), createml(Path("real"), {"a.png": [box(9, 9, 8, 8, "red")]}) / "a.png")
    with pytest.raises(synthdet.SynthdetError, match=r"a\.png \(as .*clip\.avi"):
        synthdet.train("output", real="real")


@pytest.mark.parametrize(
    ("label", "sheets"),
    [
        ("red", ["report.html", "scores.json"]),
        ("blue", ["false-alarms.jpg", "misses.jpg", "report.html", "scores.json"]),
    ],
)
def test_mistakes_are_drawn_only_if_there_are_any(fake, label, sheets):
    save(red_square(20), createml(Path("real"), {"a.png": [box(35, 75, 30, 30, label)]}) / "a.png")
    folder = synthdet.evaluate(fake.weights(), "real").folder
    assert sorted(file.name for file in folder.iterdir() if file.is_file()) == sheets


def test_counts_have_a_row_for_each_image_and_a_column_for_each_class(fake):
    pixels = np.zeros((200, 250, 3), np.uint8)
    pixels[2::10, 2::10] = 255, 0, 0
    save(pixels, Path("photos/many, 甘.png"))
    save(0 * pixels, Path("photos/none.png"))
    synthdet.predict(fake.weights(["red", 'a "b", c']), "photos")
    with Path("predictions/counts.csv").open(encoding="utf-8", newline="") as file:
        rows = [(Path(image).name, *counts) for image, *counts in csv.reader(file)]
    assert rows == [("image", "red", 'a "b", c'), ("many, 甘.png", "500", "0"), ("none.png", "0", "0")]


def test_a_confused_class_is_scored_as_predict_gives_it_and_shows_on_the_page(fake, monkeypatch):
    place, other = Box(20, 60, 50, 90), "<b>lime</b>"
    rivals = [Object(other, place.moved(1, 0), confidence=0.6), Object("red", place, confidence=0.5)]
    monkeypatch.setattr(fake, "detect", lambda *_: rivals)
    createml(Path("real"), {"a.png": [box(35, 75, 30, 30, "red")], "b.png": [box(35, 75, 30, 30, other)]})
    weights = fake.weights(["red", other])
    assert [each.label for each in synthdet.predict(weights, "real/a.png").detections[Path("real/a.png")]] == [other]
    made = synthdet.evaluate(weights, "real")
    assert made.scores.classes["red"].map50 == 0
    page = (made.folder / "report.html").read_text(encoding="utf-8")
    assert re.findall(r'<td class="(\w+)"[^>]*>(\d)', page) == [("wrong", "1"), ("right", "1")]
    assert (page.count('class="curve"'), page.count("<img"), other in page) == (2, 2, False)


def test_captions_do_not_hide_small_icons(fake):
    pixels = np.full((2040, 1080, 3), 40, np.uint8)
    corners = [(8 + 26 * column, 8 + 26 * row) for row in range(4) for column in range(5)]
    for x, y in corners:
        pixels[y : y + 20, x : x + 20] = 0, 0, 255
    synthdet.predict(fake.weights(), save(pixels, Path("screen.png")))
    shown = np.asarray(Image.open("predictions/drawn/screen.jpg")).astype(int)
    for x, y in corners:
        assert np.abs(shown[y + 4 : y + 16, x + 4 : x + 16] - (0, 0, 255)).max() < 60
    assert shown[:130, 150:200].max() > 150  # where there is room, they keep their captions


def shifted(label, left, confidence):
    return Object(label, Box(left, 0, left + 9, 9), confidence=confidence)


objects = st.lists(st.builds(shifted, st.sampled_from("ab"), st.integers(0, 6), st.floats(0, 1)), max_size=6)


@given(objects, objects)
def test_each_object_is_matched_at_most_once_and_no_match_is_left(truth, detections):
    true_positives, false_positives, false_negatives = match(truth, detections)
    assert len(true_positives) == len(truth) - len(false_negatives) == len(detections) - len(false_positives)
    for detection in false_positives:
        assert all(each.label != detection.label or each.box.iou(detection.box) < 0.5 for each in false_negatives)

"""`train --unlabelled`, against a fake trainer that detects pure colours."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from helpers import COLOURS, SMALL, box, createml, save, tree, yolo_splits
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import synthdet
from synthdet import SynthdetError
from synthdet.core.annotations import Box, Object
from synthdet.detector.self_training.pseudo_labels import Fused, pseudo_labels, threshold_from
from synthdet.detector.ultralytics.data import training_data

PLACE = Box(140, 100, 260, 200)
CYAN = 0, 255, 255


def scene(number, colour=COLOURS["blue"]):
    """Greys that no other scene has, with one rectangle in the middle."""
    greys = np.random.default_rng(number).integers(70, 190, (6, 8), np.uint8)
    pixels = cv2.cvtColor(cv2.resize(greys, (400, 300)), cv2.COLOR_GRAY2RGB)
    pixels[PLACE.top : PLACE.bottom, PLACE.left : PLACE.right] = colour
    return pixels


def scenes(folder, numbers=range(4), **options):
    for number in numbers:
        save(scene(number, **options), Path(folder, f"{number}.png"))
    return Path(folder)


def labelled(folder, numbers):
    createml(Path(folder), {f"{number}.png": [box(200, 150, 120, 100, "blue")] for number in numbers})
    return scenes(folder, numbers)


def is_colour(pixels, colour):
    return np.abs(pixels - np.array(colour)).max(axis=2) < 60


def model_labelled(trained):
    entries = json.loads((trained.model_labelled / "annotations.json").read_bytes())
    return {entry["image"]: entry["annotations"] for entry in entries}


def test_the_rounds_share_the_epochs_and_each_epoch_keeps_its_length(fake, dataset, monkeypatch):
    shown, record = [], fake.train_until

    def list_images(job, report, epochs):
        own, pasted = yaml.safe_load(training_data(job).read_bytes())["train"]
        shown.append((Path(own).read_text().splitlines(), len(list(Path(pasted).iterdir()))))
        record(job, report, epochs)

    monkeypatch.setattr(fake, "train_until", list_images)
    synthdet.train(dataset, epochs=8, unlabelled=scenes("mine"))
    training = {str(file.resolve()) for file in dataset.glob("yolo/train/images/*")}
    assert (fake.pauses[-1] < 8, {job.schedule.epochs for job in fake.jobs}) == (True, {8})
    assert {len(own) + pasted for own, pasted in shown} == {len(training)}
    assert {file for own, _ in shown for file in own} == training


def test_real_objects_get_labels_that_are_true_to_the_pixels_after_the_first_round(fake, tmp_path, sprites):
    only_red = shutil.copytree(sprites, tmp_path / "sprites")
    made = synthdet.generate(only_red, count=40, **SMALL).folder
    for name in ("green.png", "blue.png"):  # so that whatever is blue is real
        (only_red / name).unlink()
    synthdet.train(made, epochs=8, unlabelled=scenes("mine"))
    first, *later = fake.pasted
    assert {each.label for _, annotation in first for each in annotation.objects} == {"red"}
    for pixels, annotation in [image for images in later for image in images]:
        (real,) = [each for each in annotation.objects if each.label == "blue"]
        rows, columns = np.nonzero(is_colour(pixels, COLOURS["blue"]))
        assert real.box == pytest.approx((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), abs=2.5)
        assert pixels.shape == (72, 96, 3)


@pytest.mark.parametrize(
    ("confidences", "is_shown", "is_labelled"),
    [({"blue": 0.9}, True, True), ({"blue": 0.021}, True, False)],
    ids=["confident", "scenery"],
)
def test_only_what_is_in_doubt_is_hidden(fake, dataset, monkeypatch, confidences, is_shown, is_labelled):
    def detect(classes, pixels):
        middle = Box(*np.multiply((0.2, 0.2, 0.8, 0.8), pixels.shape[1::-1] * 2))
        return [Object(label, middle, confidence=confidence) for label, confidence in confidences.items()]

    monkeypatch.setattr(fake, "detect", detect)
    synthdet.train(dataset, epochs=2, unlabelled=scenes("mine", colour=CYAN))
    assert any(is_colour(pixels, CYAN).sum() > 50 for pixels, _ in fake.pasted[-1]) == is_shown
    widest = max(each.box.width for _, annotation in fake.pasted[-1] for each in annotation.objects)
    assert (widest > 50) == is_labelled


def test_a_class_that_the_model_prefers_loses_its_close_calls_and_an_absent_one_gains_none():
    def found(**confidences):
        label = max(confidences, key=confidences.get)
        return [Fused(Object(label, PLACE, confidence=confidences[label]), confidences)]

    close_calls, clear = [found(nine=0.8, ten=0.3)] * 6, [found(nine=0.8, ten=0.02)]
    labels = pseudo_labels(close_calls + clear, 0.4)
    assert [[each.label for each in confident] for confident, _ in labels] == [[]] * 6 + [["nine"]]
    balanced = pseudo_labels(close_calls + [found(ten=0.8, nine=0.3)] * 6, 0.4)
    assert all(confident for confident, _ in balanced)


def test_confidence_is_the_mean_over_the_scales(fake, dataset, monkeypatch):
    detect = fake.detect
    monkeypatch.setattr(fake, "detect", lambda *given: detect(*given) if given[1].shape[1] > 96 else ())
    (found,) = model_labelled(synthdet.train(dataset, epochs=2, unlabelled=scenes("mine")))["0.png"]
    assert found["confidence"] == 0.75 / 3


@given(st.lists(st.tuples(st.floats(0.1, 0.5), st.booleans()), max_size=40, unique_by=lambda each: each[0]))
def test_the_threshold_is_the_lowest_that_keeps_nine_in_ten_right(outcomes):
    truth = [Object("a", PLACE)]
    images = [(truth if right else [], [Fused(Object("a", PLACE, confidence=each), {})]) for each, right in outcomes]
    precise = [
        least for least, _ in outcomes if np.mean([right for each, right in outcomes if each >= least]) >= 0.9 - 1e-9
    ]
    assert threshold_from(images) == min(precise, default=0.5)


def test_the_labels_stay_in_the_run_at_full_size_and_serve_for_mix(fake, dataset):
    exif = Image.Exif()
    exif[274] = 6
    save(np.rot90(scene(9)), scenes("mine") / "turned.jpg", exif=exif, quality=95)
    before = tree("mine")
    trained = synthdet.train(dataset, epochs=4, unlabelled="mine")
    assert (trained.model_labelled, tree("mine")) == (dataset / "runs/train/model-labelled", before)
    labels = model_labelled(trained)
    assert len(labels) == 5
    for (each,) in labels.values():
        assert (each["label"], each["confidence"]) == ("blue", 0.75)
        assert list(each["coordinates"].values()) == pytest.approx([200, 150, 120, 100], abs=8)
    synthdet.train(dataset, mix=trained.model_labelled)
    assert fake.jobs[-1].mix.dataset.count == 5


def video(file, numbers, rate=8):
    writer = cv2.VideoWriter(file, cv2.VideoWriter_fourcc(*"MJPG"), rate, (400, 300))
    for number in numbers:
        writer.write(np.ascontiguousarray(scene(number)[..., ::-1]))
    writer.release()
    return file


def test_a_video_gives_four_frames_a_second(fake, dataset):
    labels = model_labelled(synthdet.train(dataset, epochs=2, unlabelled=video("clip.avi", range(16))))
    assert list(labels) == [f"clip-{number:06d}.jpg" for number in range(0, 16, 2)]
    assert {each["label"] for boxes in labels.values() for each in boxes} == {"blue"}


def test_too_many_images_are_thinned_evenly(fake, dataset, monkeypatch):
    monkeypatch.setattr("synthdet.detector.self_training.images.MOST_IMAGES", 4)
    video(str(scenes("mine") / "clip.avi"), range(10, 18))
    labels = model_labelled(synthdet.train(dataset, epochs=2, unlabelled="mine"))
    assert list(labels) == ["0.png", "2.png", "clip-000000.jpg", "clip-000004.jpg"]


def test_a_stopped_run_repeats_only_its_last_round(fake, dataset, monkeypatch):
    fake.interrupted_before = 5
    with pytest.raises(KeyboardInterrupt):
        synthdet.train(dataset, epochs=8, unlabelled=scenes("mine"))
    monkeypatch.chdir(dataset)
    assert len(model_labelled(synthdet.train(dataset, resume=True))) == 4
    assert (fake.pauses[:2], len(fake.pauses) == len(set(fake.pauses))) == ([3, 5], True)


@pytest.mark.parametrize("as_video", [False, True])
def test_an_image_that_is_also_scored_on_is_refused(fake, dataset, as_video):
    place = video("clip.avi", range(5)) if as_video else scenes("mine")
    with pytest.raises(SynthdetError, match=r"In both --real and --unlabelled: .*3\.png"):
        synthdet.train(dataset, unlabelled=place, real=labelled("real", [3, 7]))
    assert not (dataset / "runs").exists()


def test_evaluate_says_when_the_run_learnt_from_the_images(fake, dataset, caplog):
    trained = synthdet.train(dataset, epochs=2, unlabelled=scenes("mine"))
    weights = trained.weights
    synthdet.evaluate(weights, real=labelled("other", [7]))
    assert "--unlabelled" not in caplog.text
    synthdet.evaluate(weights, real=trained.model_labelled)
    assert "the run's --unlabelled" in caplog.text


def test_a_few_real_images_get_less_than_half_of_an_epoch(fake, sprites):
    made = synthdet.generate(sprites, count=400, **SMALL)
    synthdet.train(made.folder, epochs=1, unlabelled=scenes("mine"))
    (job,) = fake.jobs
    assert job.pasted.count == 64
    assert job.pasted.count + job.schedule.image_limit == synthdet.to_yolo(made.folder).images["train"]


def test_held_out_images_of_a_labelled_folder_stay_out(fake, dataset):
    labelled("mine/train", [0, 1]), labelled("mine/valid", [2])
    trained = synthdet.train(dataset, epochs=2, unlabelled="mine", real="mine/valid")
    assert list(model_labelled(trained)) == ["0.png", "1.png"]


def test_a_partly_labelled_folder_gives_all_its_images_but_the_held_out_and_their_copies(fake, dataset):
    labelled("mine/train", [0]), labelled("mine/valid", [1])
    scenes("mine/train", [2]), scenes("mine/valid", [3]), scenes("mine", [1, 3, 4]), scenes("mine/runs/detect", [6])
    save(np.eye(400, dtype=np.uint8) * 255, Path("mine/4_mask.png"))
    assert sorted(model_labelled(synthdet.train(dataset, epochs=2, unlabelled="mine"))) == ["0.png", "2.png", "4.png"]


def test_pasted_objects_are_taught_under_the_datasets_class_numbers(fake, sprites, monkeypatch):
    order, taught, record = ["red", "green", "blue"], [], fake.train_until
    made = synthdet.generate(sprites, count=40, size="160x128", objects=1, settings={"classes": order})

    def read_labels(job, report, epochs):
        images = Path(yaml.safe_load(training_data(job).read_bytes())["train"][1])
        for file in images.iterdir():
            pixels = np.asarray(Image.open(file))
            number, x, y, *_ = (images.parent / "labels" / f"{file.stem}.txt").read_text().split()
            middle = pixels[int(float(y) * pixels.shape[0]), int(float(x) * pixels.shape[1])]
            taught.append((order[int(number)], ("red", "green", "blue")[middle.argmax()]))
        record(job, report, epochs)

    monkeypatch.setattr(fake, "train_until", read_labels)
    synthdet.train(made.folder, epochs=2, unlabelled=scenes("mine", colour=(128, 128, 128)))
    assert set(taught) == {(name, name) for name in order}


def test_scoring_on_a_models_labels_is_pointed_out(fake, dataset, caplog):
    trained = synthdet.train(dataset, epochs=2, unlabelled=scenes("mine"))
    synthdet.evaluate(fake.weights(), trained.model_labelled)
    assert "a model made them" in caplog.text


def test_images_that_mix_labels_or_holds_out_stay_out(fake, dataset):
    labelled("mixed/train", [0]), labelled("mixed/valid", [1])
    trained = synthdet.train(dataset, epochs=2, unlabelled=scenes("mine"), mix="mixed")
    assert (list(model_labelled(trained)), fake.jobs[-1].mix.dataset.count) == (["2.png", "3.png"], 1)


def test_backgrounds_that_the_dataset_validates_on_stay_out(fake, sprites):
    made = synthdet.generate(sprites, backgrounds=labelled("p", range(20)), count=80, **SMALL)
    used = set(model_labelled(synthdet.train(made.folder, epochs=2, unlabelled=scenes("mine", range(20)))))
    generator, splits = synthdet.Generator(config=made.recipe), yolo_splits(synthdet.to_yolo(made.folder).folder)
    held_out = {generator[int(name)].annotation.group for name, split in splits.items() if split != "train"}
    assert (len(held_out) > 0, {f"photo {name}" for name in used} & held_out) == (True, set())


def test_what_cannot_work_is_refused_before_there_is_a_run(fake, dataset, sprites):
    mine = shutil.copytree(sprites, Path("sprites"))
    moved = synthdet.generate(mine, "moved", count=12, **SMALL).folder
    shutil.rmtree(mine)
    close = synthdet.generate(sprites, "close", count=12, size="96x80", settings={"layout.close": 1}).folder
    polygons = synthdet.generate(sprites, "polygons", count=12, **SMALL).folder
    synthdet.to_yolo(polygons, task="segment")
    (scenes("damaged") / "1.png").write_bytes(Path("damaged/1.png").read_bytes()[:300])
    for folder, place, cause in [
        (labelled("foreign", range(10, 20)), scenes("mine"), "has none"),
        (moved, "mine", "needs the sources"),
        (close, "mine", "only close crops"),
        (polygons, "mine", "bounding boxes only"),
        (dataset, "damaged", r"damaged.1\.png: cannot be read"),
        (dataset, "absent", "does not exist"),
        (dataset, ".", "where synthdet writes nothing"),
    ]:
        with pytest.raises(SynthdetError, match=cause):
            synthdet.train(folder, unlabelled=place)
        assert not (folder / "runs").exists()
    with pytest.raises(SynthdetError, match="does not work with --stream"):
        synthdet.train_stream(sprites, unlabelled="mine")


def test_each_round_pastes_with_a_seed_of_its_own(fake, dataset):
    """With the dataset's seed, a round would repeat the scenes of its held-out images."""
    synthdet.train(dataset, epochs=8, unlabelled=scenes("mine"))
    seeds = [fake.jobs[0].dataset.recipe.seed, *(job.pasted.recipe.seed for job in fake.jobs)]
    assert len(set(seeds)) == len(seeds) > 2

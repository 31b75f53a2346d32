"""`train --unlabelled`, against a fake trainer that detects pure colours."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from helpers import COLOURS, SMALL, box, createml, save, tree, yolo_splits
from PIL import Image

import synthdet
from synthdet import SynthdetError
from synthdet.core.annotations import Box, Object
from synthdet.detector.training.self_training.pseudo_labels import pseudo_labels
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


@pytest.mark.parametrize("model", ["dinov2", "mobilenet", "yolo11n.pt"])
def test_dinov2_teaches_every_model_and_leaves_only_that_models_weights(fake, dataset, model):
    trained = synthdet.train(
        dataset, model=model, epochs=8, imgsz=320, unlabelled=scenes("mine"), arguments={"seed": 3}
    )
    first, *further, last = fake.jobs
    assert (first.settings.model, first.is_derived, first.settings.arguments) == ("dinov2", False, {"seed": 3})
    assert all(job.settings.model.endswith("best.safetensors") for job in further)
    assert (len(fake.pasted), fake.pasted[-1][0][0].shape) == (len(fake.jobs) - 1, (240, 320, 3))
    assert list(dataset.glob("runs/**/best.*")) == [trained.weights]
    if model != "dinov2":
        assert (last.settings.model, last.schedule.epochs, last.epoch_images) == (model, 8, first.train.count)


def test_real_objects_get_labels_that_are_true_to_the_pixels(fake, tmp_path, sprites):
    only_red = shutil.copytree(sprites, tmp_path / "sprites")
    made = synthdet.generate(only_red, count=40, **SMALL).folder
    for name in ("green.png", "blue.png"):  # so that whatever is blue is real
        (only_red / name).unlink()
    synthdet.train(made, epochs=8, unlabelled=scenes("mine"))
    assert fake.pasted[-1]
    for pixels, annotation in fake.pasted[-1]:
        (real,) = [each for each in annotation.objects if each.label == "blue"]
        rows, columns = np.nonzero(is_colour(pixels, COLOURS["blue"]))
        assert real.box == pytest.approx((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), abs=2.5)
        assert pixels.shape[1] / pixels.shape[0] == pytest.approx(4 / 3, abs=0.02)


def test_pasted_objects_take_the_sizes_of_the_real_ones(fake, sprites):
    made = synthdet.generate(sprites, count=40, size="192x192", object_size="0.1:0.12").folder
    synthdet.train(made, unlabelled=scenes("mine", range(12)), model="dinov2")
    shares = [
        each.box.height / image.width
        for _, image in fake.pasted[-1]
        for each in image.objects
        if each.angle is not None
    ]
    assert np.median(shares) > 0.15


@pytest.mark.parametrize(
    ("confidence", "is_shown", "is_labelled"),
    [(0.9, True, True), (0.3, False, False), (0.05, True, False)],
    ids=["confident", "doubtful", "scenery"],
)
def test_only_what_is_in_doubt_is_hidden(fake, dataset, monkeypatch, confidence, is_shown, is_labelled):
    def detect(classes, pixels):
        return [Object("blue", Box(*np.multiply((0.2, 0.2, 0.8, 0.8), pixels.shape[1::-1] * 2)), confidence=confidence)]

    monkeypatch.setattr(fake, "detect", detect)
    synthdet.train(dataset, epochs=2, unlabelled=scenes("mine", colour=CYAN))
    assert any(is_colour(pixels, CYAN).sum() > 50 for pixels, _ in fake.pasted[-1]) == is_shown
    assert any(each.angle is None for _, annotation in fake.pasted[-1] for each in annotation.objects) == is_labelled


def test_a_class_that_the_teacher_prefers_needs_more_confidence():
    def found(label, *confidences):
        return [[Object(label, PLACE, confidence=each)] for each in confidences]

    labels = pseudo_labels(found("nine", 0.5, 0.9, 0.9, 0.9) + found("ten", 0.25, 0.3, 0.5))
    assert [len(each.confident) for each in labels] == [0, 1, 1, 1, 0, 0, 1]
    assert all(len(each.confident) + len(each.doubtful) == 1 for each in labels)


def test_an_object_that_is_larger_than_any_in_training_is_labelled_whole(fake, dataset, monkeypatch):
    def detect(classes, pixels):
        is_near = pixels.shape[1] > 128  # from where it sees only a part
        place = (0.2, 0.2, 0.3, 0.3) if is_near else (0.1, 0.1, 0.9, 0.9)
        return [Object("red" if is_near else "blue", Box(*np.multiply(place, pixels.shape[1::-1] * 2)), confidence=0.9)]

    monkeypatch.setattr(fake, "detect", detect)
    synthdet.train(dataset, model="dinov2", unlabelled=scenes("mine"))
    assert {each.label for _, image in fake.pasted[-1] for each in image.objects if each.angle is None} == {"blue"}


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
    monkeypatch.setattr("synthdet.detector.training.self_training.images.MOST_IMAGES", 4)
    video(str(scenes("mine") / "clip.avi"), range(10, 18))
    labels = model_labelled(synthdet.train(dataset, epochs=2, unlabelled="mine"))
    assert list(labels) == ["0.png", "2.png", "clip-000000.jpg", "clip-000004.jpg"]


def test_a_stopped_run_trains_no_teacher_twice(fake, dataset, monkeypatch):
    fake.interrupted_at = 1
    with pytest.raises(KeyboardInterrupt):
        synthdet.train(dataset, epochs=8, unlabelled=scenes("mine"))
    monkeypatch.chdir(dataset)
    assert len(model_labelled(synthdet.train(dataset, resume=True))) == 4
    assert [job.settings.model for job in fake.jobs].count("dinov2") == 1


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


def test_a_few_real_images_get_a_small_share_of_an_epoch(fake, sprites):
    made = synthdet.generate(sprites, count=400, **SMALL)
    synthdet.train(made.folder, epochs=1, unlabelled=scenes("mine"))
    assert (len(fake.pasted[-1]), fake.jobs[-1].train.count) == (48, synthdet.to_yolo(made.folder).images["train"])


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
    order, taught, record = ["red", "green", "blue"], [], fake.train
    made = synthdet.generate(sprites, count=40, size="160x128", objects=1, settings={"classes": order})

    def read_labels(job, report):
        is_student = job.settings.model == "default.pt"
        files = Path(yaml.safe_load(training_data(job).read_bytes())["train"][0]).read_text() if is_student else ""
        for file in map(Path, files.splitlines()):
            pixels = np.asarray(Image.open(file))
            number, x, y, *_ = (file.parents[1] / "labels" / f"{file.stem}.txt").read_text().split()
            middle = pixels[int(float(y) * pixels.shape[0]), int(float(x) * pixels.shape[1])]
            taught.append((order[int(number)], ("red", "green", "blue")[middle.argmax()]))
        return record(job, report)

    monkeypatch.setattr(fake, "train", read_labels)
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


def test_pasting_repeats_no_scene_of_the_dataset(fake, sprites):
    """With the dataset's seed, a round would repeat the scenes of its held-out images."""
    made = synthdet.generate(sprites, count=40, rotation=180, **SMALL)
    synthdet.train(made.folder, unlabelled=scenes("mine", colour=CYAN))
    rounds = [[image for _, image in images] for images in fake.pasted]
    angles = [image.objects[0].angle for images in (fake.jobs[0].dataset.annotations(), *rounds) for image in images]
    assert len(set(angles)) > 0.95 * len(angles)


def test_large_real_images_keep_their_scale_among_sizes_in_pixels(fake, sprites, monkeypatch):
    widths, record = [], fake.train

    def note_widths(job, report):
        widths.clear()
        widths.extend(
            each.box.width for image in job.train.annotations() for each in image.objects if each.angle is None
        )
        return record(job, report)

    monkeypatch.setattr(fake, "train", note_widths)
    made = synthdet.generate(sprites, count=12, size="256x256", object_size="20px:40px")
    for number in range(2):
        pixels = cv2.resize(scene(number, colour=(128, 128, 128)), (1200, 900))
        pixels[400:430, 500:530] = COLOURS["blue"]
        save(pixels, Path(f"mine/{number}.png"))
    synthdet.train(made.folder, model="mobilenet", unlabelled="mine")
    assert np.median(widths) == pytest.approx(30, abs=2)

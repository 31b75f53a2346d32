"""Ways in which a scored image could reach training."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SMALL, box, createml, save, yolo_splits
from PIL import Image

import synthdet
from synthdet import SynthdetError
from synthdet.detector.ultralytics.data import training_data


def photos(folder, count=20, first=0, **options):
    createml(Path(folder), {f"{n}.jpg": [box(50, 50, 30, 30, "red")] for n in range(first, first + count)})
    for n in range(first, first + count):
        scene = cv2.resize(np.random.default_rng(n).integers(0, 255, (8, 8, 3), np.uint8), (100, 100))
        save(scene, Path(folder, f"{n}.jpg"), **options)
    return Path(folder)


def test_training_follows_default_shares_that_overrule_a_given_split(fake):
    photos("ds/train", 16), photos("ds/valid", 4, 16)
    synthdet.to_yolo("ds")
    latest = yolo_splits(synthdet.to_yolo("ds", "other", split="85/10/5").folder)
    synthdet.train("ds")
    assert yolo_splits(training_data(fake.jobs[0]).parent) == latest
    assert fake.jobs[0].train.count == list(latest.values()).count("train")


def test_a_copy_of_the_training_images_is_not_scored_on(fake, dataset):
    with pytest.raises(SynthdetError, match="--real and the train split"):
        synthdet.train(photos("ds"), real=shutil.copytree("ds", "copy"))
    with pytest.raises(SynthdetError, match="--real and the train split"):
        synthdet.train(dataset, real=shutil.copytree(synthdet.to_yolo(dataset).folder, "again"))
    assert synthdet.train("ds", real=photos("others", 3, 50)).real.images == 3


def test_an_export_elsewhere_knows_the_backgrounds(fake, sprites):
    made = synthdet.generate(sprites, backgrounds=photos("p"), count=30, **SMALL)
    with pytest.raises(SynthdetError, match="--real and the backgrounds"):
        synthdet.train(synthdet.to_yolo(made.folder, "elsewhere").folder, real="p")


def test_backgrounds_that_were_held_out_afterwards_are_not_scored_on(fake, sprites):
    exif = Image.Exif()
    exif[274] = 6  # so that the export holds other bytes
    made = synthdet.generate(sprites, backgrounds=photos("p", exif=exif), count=30, **SMALL)
    with pytest.raises(SynthdetError, match="--real and the backgrounds"):
        synthdet.train(made.folder, real=synthdet.to_yolo("p", "split").folder / "valid")


def test_the_photos_that_the_sprites_were_cut_from_are_not_scored_on(fake):
    photos("p/images", 3)
    for n in range(3):
        save(cv2.circle(np.zeros((100, 100), np.uint8), (50, 50), 15, 255, -1), Path(f"p/masks/{n}.png"))
    made = synthdet.generate(synthdet.extract("p").folder, count=20, **SMALL)
    with pytest.raises(SynthdetError, match="was cut from"):
        synthdet.train(made.folder, real="p")


def test_mix_leaves_out_the_photos_that_the_dataset_validates_on(fake, sprites):
    made = synthdet.generate(sprites, backgrounds=photos("p"), count=80, **SMALL)
    synthdet.train(made.folder, mix="p")
    generator, splits = synthdet.Generator(config=made.recipe), yolo_splits(synthdet.to_yolo(made.folder).folder)
    held_out = {generator[int(name)].annotation.group for name, split in splits.items() if split != "train"}
    mixed = {f"photo {each.image}" for each in fake.jobs[0].mix.dataset.annotations()}
    assert (len(held_out) > 0, mixed & held_out, len(mixed | held_out)) == (True, set(), 20)


def test_mix_leaves_out_copies_of_the_datasets_own_held_out_images(fake):
    synthdet.train(photos("ds"), mix=shutil.copytree("ds", "copy"))
    training = {name for name, split in yolo_splits(synthdet.to_yolo("ds").folder).items() if split == "train"}
    assert {Path(each.image).stem for each in fake.jobs[0].mix.dataset.annotations()} == training


def test_a_damaged_record_of_a_run_is_named(fake, dataset):
    (dataset / "runs/train").mkdir(parents=True)
    (dataset / "runs/train/unfinished.json").touch()
    with pytest.raises(SynthdetError, match=r"unfinished\.json is damaged"):
        synthdet.train(dataset, resume=True)


def test_evaluate_says_when_it_scores_on_the_datasets_own_photos(fake, sprites, caplog):
    synthdet.generate(sprites, backgrounds=photos("p", 3), count=3, **SMALL)
    weights = fake.weights(file=Path("output/runs/train/weights/best.pt"))
    synthdet.evaluate(weights, photos("others", 2, 50))
    assert "means nothing" not in caplog.text
    synthdet.evaluate(weights, "p")
    assert "means nothing" in caplog.text

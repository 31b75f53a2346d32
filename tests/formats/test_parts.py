"""A folder that is part of a dataset keeps that dataset's labels and split."""

import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from helpers import SMALL, box
from labelled import PHOTO, coco, folder_of, scene, splits_of, voc, yolo_files

from synthdet import SynthdetError, generate, to_yolo
from synthdet.extraction.inputs.photos import find_photos
from synthdet.sources.backgrounds import background_files

NAMES = {"classes.txt": "cat"}
YOLO = yolo_files("images/train/a.jpg", "images/val/b.jpg") | NAMES
VOC = {"Annotations/a.xml": voc("a.jpg"), "Annotations/b.xml": voc("b.jpg"), "train.txt": "a", "val.txt": "b"}
COCO = {f"annotations/instances_{split}2017.json": coco(name) for split, name in (("train", "a.jpg"), ("val", "b.jpg"))}


def training_photos(folder):
    """The labelled photos that are pasted on, which must be those that are cut from."""
    backgrounds = {file.stem for file, labels in background_files(Path(folder)).items() if labels}
    photos, _ = find_photos(Path(folder), {})
    assert {each.file.stem for each in photos if each.annotation} == backgrounds
    return backgrounds


@pytest.mark.parametrize(
    ("files", "part"),
    [
        (YOLO, "images"),
        (YOLO, "images/train"),
        (YOLO, "images/train/a.jpg"),
        (yolo_files("train/images/a.jpg", "valid/images/b.jpg") | {"train/classes.txt": "cat"}, "train/images"),
        (VOC | {"JPEGImages/a.jpg": PHOTO, "JPEGImages/b.jpg": PHOTO}, "JPEGImages"),
        (VOC | {"shelf/a.jpg": PHOTO, "shelf/b.jpg": PHOTO}, "shelf"),
        (COCO | {"train2017/a.jpg": PHOTO, "val2017/b.jpg": PHOTO}, "train2017"),
        ({"result.json": coco("images/a.jpg"), "images/a.jpg": PHOTO}, "images"),
    ],
)
def test_a_folder_of_images_keeps_its_labels_and_its_split(files, part):
    assert training_photos(folder_of(files) / part) == {"a"}


@pytest.mark.parametrize("names", [NAMES, {}])
def test_plain_photos_beside_a_dataset_stay_plain(names, caplog):
    folder = folder_of(yolo_files("images/a.jpg") | names | {"walls/w.jpg": PHOTO})
    assert background_files(folder / "walls") == {folder / "walls/w.jpg": None}
    assert not caplog.text


@pytest.mark.parametrize(("exported", "used"), [("data", "data/train"), ("data/train", "data")])
def test_a_split_holds_for_the_folders_above_and_below(exported, used):
    folder_of(yolo_files(*(f"train/{n}.jpg" for n in range(20)), "test/t.jpg") | {"train/classes.txt": "cat"})
    train = {stem for stem, split in splits_of(exported, "elsewhere/out").items() if split == "train"}
    assert training_photos(used) == train


def test_a_moved_dataset_s_export_tells_its_subfolder_the_split():
    folder_of(yolo_files(*(f"train/{n}.jpg" for n in range(20)), "test/t.jpg") | {"train/classes.txt": "cat"})
    train = {stem for stem, split in splits_of("data", None).items() if split == "train"}
    assert training_photos(Path(shutil.move("data", "moved"), "train")) == train


def test_near_identical_backgrounds_share_a_group():
    frames = {
        f"{clip}_{n}.jpg": scene(clip, (110, 100)).crop((n, 0, n + 100, 100)) for clip in "abcd" for n in range(3)
    }
    groups = defaultdict(set)
    for file, labels in background_files(folder_of(yolo_files(*frames) | frames | NAMES)).items():
        groups[labels.group].add(file.name)
    assert groups == {f"photo {clip}_0.jpg": {f"{clip}_{n}.jpg" for n in range(3)} for clip in "abcd"}


def test_a_video_among_labelled_backgrounds_is_named(caplog):
    assert len(background_files(folder_of(yolo_files("a.jpg") | NAMES | {"walk.mp4": b"film"}))) == 1
    assert "walk.mp4" in caplog.text


@pytest.mark.parametrize(
    ("files", "option"),
    [
        (yolo_files("images/a.jpg"), "--classes FILE"),
        ({"a.jpg": PHOTO, "a.json": [{"image": "a.jpg", "annotations": [box(0.5, 0.5, 0.2, 0.2)]}]}, "--units"),
        ({"a.jpg": PHOTO, "a.json": [{"image": "a.jpg", "annotations": [box(0, 0, 40, 40)]}]}, "--anchor"),
    ],
)
def test_generate_asks_for_no_option_that_it_lacks(sprites, files, option):
    with pytest.raises(SynthdetError, match=f"synthdet to-yolo .*data --out NEW`, adding {option}"):
        generate(sprites, backgrounds=folder_of(files), **SMALL)
    with pytest.raises(SynthdetError, match=f"Add {option}"):
        to_yolo("data")

"""Every way into training gives one answer to "is this image held out?"."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import mkdtemp

import cv2
import numpy as np
import pytest
from helpers import SMALL, save, tree
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import PHOTO, coco, folder_of, scene, splits_of, yolo_files
from PIL import Image

from synthdet import Generator, SynthdetError, generate
from synthdet.core.imaging.duplicates import find_copies
from synthdet.detector.data.real import image_files, open_mix
from synthdet.detector.training.self_training.images import open_unlabelled
from synthdet.extraction.inputs.photos import find_photos
from synthdet.sources import like
from synthdet.sources.backgrounds import background_files

NAMES = {"classes.txt": "cat"}


def measured_by_like(place):
    """The stem of each image that --like measures."""
    seen, measure = [], like.RealScenes.of

    def watch(annotations, only=None):
        seen.extend(annotations := list(annotations))
        return measure(annotations, only)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(like.RealScenes, "of", watch)
        Generator(like=place)
    return [Path(each.image) for each in seen]


WAYS_IN = {
    "extract": lambda place: [each.file for each in find_photos(place, {})[0]],
    "--backgrounds": background_files,
    "--unlabelled": lambda place: open_unlabelled(place, {}).usable,
    "--mix": lambda place: image_files(open_mix(place, {})),
    "--like": measured_by_like,
}
WITHOUT_LABELS = ["extract", "--backgrounds", "--unlabelled"]


def used(way, place):
    return {file.stem for file in WAYS_IN[way](Path(place))}


def layout(kind, folders):
    """The files of a dataset that has these images, by the name of each split's folder."""
    files = {}
    for folder, stems in folders.items():
        names = [f"{stem}.jpg" for stem in stems]
        if kind == "ultralytics":
            files |= yolo_files(*(f"images/{folder}/{name}" for name in names)) | NAMES
        elif kind == "roboflow":
            files |= yolo_files(*(f"{folder}/images/{name}" for name in names)) | NAMES
        elif kind == "coco":
            files |= {f"{folder}/{name}": PHOTO for name in names} | {f"{folder}/_annotations.coco.json": coco(*names)}
        elif kind == "lists":
            files |= yolo_files(*(f"all/{name}" for name in names)) | NAMES
            files[f"{folder}.txt"] = "\n".join(f"all/{name}" for name in names)
        elif kind == "data.yaml":
            place = "b" if folder == "train" else f"c{len(files)}"
            files |= yolo_files(*(f"{place}/{name}" for name in names))
            key = "train" if folder == "train" else "test" if "val:" in files.get("data.yaml", "") else "val"
            files["data.yaml"] = files.get("data.yaml", "names: [cat]\n") + f"{key}: {place}\n"
        elif kind == "classes":
            files |= {f"{folder}/mug/{name}": PHOTO for name in names}
        else:
            files |= {f"{folder}/{name}": PHOTO for name in names}
    return files


LABELLED, UNLABELLED = ["ultralytics", "roboflow", "coco", "lists", "data.yaml"], ["plain", "classes"]
HELD_OUT_NAMES = ["val", "valid", "test", "eval", "dev", "holdout", "hold-out", "testset", "val2017", "Test_Set"]


@settings(max_examples=40)
@given(
    st.sampled_from(LABELLED + UNLABELLED),
    st.lists(st.sampled_from(HELD_OUT_NAMES), min_size=0, max_size=2, unique=True),
    st.sampled_from([None, "bytes", "resized"]),
    st.randoms(use_true_random=False),
)
def test_no_held_out_pixel_reaches_training_from_any_part_of_any_layout(kind, names, copy, random):
    folders = {"train": [f"t{n}" for n in range(8)]} | {name: [f"h{at}a", f"h{at}b"] for at, name in enumerate(names)}
    root = folder_of(layout(kind, folders), Path(mkdtemp(dir="."), "data"))
    held_out = {file.stem for file in root.rglob("h*.jpg")}
    if names and copy:
        original, twin = min(root.rglob("h0a.jpg")), min(root.rglob("t0.jpg"))
        shutil.copy(original, twin) if copy == "bytes" else Image.open(original).resize((80, 80)).save(twin, quality=85)
        held_out.add("t0")
    if not names and kind in LABELLED:  # so an export makes the split
        held_out = {stem for stem, split in splits_of(root, root.with_name("out")).items() if split != "train"}
    parts = [root, *sorted(path for path in root.rglob("*") if path.is_dir() and any(path.rglob("*.jpg")))]
    for part in [*parts, *random.sample(sorted(root.rglob("*.jpg")), 2)]:
        free = {file.stem for file in ([part] if part.is_file() else part.rglob("*.jpg"))} - held_out
        for way in WAYS_IN if kind in LABELLED and part.is_dir() else WITHOUT_LABELS:
            if free:
                assert used(way, part) == free, (way, part)
            else:
                with pytest.raises(SynthdetError, match="held out"):
                    used(way, part)


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("kind", ["roboflow", "coco"])
def test_roboflows_valid_folder_is_refused(kind, way):
    yaml = {"data.yaml": "train: ../train/images\nval: ../valid/images\nnames: [cat]"} if kind == "roboflow" else {}
    folder_of(layout(kind, {"train": "ab", "valid": "cd"}) | yaml, "rf")
    splits_of("rf/valid")  # which splits it like any other folder, and must not free it
    with pytest.raises(SynthdetError, match=r"every image in .*rf.valid is held out"):
        used(way, "rf/valid")


@pytest.mark.parametrize("way", WITHOUT_LABELS)
def test_only_train_is_used_of_a_folder_without_labels(way):
    assert used(way, folder_of(layout("plain", {"train": "ab", "val": "c", "test": "d"}))) == {"a", "b"}


@pytest.mark.parametrize("way", WITHOUT_LABELS)
def test_a_class_named_test_and_a_folder_beside_a_project_s_splits_are_used(way):
    assert used(way, folder_of(layout("plain", {"test": "a", "mug": "b"}))) == {"a", "b"}
    assert used(way, folder_of(layout("plain", {"train": "a", "test": "b", "walls": "c"}), "p") / "walls") == {"c"}


@pytest.mark.parametrize("kind", ["ultralytics", "roboflow", "coco"])
@pytest.mark.parametrize(
    ("name", "split"),
    [("eval", "valid"), ("dev", "valid"), ("holdout", "test"), ("testset", "test"), ("final_check", None)],
)
def test_a_labelled_folder_beside_train_is_never_merged_into_it(kind, name, split, caplog):
    splits = splits_of(folder_of(layout(kind, {"train": "abcdefghij", name: "xyz"})))
    assert {splits.get(stem) for stem in "xyz"} == {split}
    assert ("Left out 3 images" in caplog.text) == (split is None)


def test_a_labelled_folder_of_trains_is_a_class():
    files = yolo_files("train/a.jpg", "train/b.jpg") | yolo_files("car/c.jpg", "car/d.jpg", row="1 0.5 0.5 0.2 0.2")
    assert splits_of(folder_of(files | {"classes.txt": "train\ncar"})).keys() == set("abcd")


@pytest.mark.parametrize("name", ["same", "other"])
def test_an_image_in_both_train_and_val_is_held_out_only_and_counted(name, caplog):
    files = layout("ultralytics", {"train": ["a", "b", name], "val": ["same", "z"]})
    folder = folder_of(files | {f"images/train/{name}.jpg": scene(1), "images/val/same.jpg": scene(1)})
    assert used("--backgrounds", folder) == {"a", "b"}
    assert "leaves out the 3 held-out images" in caplog.text
    assert {stem for stem, split in splits_of(folder).items() if split == "train"} == {"a", "b"}
    assert "Kept 1 image out of train" in caplog.text


@pytest.mark.parametrize("side", [10, 32])
def test_a_frame_in_which_a_small_object_has_moved_is_no_copy(side):
    frames = [np.array(scene("wall", (1920, 1080))) // 2 for _ in range(2)]
    for pixels, left in zip(frames, (100, 400), strict=True):
        pixels[200 : 200 + side, left : left + side] = 255, 0, 0
    first, second = (save(pixels, Path(f"{number}.jpg")) for number, pixels in enumerate(frames))
    smaller = save(Image.open(first).resize((640, 360)), Path("smaller.jpg"), quality=70)
    assert find_copies([second, smaller], [first]) == {smaller: first}


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_labelled_folder_beside_train_keeps_its_labels_when_it_is_named(way):
    folder_of(layout("ultralytics", {"train": "ab", "val": "c", "extra": "de"}))
    assert used(way, "data/images/extra") == {"d", "e"}
    assert all(background_files(Path("data/images/extra")).values())


def test_a_json_file_beside_train_s_is_never_merged_into_it():
    images = {f"images/{stem}.jpg": PHOTO for stem in "abcd"}
    lists = {"annotations/train.json": coco("a.jpg", "b.jpg", "c.jpg"), "annotations/final.json": coco("d.jpg")}
    assert splits_of(folder_of(images | lists)).keys() == set("abc")


def test_folders_and_exports_that_have_nothing_to_do_with_a_place_change_nothing():
    folder_of({"dev/photos/a.jpg": PHOTO, "test/b.jpg": PHOTO, "training/c.jpg": PHOTO}, "home")
    assert used("--backgrounds", "home/dev/photos") == {"a"}
    shutil.copytree(folder_of(layout("coco", {"all": "abcdefghij"}), "lab"), "twin")
    splits_of("lab", "try", split="40/60")
    train = {stem for stem, split in splits_of("lab", None, split="90/10").items() if split == "train"}
    assert (used("--backgrounds", "lab"), len(used("--backgrounds", "twin"))) == (train, 10)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_link_to_a_held_out_folder_is_refused():
    Path("link").symlink_to(folder_of(layout("plain", {"train": "a", "val_photos": "b"})) / "val_photos")
    with pytest.raises(SynthdetError, match="held out"):
        used("--backgrounds", "link")


TAGS = {
    "bt709": "-pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc bt709",
    "hlg": "-pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67",
}


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg command")
@pytest.mark.parametrize("tags", TAGS)
def test_frames_that_ffmpeg_took_from_a_video_are_recognised(tags):
    for number in range(12):
        colours = np.array(scene(number, (320, 240)))
        pixels = (0.25 * colours + 0.55 * colours.mean(axis=2, keepdims=True)).astype(np.uint8)  # as muted as a photo
        save(cv2.circle(pixels, (20 * number + 40, 120), 25, (20, 20, 20), -1), Path(f"in/{number:02d}.png"))
    for arguments in (f"-i in/%02d.png -frames:v 10 -c:v ffv1 {TAGS[tags]} clip.mkv", "-i clip.mkv -q:v 3 %02d.jpg"):
        subprocess.run(["ffmpeg", "-v", "error", *arguments.split()], check=True)
    frames, others = sorted(Path().glob("*.jpg")), [Path("in/10.png"), Path("in/11.png")]
    found = find_copies(frames + others, [Path("clip.mkv")])
    assert (len(found) >= 8, found.keys() <= set(frames)) == (True, True)


@pytest.mark.parametrize("out", ["real", "real/images"])
def test_generating_into_the_users_labelled_images_is_refused(sprites, out):
    before = tree(folder_of(yolo_files("images/a.jpg") | NAMES, "real"))
    with pytest.raises(SynthdetError, match="holds labelled images"):
        generate(sprites, out, count=2, overwrite=True, **SMALL)
    assert tree("real") == before


@pytest.mark.parametrize("place", ["state", "export", "moved with its export"])
def test_a_split_that_synthdet_0_5_recorded_is_taken_over(place, tmp_path, monkeypatch):
    """tests/split-0.5 is what that release wrote for these photos, with --split 60/20/20."""
    old = json.loads((Path(__file__).parents[1] / "split-0.5/split.json").read_bytes())
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "split-0.5/photos", "data"))
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path / "state")
    state = tmp_path / "state/splits" / f"{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:20]}.json"
    export = Path("out" if place == "export" else "data/yolo")
    if place == "state":
        folder_of({state.name: old}, state.parent)
    else:
        receipt = {"kind": "yolo", "fingerprint": "0", "options": {"shares": old["shares"]}}
        folder_of({"split.json": old, "receipt": receipt, "files": ""}, export / ".synthdet-export")
    expected = {Path(name).stem: split for name, split in old["placed"].items()}
    held_out = next(stem for stem, split in expected.items() if split == "test")
    Image.open(folder / f"{held_out}.png").save(
        folder / "renamed.png", compress_level=1
    )  # other bytes, the same pixels
    (folder / f"{held_out}.png").unlink()
    (folder / f"{held_out}.txt").rename(folder / "renamed.txt")
    expected["renamed"] = expected.pop(held_out)

    if place != "export":
        assert used("--backgrounds", folder) == {stem for stem, split in expected.items() if split == "train"}
    assert splits_of(folder) == expected
    assert not state.exists()
    assert splits_of(shutil.copytree(folder, "copy", ignore=shutil.ignore_patterns("yolo")), "again") == expected


def test_a_generated_dataset_keeps_the_shares_that_synthdet_0_5_recorded(dataset):
    expected = splits_of(shutil.copytree(dataset, "twin"), "first", split="50/30/20")
    old = {"shares": [0.5, 0.3, 0.2], "placed": {}, "by_content": {}, "digests": {}, "revision": 1}
    folder_of({".synthdet/split.json": old}, dataset)
    assert splits_of(dataset) == expected
    assert not (dataset / ".synthdet/split.json").exists()

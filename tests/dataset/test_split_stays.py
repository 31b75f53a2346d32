"""No held-out image ever reaches training."""

import csv
import json
import os
import shutil
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from helpers import SMALL, box, save, tree, yolo_splits
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import ROW, folder_of, scene, splits_of, yolo_files

from synthdet import Generator, SynthdetError, UsageError, generate, to_coco, to_createml, to_voc, to_yolo
from synthdet.dataset import frames
from synthdet.dataset.split import settled_splits, split_dataset
from synthdet.dataset.split_record import RECORD, Row, SplitRecord
from synthdet.formats.opening import open_dataset

NAMES = {"classes.txt": "cat\ndog\nfox"}
STEPS = st.lists(
    st.tuples(st.sampled_from(["delete", "add", "grow", "relabel"]), st.integers(0, 999)), min_size=4, max_size=7
)


def held_out_images(dataset):
    return {image for image, split in settled_splits(dataset).items() if split != "train"}


def photos(count, root="data"):
    return folder_of(yolo_files(*(f"{n}.jpg" for n in range(count))) | NAMES, root)


def exported_splits(folder, number):
    """In a format and at a place that depend on `number`."""
    write = [to_yolo, to_coco, to_createml, to_voc][number % 4]
    export = write(folder, [None, f"{folder}-{write.__name__}", mkdtemp(dir=".")][number % 3]).folder
    if write is to_voc:
        lists = {"train": "train", "valid": "val", "test": "test"}
        stems = {split: (export / f"ImageSets/Main/{name}.txt").read_text().split() for split, name in lists.items()}
        return {stem: split for split in stems for stem in stems[split]}
    return {file.stem: file.relative_to(export).parts[0] for file in export.glob("**/*.jpg")}


def assert_none_moves(folder, steps, change, split):
    known = splits_of(folder, f"{folder}-first", split=split)
    for number, (step, seed) in enumerate(steps):
        change(step, f"new{number}", np.random.default_rng(seed))
        now = exported_splits(folder, seed)
        assert {stem: known.setdefault(stem, split) for stem, split in now.items()} == now


@settings(max_examples=15)
@given(STEPS, st.sampled_from([None, "60/20/20"]), st.sampled_from([[""], ["train/"], ["train/", "valid/"]]))
def test_no_image_of_a_foreign_folder_changes_split(steps, split, parts):
    folder = folder_of(yolo_files(*(f"{parts[n % len(parts)]}{n}.jpg" for n in range(12))) | NAMES, mkdtemp(dir="."))

    def change(step, name, random):
        files = sorted(file for part in parts for file in (folder / part).glob("*.jpg"))
        if step in ("add", "grow"):
            folder_of(yolo_files(*(f"{parts[0]}{name}-{n}.jpg" for n in range(random.integers(1, 8)))), folder)
        for file in random.permutation(files)[: len(files) // 3]:
            if step == "delete":
                file.unlink()
            elif step == "relabel":
                file.with_suffix(".txt").write_text(f"{random.integers(3)}{ROW[1:]}")

    assert_none_moves(folder, steps, change, split)


@settings(max_examples=8)
@given(STEPS, st.sampled_from([None, "60/20/20"]))
def test_no_generated_image_changes_split(sprites, steps, split):
    folder = generate(sprites, mkdtemp(dir="."), count=24, **SMALL).folder
    listing = folder / "createml/annotations.json"

    def change(step, name, random):
        entries = json.loads(listing.read_text())
        if step == "grow":
            generate(sprites, folder, count=len(entries) + 9, **SMALL)
            return
        chosen = entries[random.integers(len(entries))]
        if step == "delete":
            entries.remove(chosen)
            (listing.parent / chosen["image"]).unlink()
        elif step == "relabel":
            chosen["annotations"] = [box(9, 9, 8, 8, name)]
        else:
            entries.append({"image": save(scene(name), listing.parent / f"{name}.jpg").name, "annotations": []})
        listing.write_text(json.dumps(entries))

    assert_none_moves(folder, sorted(steps, key=lambda step: step[0] != "grow"), change, split)  # edits end growth


def test_deleting_one_generated_image_moves_no_other(sprites):
    folder = generate(sprites, count=200, **SMALL).folder
    before, listing = splits_of(folder), folder / "createml/annotations.json"
    listing.write_text(json.dumps(json.loads(listing.read_text())[1:]))
    (folder / "createml/00000000.jpg").unlink()
    del before["00000000"]
    assert splits_of(folder, task="segment") == before


@pytest.mark.parametrize("is_generated", [True, False])
def test_shares_are_remembered_until_others_are_asked_for(dataset, is_generated):
    folder = dataset if is_generated else photos(40)
    first = splits_of(folder, "y", split="60/20/20")
    assert splits_of(folder, "y") == splits_of(folder, "z") == splits_of(folder, "y", split="60/20/20") == first
    assert Counter(first.values())["train"] == pytest.approx(24, abs=1)
    assert Counter(splits_of(folder, "y", split="85/10/5").values())["train"] == pytest.approx(34, abs=1)


def test_a_given_split_can_be_overruled_and_had_back():
    folder = folder_of(yolo_files("train/a.jpg", *(f"valid/{n}.jpg" for n in range(9))) | NAMES)
    came_with, asked = splits_of(folder), splits_of(folder, split="80/20")
    assert Counter(asked.values()) == {"train": 8, "valid": 2}
    assert (splits_of(folder), splits_of(folder, split="given")) == (asked, came_with)
    with pytest.raises(UsageError, match="came with no split"):
        to_yolo(photos(2, "other"), split="given")


@pytest.mark.parametrize("out", ["elsewhere", None])
def test_an_export_carries_the_split_when_the_folder_moves(out):
    before = splits_of(photos(30), out, split="60/20/20")
    shutil.move(photos(40), "moved")
    Path("moved", RECORD).unlink()
    assert before.items() <= splits_of("moved", out or "new").items()


def test_the_split_is_one_visible_file_that_travels_with_the_folder(sprites):
    before, state = tree(photos(20)), tree(os.environ["XDG_STATE_HOME"])
    splits = splits_of("data", "elsewhere", split="50/50")
    assert (tree("data").keys() - before.keys(), tree(os.environ["XDG_STATE_HOME"])) == ({"synthdet-split.tsv"}, state)
    with Path("data/synthdet-split.tsv").open(newline="") as file:
        assert {Path(row[1]).stem: row[0] for row in list(csv.reader(file, "excel-tab"))[2:]} == splits
    shutil.copytree("data", "copy")
    for name in ("data", "copy"):
        generate(sprites, f"on-{name}", backgrounds=name, count=12, **SMALL)
    assert tree("on-data/createml") == tree("on-copy/createml")


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\t\r\n").encode("utf-8-sig"), str.encode])
def test_the_file_may_be_edited_in_a_spreadsheet(saved):
    splits, file = splits_of(photos(20), split="50/50"), Path("data/synthdet-split.tsv")
    moved = next(stem for stem, split in splits.items() if split == "train")
    file.write_bytes(saved(file.read_text().replace(f"train\t{moved}.jpg", f"test\t{moved}.jpg")))
    assert splits_of("data") == splits | {moved: "test"}


def test_a_folder_that_cannot_be_written_has_its_split_in_the_export(monkeypatch, caplog):
    before, write = tree(photos(20)), SplitRecord.write

    def refuse(record, file):
        if file.parent == Path("data"):
            raise PermissionError
        write(record, file)

    monkeypatch.setattr(SplitRecord, "write", refuse)
    assert splits_of("data", split="50/50") == splits_of("data")
    assert tree("data") == before
    assert "only out remembers the split" in caplog.text


def test_a_dataset_is_not_grown_on_photos_that_a_new_split_holds_out(sprites):
    generate(sprites, backgrounds=photos(20), like="data", count=8, **SMALL)
    to_yolo("data", "elsewhere")
    with pytest.raises(SynthdetError, match="have since been put in valid or test"):
        generate(sprites, backgrounds="data", like="data", count=16, **SMALL)


def test_a_new_image_that_is_like_a_held_out_one_never_goes_to_train():
    folder_of(yolo_files("a.jpg", "b.jpg", "c.jpg") | NAMES | {"b.jpg": scene("clip"), "c.jpg": scene("clip")})
    SplitRecord(rows=(Row("train", "a.jpg"), Row("train", "b.jpg"), Row("valid", "c.jpg"))).write(Path("data", RECORD))
    folder_of(yolo_files("d.jpg") | {"d.jpg": scene("clip", (110, 110)).crop((1, 1, 109, 109))})
    assert splits_of("data") == {"a": "train", "b": "train", "c": "valid", "d": "valid"}


@pytest.mark.parametrize(
    "name", ["{scene}_{x}_{y}.jpg", "P000{scene}__1__{x}___{y}.png", "site{scene}_r{row}_c{column}.jpg"]
)
def test_overlapping_tiles_of_a_scene_stay_in_one_split(name):
    tiles = {
        name.format(scene=number, x=x, y=y, row=y // 64, column=x // 64): (
            number,
            scene(number, (256, 256)).crop((x, y, x + 128, y + 128)),
        )
        for number in range(6)
        for y in (0, 64, 128)
        for x in (0, 64, 128)
    }
    splits = splits_of(folder_of(yolo_files(*tiles) | {file: tile for file, (_, tile) in tiles.items()} | NAMES))
    by_scene = {(number, splits[Path(file).stem]) for file, (number, _) in tiles.items()}
    assert len(by_scene) == 6
    assert {"train", "valid"} <= {split for _, split in by_scene}


@pytest.mark.parametrize("name", ["IMG_20240105_101{}{}.jpg", "cat_{}_{}.jpg"])
def test_photos_that_are_merely_numbered_are_no_tiles(name):
    splits = splits_of(folder_of(yolo_files(*(name.format(*divmod(n, 5)) for n in range(20))) | NAMES))
    assert Counter(splits.values())["train"] == 17


def test_a_renamed_image_keeps_its_split():
    before = splits_of(photos(30))
    for file in list(Path("data").glob("[0-9]*")):
        file.rename(file.with_stem(f"photo{99 - int(file.stem)}"))
    assert {str(99 - int(stem[5:])): split for stem, split in splits_of("data").items()} == before


@pytest.mark.parametrize("step", [-1, 1])
def test_renumbered_images_keep_their_splits(step):
    before = splits_of(photos(20), split="60/20/20")
    for suffix in ("jpg", "txt"):
        Path(f"data/0.{suffix}").unlink()
        for number in range(1, 20)[::-step]:
            Path(f"data/{number}.{suffix}").rename(f"data/{number + step}.{suffix}")
    expected = {str(number + step): before[str(number)] for number in range(1, 20)}
    assert held_out_images(open_dataset("data")) == {f"{stem}.jpg" for stem in expected if expected[stem] != "train"}
    assert splits_of("data") == splits_of("data") == expected


def test_a_retouched_image_keeps_its_split():
    before = splits_of(photos(20), split="60/20/20")
    folder_of({f"{number}.jpg": scene(number) for number in range(20)})
    assert splits_of("data") == before


def test_the_split_of_an_export_by_an_earlier_release_is_kept():
    splits = {str(n): ["train", "valid", "test"][n % 3] for n in range(9)}
    files = yolo_files(*(f"{split}/images/{stem}.jpg" for stem, split in splits.items()))
    index = "".join(json.dumps([name, 0]) + "\n" for name in files if name.endswith(".jpg"))
    metadata = {"kind": "yolo", "fingerprint": "0", "options": {"shares": None}}
    images = {name: content for name, content in files.items() if name.endswith(".jpg")}
    folder_of(images | {".synthdet-export/receipt": metadata, ".synthdet-export/files": index}, "data/yolo")
    assert splits.items() <= splits_of(photos(12)).items()


def test_held_out_images_are_those_given_or_placed(dataset):
    for folder in (photos(20), dataset):
        before, at_first = tree("."), held_out_images(open_dataset(folder))
        assert tree(".") == before
        held_out = {f"{stem}.jpg" for stem, split in splits_of(folder, f"{folder}-out").items() if split != "train"}
        assert held_out_images(open_dataset(folder)) == held_out != set()
        assert at_first == (held_out if folder == dataset else set())  # generating fixes the split
    given_split = folder_of(yolo_files("train/a.jpg", "val/b.jpg") | NAMES, "given")
    assert held_out_images(open_dataset(given_split)) == {"val/b.jpg"}


def clip(number, length, name="clip{number}_{frame}.jpg"):
    """A slow pan, with noise."""
    wide, random = np.asarray(scene(number, (130, 100)), float), np.random.default_rng(number)
    for frame in range(length):
        pixels = (wide[:, frame : frame + 100] + random.normal(0, 4, (100, 100, 3))).clip(0, 255).astype(np.uint8)
        file = save(pixels, Path("data", name.format(number=number, frame=frame)))
        file.with_suffix(".txt").write_text(ROW)
    return folder_of(NAMES)


@pytest.mark.parametrize("name", ["clip{number}_{frame}.jpg", "{frame}-shuffled{number}_.jpg"])
@pytest.mark.parametrize("all_pairs", [4096, 0])
def test_a_clip_stays_in_one_split_as_it_grows(name, all_pairs, monkeypatch):
    monkeypatch.setattr(frames, "ALL_PAIRS", all_pairs)  # 0 takes the way of a large dataset
    monkeypatch.setattr(frames, "BLOCK", 24)
    for length in (8, 10):
        for number in range(6):
            clip(number, length, name)
        clips = {(stem.partition("_")[0][-1], split) for stem, split in splits_of("data").items()}
        assert len(clips) == 6
        assert {"train", "valid"} <= {split for _, split in clips}


def test_one_long_clip_is_cut_into_runs_and_the_user_is_told(caplog):
    assert set(splits_of(clip(0, 30)).values()) == {"train", "valid", "test"}
    assert "30 images are near-identical" in caplog.text


def test_no_generated_background_is_in_two_splits():
    made = generate(config="photo", count=1000, size="48x48", objects=1, workers=1)
    splits, generator = yolo_splits(to_yolo(made.folder).folder), Generator(config=made.recipe)
    by_background = defaultdict(set)
    for index in range(made.images):
        by_background[generator.planner.plan(index).background].add(splits[f"{index:08d}"])
    assert len(by_background) < 600
    assert {len(each) for each in by_background.values()} == {1}
    assert Counter(splits.values()) == pytest.approx({"train": 850, "valid": 100, "test": 50}, abs=10)


def test_the_images_on_one_labelled_photo_share_a_split(dataset):
    plain = open_dataset(dataset)
    first = next(iter(plain.annotations()))
    annotations = [replace(first, group=f"photo {index * 7 % 40}") for index in range(400)]
    pairs = split_dataset(replace(plain, annotations=lambda: annotations)).images
    assert Counter(split for _, split in {(each.group, split) for each, split in pairs}) == {
        "train": 34,
        "valid": 4,
        "test": 2,
    }

"""What an export may and may not do to the disk."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import box, createml, tree

from synthdet import SynthdetError, to_coco, to_yolo


def test_a_rerun_leaves_nothing_of_the_earlier_export():
    to_yolo(createml(Path("many"), {f"{n}.jpg": [box(9, 9, 8, 8, f"class {n % 2}")] for n in range(25)}), "out")
    Path("out/train/labels.cache").write_bytes(b"stale")
    few = createml(Path("few"), {"x.jpg": [box(9, 9, 8, 8)], "y.jpg": [box(9, 9, 8, 8)]})
    assert tree(to_yolo(few, "out").folder) == tree(to_yolo(few, "fresh").folder)


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_run_leaves_the_earlier_export_whole(dataset, monkeypatch, error):
    before = tree(to_yolo(dataset).folder)

    def fail(*_):
        raise error

    monkeypatch.setattr(os, "link", fail)
    monkeypatch.setattr(shutil, "copyfile", fail)
    for out in (None, "new"):
        with pytest.raises(error):
            to_yolo(dataset, out, split="50/50/0")
    assert tree(dataset / "yolo") == before
    assert not Path("new").exists()


@pytest.mark.parametrize(
    "out", ["mine", "mine/notes.txt", "absent/../mine", "output", "output/createml", "output/createml/yolo", "."]
)
def test_a_target_that_is_not_ours_is_refused(dataset, out):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("mine")
    before = tree(".")
    with pytest.raises(SynthdetError, match="--out"):
        to_yolo(dataset, out)
    assert tree(".") == before


def test_the_users_files_in_an_export_are_never_lost(dataset):
    export = to_yolo(dataset).folder
    (export / "notes.txt").write_text("mine")
    to_yolo(dataset)
    (export / "train/images/mine.jpg").write_text("mine")
    with pytest.raises(SynthdetError, match=r"would lose .*mine\.jpg"):
        to_yolo(dataset)
    assert (export / "notes.txt").read_text() == (export / "train/images/mine.jpg").read_text() == "mine"


@pytest.mark.parametrize("name", ["train/labels/00000000.txt", "data.yaml", "train/embeddings.npy", "train/.notes"])
def test_corrections_and_unknown_files_stop_a_rerun(dataset, name):
    (to_yolo(dataset).folder / name).write_text("mine")
    with pytest.raises(SynthdetError, match="would lose"):
        to_yolo(dataset)
    assert (dataset / "yolo" / name).read_text() == "mine"


def test_one_format_never_replaces_another(dataset):
    with pytest.raises(SynthdetError, match="holds coco"):
        to_yolo(dataset, to_coco(dataset).folder)


def test_our_images_are_linked_and_the_users_are_copied(dataset):
    theirs = createml(Path("theirs"), {"a.jpg": [box(9, 9, 8, 8)]})
    before = tree(dataset), tree(theirs)
    assert {file.stat().st_nlink for file in to_yolo(dataset / "createml", "a").folder.glob("*/images/*")} == {2}
    assert {file.stat().st_nlink for file in to_yolo(theirs, "b").folder.glob("*/images/*")} == {1}
    assert (tree(dataset), tree(theirs)) == before


def test_images_are_copied_where_links_fail(dataset, monkeypatch):
    linked = tree(to_yolo(dataset, "linked").folder)

    def refuse(*_):
        raise OSError("cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    assert tree(to_yolo(dataset, "copied").folder) == linked

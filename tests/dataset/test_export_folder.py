"""What an export may and may not do to the disk."""

import itertools
import operator
import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from helpers import box, createml, tree
from PIL import Image

from synthdet import SynthdetError, to_coco, to_yolo


def test_a_rerun_leaves_nothing_of_the_earlier_export():
    to_yolo(createml(Path("many"), {f"{n}.jpg": [box(9, 9, 8, 8, f"class {n % 2}")] for n in range(25)}), "out")
    Path("out/train/labels.cache").write_bytes(b"stale")
    few = createml(Path("few"), {"x.jpg": [box(9, 9, 8, 8)], "y.jpg": [box(9, 9, 8, 8)]})
    assert tree(to_yolo(few, "out").folder) == tree(to_yolo(few, "fresh").folder)


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_run_leaves_the_earlier_export_whole(dataset, monkeypatch, error):
    before = tree(to_yolo(dataset).folder)

    def fail_midway(source, target):
        if next(calls) == 10:
            raise error
        shutil.copyfile(source, target)

    monkeypatch.setattr("synthdet.formats.write.exporting.copy_file", fail_midway)
    for out in (None, "new"):
        calls = itertools.count()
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


def test_editing_an_exports_images_changes_nothing_else_and_is_not_undone(dataset):
    yolo, coco = to_yolo(dataset).folder, to_coco(dataset).folder
    before = tree(dataset / "createml"), tree(coco)
    for file in yolo.glob("*/images/*"):
        Image.open(file).resize((48, 40)).save(file)
    edited = tree(yolo)
    with pytest.raises(SynthdetError, match=r"would lose .*\.jpg"):
        to_yolo(dataset)
    assert (tree(dataset / "createml"), tree(coco), tree(yolo)) == (*before, edited)


def test_an_edited_image_is_noticed_in_an_export_of_an_earlier_release(dataset):
    index = to_yolo(dataset).folder / ".synthdet-export/files"
    index.write_text(re.sub(r'jpg", \d+', 'jpg", 0', index.read_text()))  # it had no checksums of images
    os.utime(index, (0, 0))
    Image.new("RGB", (48, 40)).save(dataset / "yolo/train/images/00000000.jpg")
    with pytest.raises(SynthdetError, match=r"changed: \S*00000000\.jpg\. To keep"):
        to_yolo(dataset)


def test_a_copied_export_does_not_pass_for_an_edited_one(dataset):
    shutil.copytree(to_yolo(dataset).folder, "copy", copy_function=shutil.copyfile)
    assert tree(to_yolo(dataset, "copy").folder) == tree(dataset / "yolo")


def test_files_that_the_user_deleted_are_not_put_back_in_silence(dataset, caplog):
    (to_yolo(dataset).folder / "train/images/00000000.jpg").unlink()
    to_yolo(dataset)
    assert "1 file had been deleted" in caplog.text


def test_a_corrected_yolo_export_is_read_with_its_corrections(dataset):
    export = to_yolo(dataset).folder
    total = to_coco(export, "before").objects
    with (export / "train/labels/00000000.txt").open("a") as labels:
        labels.write("0 .5 .5 .9 .9\n")
    assert to_coco(export, "after").objects == total + 1


def failing_rename(monkeypatch, fails, error=PermissionError):
    rename, calls = os.rename, itertools.count()

    def fail(source, target):
        if fails(next(calls)):
            raise error
        rename(source, target)

    monkeypatch.setattr(os, "rename", fail)


@pytest.mark.parametrize("fails", [operator.eq, operator.le], ids=["once", "from then on"])
def test_a_rename_that_fails_at_any_step_leaves_the_earlier_export_whole(dataset, monkeypatch, fails):
    to_yolo(dataset)
    before = tree(dataset)
    for step in range(14):  # seven entries leave, and seven arrive
        with monkeypatch.context() as patch, pytest.raises(PermissionError):
            failing_rename(patch, partial(fails, step))
            to_yolo(dataset, split="50/25/25")
        assert tree(dataset) == before


@pytest.mark.parametrize("step", [1, 5, 9, 13])
def test_a_swap_that_was_killed_is_undone_by_the_next_run(dataset, monkeypatch, step):
    before = tree(to_yolo(dataset).folder)
    rename, calls = os.rename, itertools.count()

    def photograph(source, target):  # the disk as a kill would leave it
        if next(calls) == step:
            shutil.copytree(dataset / "yolo", "killed")
        rename(source, target)

    monkeypatch.setattr(os, "rename", photograph)
    to_yolo(dataset, task="obb")
    with pytest.raises(SynthdetError, match="holds yolo"):
        to_coco(dataset, "killed")
    assert tree("killed") == before


def test_images_are_copies_unless_links_are_asked_for(dataset):
    def links(export):
        return {file.stat().st_nlink for file in export.folder.glob("*/images/*")}

    assert links(to_yolo(dataset / "createml", "copied")) == {1}
    assert links(to_yolo(dataset, "linked", link=True)) == {2}
    theirs = createml(Path("theirs"), {"a.jpg": [box(9, 9, 8, 8)]})
    (theirs / "a.jpg").write_bytes((theirs / "a.jpg").read_bytes() + b"tail")  # which a trainer would repair
    before = tree(theirs)
    assert links(to_yolo(theirs, "b", link=True)) == {1}
    assert before.items() <= tree(theirs).items()


def test_images_are_copied_where_links_fail(dataset, monkeypatch):
    linked = tree(to_yolo(dataset, "linked", link=True).folder)

    def refuse(*_):
        raise OSError("cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    assert tree(to_yolo(dataset, "copied", link=True).folder) == linked


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for Linux's FICLONE")
def test_a_reflink_is_used_where_the_file_system_has_them(dataset, monkeypatch):
    copied = tree(to_yolo(dataset, "copied").folder)
    monkeypatch.setattr("fcntl.ioctl", lambda target, _, source: target.write(os.read(source, 1 << 20)))
    monkeypatch.delattr(os, "sendfile")
    monkeypatch.delattr(shutil, "copyfileobj")
    assert tree(to_yolo(dataset, "cloned").folder) == copied

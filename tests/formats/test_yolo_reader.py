import json
from pathlib import Path

import pytest
from helpers import yolo_rows
from labelled import PHOTO, ROW, converted, folder_of, rows_of, yolo_files
from pycocotools import mask as coco_masks

from synthdet import SynthdetError, to_coco, to_yolo
from synthdet.formats.opening import holds_labels, open_dataset

BOX, CAT = "0 .7 .7 .2 .2", "cat 0.7 0.7 0.2 0.2"
PETS = "train: images\nval: images\nnames: [cat, dog]\n"


def labelled(*rows, settings=""):
    return folder_of(yolo_files("images/a.jpg", row="\n".join(rows)) | {"data.yaml": PETS + settings})


@pytest.mark.parametrize(
    ("points", "settings"),
    [
        (".65 .65 .75 .75", "kpt_shape: [2, 2]"),
        (".65 .65 2 .75 .75 1", "kpt_shape: [2, 3]"),
        (".65 .65 2.0 0 0 0", ""),
    ],
)
def test_keypoints_are_left_out(points, settings, caplog):
    assert rows_of(labelled(f"{BOX} {points}", settings=settings)) == {"a": [CAT]}
    assert "keypoints are left out" in caplog.text


@pytest.mark.parametrize(
    ("rows", "confidence"),
    [
        ([f"{BOX} .87"], 0.87),
        ([f"{BOX} .87 1", "1 .2 .2 .1 .1 .5 2"], 0.87),
        ([f"{BOX} .87 1", "1 .2 .2 .1 .1 .5"], 0.87),
        ([f"{BOX} 0", "1 .2 .2 .1 .1 7"], None),
        (["0 .6 .6 .8 .6 .8 .8 .6 .8 .87"], 0.87),
        (["0 .6 .6 .8 .6 .8 .8 .6 .8 .87 3"], 0.87),
    ],
)
def test_predictions_and_tracks_give_their_box(rows, confidence):
    assert rows_of(labelled(*rows))["a"][0] == CAT
    assert next(iter(open_dataset("data").annotations())).objects[0].confidence == confidence


def test_coco_keeps_a_confidence():
    file = to_coco(labelled(f"{BOX} .87")).folder / "train/_annotations.coco.json"
    assert json.loads(file.read_text())["annotations"][0]["score"] == 0.87


def test_a_triangle_is_settled_by_the_other_rows_or_named():
    with pytest.raises(SynthdetError, match=r"a\.txt, line 1: .*a triangle, or a box with a confidence and a track id"):
        converted(labelled(f"{BOX} .87 1"))
    assert rows_of(labelled(f"{BOX} .87 1", "1 .1 .1 .3 .1 .3 .3 .1 .3"))["a"][0] == "cat 0.535 0.6 0.67 0.8"


def test_polygons_become_coco_masks():
    file = to_coco(labelled("0 .1 .1 .5 .1 .5 .3 .3 .3 .3 .5 .1 .5")).folder / "train/_annotations.coco.json"
    pixels = coco_masks.decode(json.loads(file.read_text())["annotations"][0]["segmentation"])
    assert (pixels.sum(), pixels[10:30, 10:50].all(), pixels[30:50, 10:30].all()) == (1200, True, True)


@pytest.mark.parametrize("task", ["segment", "obb"])
def test_a_box_among_polygons_is_written_as_a_rectangle(task, caplog):
    rows = yolo_rows(to_yolo(labelled("0 .1 .1 .5 .1 .5 .3", BOX), task=task).folder)
    assert rows["a"][1] == "0 0.6 0.6 0.8 0.6 0.8 0.8 0.6 0.8"
    assert "as a rectangle for 1 object with no mask" in caplog.text


@pytest.mark.parametrize("own", [{"pets.yaml": PETS}, {"obj.names": "cat\ndog"}])
def test_a_folders_own_names_outrank_those_above(own):
    folder_of({"data.yaml": "train: images\nval: images\nnames: [helmet, vest]", "classes.txt": "helmet\nvest"}, "dl")
    assert to_yolo(folder_of(yolo_files("images/a.jpg") | own, "dl/pets")).classes == ("cat", "dog")


@pytest.mark.parametrize("lists", ["train: images", "train: ../train/images", "path: /x\ntrain: train.txt", ""])
def test_a_data_yaml_above_counts_only_if_it_lists_the_folder(lists):
    folder_of({"data.yaml": f"{lists}\nnames: [helmet]", "train.txt": "./images/a.jpg"}, "dl")
    folder = folder_of(yolo_files("images/a.jpg"), "dl/pets")
    with pytest.raises(SynthdetError, match=r"no class names.*--classes"):
        to_yolo(folder)
    Path("dl/data.yaml").write_text("test: ../pets/images\nnames: [cat]")
    assert to_yolo(folder).classes == ("cat",)


def test_a_classes_txt_directly_above_serves_a_folder_with_no_names():
    folder_of({"classes.txt": "cat"} | yolo_files("real/images/a.jpg", "deeper/real/images/a.jpg"), "task")
    assert to_yolo("task/real").classes == ("cat",)
    with pytest.raises(SynthdetError, match="no class names"):
        to_yolo("task/deeper/real")


def test_each_dataset_in_a_folder_keeps_its_own_numbering():
    files = yolo_files("one/a.jpg", "two/b.jpg") | {"one/classes.txt": "cat\ndog", "two/classes.txt": "dog\ncat"}
    assert {stem: rows[0][:3] for stem, rows in rows_of(folder_of(files)).items()} == {"a": "cat", "b": "dog"}


def test_only_an_image_among_labelled_ones_is_taken_to_be_empty(caplog):
    files = yolo_files("train/images/a.jpg", "train/images/b.jpg") | {"data.yaml": "names: [cat]"}
    strays = ["valid/images/c.jpg", "test/images/d.jpg", "runs/detect/train/val_batch0_pred.jpg"]
    folder = folder_of(files | dict.fromkeys([*strays, "train/images/empty.jpg"], PHOTO) | {"valid/label/c.txt": ROW})
    assert {stem: len(rows) for stem, rows in rows_of(folder).items()} == {"a": 1, "b": 1, "empty": 0}
    for said in ("Left out 3 images with no YOLO label file", "Read 1 image with no label file", "valid/label/c.txt"):
        assert said in caplog.text


def test_masks_beside_the_images_are_no_images(caplog):
    folder = folder_of(yolo_files("images/a.jpg") | {"masks/a_0.png": PHOTO, "classes.txt": "cat"})
    assert (open_dataset(folder).count, caplog.text) == (1, "")


def test_a_damaged_image_is_an_error_unless_the_caller_can_do_without_it(caplog):
    folder = folder_of(yolo_files("a.jpg", "b.jpg") | {"b.jpg": b"no picture", "classes.txt": "cat"})
    assert holds_labels(folder)
    with pytest.raises(SynthdetError, match=r"b\.jpg: not a picture"):
        open_dataset(folder)
    assert open_dataset(folder, skip_unreadable=True).count == 1
    assert "b.jpg" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0 0,7 0,7 0,2 0,2", "decimals with a point"),
        ("0;.7;.7;.2;.2", "spaces between the numbers"),
        ("0 70 70 20 20", "not as pixels"),
        ("2 .7 .7 .2 .2", "class 2 has no name"),
        ("cat .7 .7 .2 .2", "is no YOLO row"),
        ("0 .7 .7 .2", "is no YOLO row"),
        ("0 .7 .7 .2 nan", "is no YOLO row"),
        (f"{BOX} 87.5", "neither a coordinate nor a confidence"),
    ],
)
def test_a_faulty_row_is_explained(row, message):
    with pytest.raises(SynthdetError, match=rf"a\.txt, line 2: .*{message}"):
        to_yolo(labelled(BOX, row))


def test_a_data_yaml_entry_is_matched_in_any_letter_case_or_else_named(caplog):
    settings = "train: one\nval: TWO\ntest: three\nnames: [cat]"
    folder = folder_of(yolo_files("one/a.jpg", "two/b.jpg") | {"data.yaml": settings})
    assert open_dataset(folder).given_splits == {"one/a.jpg": "train", "two/b.jpg": "valid"}
    assert "lists `three`, where data has no images" in caplog.text

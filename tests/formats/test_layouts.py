"""Folders laid out as each tool documents them. In each, a and b are train, c and d valid, and e test."""

import pytest
from labelled import PHOTO, ROW, coco, converted, folder_of, splits_of, voc, yolo_files

from synthdet import SynthdetError
from synthdet.formats.opening import holds_labels

CAT = "cat 0.3 0.3 0.4 0.2"
STEMS = {"train": "ab", "valid": "cd", "test": "e"}
SPLITS = {stem: split for split, stems in STEMS.items() for stem in stems}
NAMES = "names:\n  0: cat\n  1: dog\n"
BOX = {"label": "cat", "coordinates": {"x": 30, "y": 30, "width": 40, "height": 20}}


def by_split(files, names=("train", "valid", "test")):
    """The union of `files(name, images)` over the splits, under a tool's names for them."""
    parts = [files(name, [f"{stem}.jpg" for stem in stems]) for name, stems in zip(names, STEMS.values(), strict=True)]
    return {path: content for part in parts for path, content in part.items()}


def photos(folder, images):
    return {f"{folder}/{image}": PHOTO for image in images}


def paths(folder, images):
    return [f"{folder}/{image}" for image in images]


def flat(pattern):
    return [pattern.format(stem) for stem in SPLITS]


def xml_files(folder, images, **options):
    return {f"{folder}/{image[0]}.xml": voc(image, **options) for image in images}


SHORT, CVAT = ("train", "val", "test"), ("Train", "Validation", "Test")
PARENT = [{"id": 0, "name": "pets", "supercategory": "none"}, {"id": 1, "name": "cat", "supercategory": "pets"}]
WITH_SPLITS = {
    "Roboflow YOLO": by_split(lambda split, images: yolo_files(*paths(f"{split}/images", images)))
    | {"data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnc: 2\nnames: ['cat', 'dog']"}
    | {"README.dataset.txt": "# Pets", "README.roboflow.txt": "Pets - v1"},
    "Roboflow Darknet": by_split(
        lambda split, images: yolo_files(*paths(split, images)) | {f"{split}/_darknet.labels": "cat\ndog"}
    ),
    "Roboflow COCO": by_split(
        lambda split, images: (
            photos(split, images) | {f"{split}/_annotations.coco.json": coco(*images, categories=PARENT)}
        )
    ),
    "Roboflow VOC": by_split(lambda split, images: photos(split, images) | xml_files(split, images)),
    "Roboflow CreateML": by_split(
        lambda split, images: (
            photos(split, images)
            | {f"{split}/_annotations.createml.json": [{"image": image, "annotations": [BOX]} for image in images]}
        )
    ),
    "CVAT YOLO 1.1": by_split(
        lambda split, images: (
            yolo_files(*paths(f"obj_{split}_data", images))
            | {f"{split}.txt": "\n".join(paths(f"data/obj_{split}_data", images))}
        )
    )
    | {"obj.names": "cat\ndog\n", "obj.data": "classes = 2\ntrain = data/train.txt\nnames = data/obj.names"},
    "CVAT YOLO 1.1, without its lists": by_split(lambda split, images: yolo_files(*paths(f"obj_{split}_data", images)))
    | {"obj.names": "cat\ndog\n"},
    "CVAT Ultralytics": by_split(
        lambda split, images: (
            yolo_files(*paths(f"images/{split}", images))
            | {f"{split}.txt": "\n".join(paths(f"data/images/{split}", images))}
        ),
        CVAT,
    )
    | {"data.yaml": f"path: .\nTrain: Train.txt\nValidation: Validation.txt\nTest: Test.txt\n{NAMES}"},
    "CVAT COCO": by_split(
        lambda split, images: (
            photos(f"images/{split}", images) | {f"annotations/instances_{split}.json": coco(*images)}
        ),
        CVAT,
    ),
    "CVAT VOC": by_split(
        lambda split, images: (
            photos("JPEGImages", images)
            | xml_files("Annotations", images, box=(10.0, 20.0, 50.0, 40.0))
            | {f"ImageSets/Main/{split}.txt": "\n".join(image[0] for image in images)}
        ),
        CVAT,
    )
    | {"labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\ncat:128,0,0::"},
    "Ultralytics folders": by_split(lambda split, images: yolo_files(*paths(f"images/{split}", images)), SHORT)
    | {"pets.yaml": f"path: ../datasets/pets\ntrain: images/train\nval: images/val\ntest: images/test\n{NAMES}"},
    "Ultralytics lists": yolo_files(*flat("images/{}.jpg"))
    | {"one.txt": "./images/a.jpg\n./images/b.jpg", "two.txt": "images\\c.jpg\r\nimages\\d.jpg\r\n"}
    | {
        "three.txt": "/content/pets/images/e.jpg",
        "data.yaml": f"train: one.txt\nval: two.txt\ntest: three.txt\n{NAMES}",
    },
    "Ultralytics, several folders a split": yolo_files(*(f"{stem}/images/{stem}.jpg" for stem in SPLITS))
    | {"data.yaml": f"train: [a/images, b/images]\nval:\n- /content/c/images\n- C:\\x\\d\ntest: e\n{NAMES}"},
    "Ultralytics autosplit": yolo_files(*flat("images/{}.jpg"))
    | by_split(lambda split, images: {f"autosplit_{split}.txt": "\n".join(paths("./images", images))}, SHORT)
    | {"classes.txt": "cat"},
    "YOLO with COCO's folders": by_split(
        lambda split, images: yolo_files(*paths(f"images/{split}2017", images)) | {"classes.txt": "cat"}, SHORT
    ),
    "YOLO, inside a folder that is named like a split": by_split(
        lambda split, images: yolo_files(*paths(f"training_data/{split}/images", images)) | {"classes.txt": "cat"}
    ),
    "COCO 2017": by_split(
        lambda split, images: (
            photos(f"{split}2017", images)
            | {f"annotations/{task}_{split}2017.json": coco(*images) for task in ("instances", "person_keypoints")}
            | {f"annotations/captions_{split}2017.json": {"images": [], "annotations": []}}
        ),
        SHORT,
    ),
    "COCO, a file for each split": dict.fromkeys(flat("photos/{}.jpg"), PHOTO)
    | by_split(lambda split, images: {f"pets_{split}.json": coco(*images)}, SHORT),
    "VOC 2007": dict.fromkeys(flat("VOC2007/JPEGImages/{}.jpg") + flat("VOC2007/SegmentationObject/{}.png"), PHOTO)
    | xml_files("VOC2007/Annotations", flat("{}.jpg"))
    | {
        f"VOC2007/ImageSets/{name}.txt": "\n".join(stems)
        for name, stems in {
            **{"Main/train": "ab", "Main/val": "cd", "Main/trainval": "abcd", "Main/test": "e", "Layout/val": "a"},
            **{"Main/train_val": ["a -1"], "Main/cat_val": ["a  1"]},
        }.items()
    },
}
SERVER = "..\\..\\label-studio\\media\\upload\\4\\{}.jpg"
WITHOUT_SPLITS = {
    "Label Studio YOLO": yolo_files(*flat("images/{}.jpg"))
    | {"classes.txt": "cat\ndog\n", "notes.json": {"categories": [{"id": 0, "name": "cat"}], "info": {}}},
    "Label Studio COCO": dict.fromkeys(flat("images/{}.jpg"), PHOTO)
    | {"result.json": coco(*flat("images/{}.jpg"), categories=[{"id": 0, "name": "cat"}], segmentation=[], ignore=0)},
    "Label Studio COCO, with its server's paths": dict.fromkeys(flat("images/{}.jpg"), PHOTO)
    | {"result.json": coco(*flat(SERVER))},
    "Label Studio VOC": dict.fromkeys(flat("images/{}.jpg"), PHOTO) | xml_files("Annotations", flat("{}.jpg")),
    "labelImg VOC, renamed since": dict.fromkeys(flat("{}.jpg"), PHOTO) | dict.fromkeys(flat("{}.xml"), voc("a.jpg")),
    "labelImg YOLO": yolo_files(*flat("{}.jpg")) | {"classes.txt": "cat\n"},
    "labelImg YOLO, saved elsewhere": dict.fromkeys(flat("photos/{}.jpg"), PHOTO)
    | dict.fromkeys(flat("saved/{}.txt"), ROW)
    | {"saved/classes.txt": "cat\n"},
    "labelImg CreateML": dict.fromkeys(flat("{}.jpg"), PHOTO)
    | {f"{stem}.json": [{"image": f"{stem}.jpg", "verified": False, "annotations": [BOX]}] for stem in SPLITS},
    "CVAT COCO, one task": dict.fromkeys(flat("images/default/{}.jpg"), PHOTO)
    | {"annotations/instances_default.json": coco(*flat("{}.jpg"))},
    "Ultralytics, validating on train": yolo_files(*flat("images/train2017/{}.jpg"))
    | {"data.yaml": f"train: images/train2017\nval: images/train2017\ntest:\n{NAMES}"},
    "classes named like splits": yolo_files(
        "toy_train/a.jpg", "toy_train/b.jpg", *(f"test_tube/{n}.jpg" for n in "cde")
    )
    | {"classes.txt": "cat"},
}


@pytest.mark.parametrize("tool", WITH_SPLITS)
def test_a_given_split_is_kept(tool, caplog):
    folder = folder_of(WITH_SPLITS[tool])
    assert holds_labels(folder)
    assert converted(folder) == {stem: (split, CAT) for stem, split in SPLITS.items()}
    assert "Left out" not in caplog.text


@pytest.mark.parametrize("tool", WITHOUT_SPLITS)
def test_a_folder_with_no_split_gets_one(tool):
    folder = folder_of(WITHOUT_SPLITS[tool])
    assert holds_labels(folder)
    assert sorted(converted(folder).values()) == [("train", CAT)] * 4 + [("valid", CAT)]


@pytest.mark.parametrize(
    "files",
    [
        lambda split: yolo_files(f"images/{split}/1.jpg") | {f"{split}.txt": f"images/{split}/1.jpg", "a.names": "cat"},
        lambda split: {f"images/{split}/1.jpg": PHOTO, f"annotations/instances_{split}.json": coco("1.jpg")},
        lambda split: {f"images/{split}/1.jpg": PHOTO, f"Annotations/{split}/1.xml": voc("1.jpg")},
    ],
    ids=["YOLO", "COCO", "VOC"],
)
def test_namesakes_in_two_splits_are_not_confused(files):
    folder = folder_of(files("train") | files("val"))
    assert splits_of(folder) == {"1": "train", "1~2": "valid"}
    assert (folder / "images/val/1.jpg").read_bytes() == (folder.parent / "out/valid/images/1~2.jpg").read_bytes()


def test_an_image_in_two_lists_is_held_out_and_one_in_none_is_left_out(caplog):
    lists = {"train.txt": "a\nb\nc", "val.txt": "c\nd\ngone", "classes.txt": "cat"}
    assert splits_of(folder_of(yolo_files(*flat("images/{}.jpg")) | lists)) == dict(list(SPLITS.items())[:4])
    for said in (
        "Kept 1 image out of train",
        "Left out 1 image that none of its splits takes in",
        "does not hold: gone",
    ):
        assert said in caplog.text


def test_the_format_that_labels_most_images_is_read_and_the_other_is_named(caplog):
    files = WITHOUT_SPLITS["labelImg YOLO"] | {"a.xml": voc("a.jpg", name="dog"), "old.json": coco("gone.jpg")}
    assert {row for _, row in converted(folder_of(files)).values()} == {CAT}
    assert "Pascal VOC labels are not used: a.xml" in caplog.text


@pytest.mark.parametrize(
    "more", [{}, {"a.txt": "A cat on a mat."}, {"annotations.xml": "<annotations/>"}, {"a.json": {"shapes": []}}]
)
def test_plain_photos_are_no_dataset(more, caplog):
    folder = folder_of({"a.jpg": PHOTO} | more)
    assert not holds_labels(folder)
    assert not caplog.text
    with pytest.raises(SynthdetError, match=r"(?s)no labels in a known format.*CreateML.*COCO.*YOLO.*Pascal VOC"):
        converted(folder)

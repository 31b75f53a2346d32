import numpy as np
import pytest
from helpers import save, yolo_rows
from labelled import PHOTO, coco, folder_of, rows_of, scene, voc
from PIL import Image
from pycocotools import mask as coco_masks

from synthdet import SynthdetError, to_yolo
from synthdet.formats.opening import open_dataset

CAT = {"a": ["cat 0.3 0.3 0.4 0.2"]}
CORNER = [10, 20, 50, 20, 50, 30, 30, 30, 30, 40, 10, 40]
PIXELS = np.zeros((100, 100), np.uint8, order="F")
PIXELS[20:30, 10:50] = PIXELS[30:40, 10:30] = 1
RLE = {"size": [100, 100], "counts": coco_masks.encode(PIXELS)["counts"].decode()}
RUNS = np.diff([0, *np.flatnonzero(np.diff(PIXELS.ravel("F"))) + 1, 10_000]).tolist()


def with_coco(labels):
    return folder_of({"a.jpg": PHOTO, "labels.json": labels})


def with_voc(text):
    return folder_of({"a.jpg": PHOTO, "a.xml": text})


def outline(folder):
    (row,) = yolo_rows(to_yolo(folder, task="segment").folder)["a"]
    return coco_masks.decode(coco_masks.frPyObjects([[100 * float(n) for n in row.split()[1:]]], 100, 100))[..., 0]


@pytest.mark.parametrize("bbox", [[10, 20, 40, 20], []])
@pytest.mark.parametrize(
    "shape",
    [[CORNER], [[10, 20, 50, 20, 50, 30, 10, 30], [10, 25, 30, 25, 30, 40, 10, 40]], RLE, RLE | {"counts": RUNS}],
    ids=["polygon", "two polygons", "compressed", "runs"],
)
def test_coco_outlines_survive(shape, bbox):
    folder = with_coco(coco("a.jpg", segmentation=shape, bbox=bbox))
    assert np.array_equal(outline(folder), PIXELS)
    assert rows_of(folder) == CAT


def test_a_voc_polygon_survives():
    points = "".join(f"<{'xy'[n % 2]}{n // 2 + 1}>{at + 1}</{'xy'[n % 2]}{n // 2 + 1}>" for n, at in enumerate(CORNER))
    assert np.array_equal(outline(with_voc(voc("a.jpg", more=f"<polygon>{points}</polygon>"))), PIXELS)


def test_roboflows_parent_category_is_no_class_and_gaps_in_ids_do_not_matter():
    names = {0: "pets", 90: "cat", 7: "dog"}
    categories = [{"id": key, "name": name, "supercategory": "pets" if key else "none"} for key, name in names.items()]
    folder = with_coco(coco("a.jpg", categories=categories, category_id="90"))
    assert (open_dataset(folder).classes, rows_of(folder)) == (("dog", "cat"), CAT)


def test_crowds_are_left_out_and_counted(caplog):
    labels = coco("a.jpg")
    labels["annotations"].append(labels["annotations"][0] | {"bbox": [0, 0, 90, 90], "iscrowd": 1, "segmentation": RLE})
    assert rows_of(with_coco(labels)) == CAT
    assert "Left out 1 annotation marked `iscrowd`" in caplog.text


def test_a_repeated_image_and_the_annotations_of_a_removed_one_do_no_harm(caplog):
    labels = coco("a.jpg", "removed.jpg")
    labels["images"][1] = labels["images"][0]
    assert rows_of(with_coco(labels)) == CAT
    assert "Left out 1 annotation whose `image_id` no image has" in caplog.text


def test_a_jpeg_that_is_cut_short_is_still_exported():
    file = with_coco(coco("a.jpg")) / "a.jpg"
    file.write_bytes(file.read_bytes()[:-500])
    assert rows_of("data") == CAT


def test_cvats_brush_masks_are_no_crowds():
    labels = coco("a.jpg", iscrowd=1, segmentation=RLE | {"counts": RUNS}, attributes={"occluded": False})
    assert np.array_equal(outline(with_coco(labels)), PIXELS)


def test_labels_follow_an_image_that_was_resized_since(caplog):
    folder = with_coco(coco("a.jpg", size=(200, 200), bbox=[], segmentation=[[2 * n for n in CORNER]]))
    assert (rows_of(folder), np.array_equal(outline(folder), PIXELS)) == (CAT, True)
    assert "scaled" in caplog.text


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_drawn_on_a_sideways_photo_turn_with_it(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    folder = folder_of({"labels.json": coco("a.png", size=(100, 60), segmentation=[CORNER])})
    save(PIXELS[:60] * 255, folder / "a.png", exif=exif)
    upright = np.asarray(Image.open(to_yolo(folder).folder / "train/images/a.png").convert("L")) > 0
    ((each,),) = (annotation.objects for annotation in open_dataset(folder).annotations())
    left, top, right, bottom = map(round, each.box)
    assert np.array_equal(upright[top:bottom, left:right], each.mask.decode())


@pytest.mark.parametrize("size", [(0, 0), ("", ""), (30, 30), (640, 480)])
def test_a_stated_size_that_cannot_be_right_moves_no_box(size):
    assert rows_of(with_voc(voc("a.jpg", size=size))) == CAT


def test_a_part_of_a_voc_object_is_no_object():
    part = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></part>"
    assert rows_of(with_voc(voc("a.jpg").replace("<bndbox>", f"{part}<bndbox>"))) == CAT


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (coco("gone.jpg"), "`gone.jpg` is missing"),
        (coco("../outside.jpg"), "is outside"),
        (coco("a.jpg", category_id=5), "no category has the id 5"),
        (coco("a.jpg", bbox=[1, 2, 3]), "a `bbox` of four numbers"),
        (coco("a.jpg", bbox=["1,5", 2, 3, 4]), "a `bbox` of four numbers"),
        (coco("a.jpg", segmentation=[[1, 2, 3]]), "or a `segmentation`"),
        (coco("a.jpg", segmentation=RLE | {"counts": [5, 5]}), "do not cover the image"),
        (coco("a.jpg", segmentation=RLE | {"counts": "oooo"}), "do not cover the image"),
        (coco("a.jpg", segmentation=RLE | {"size": [10**6, 10**6]}), "its `size` is"),
        (coco("a.jpg", categories=[{"id": 1, "name": "cat"}, {"id": 1, "name": "dog"}]), "share the id 1"),
    ],
)
def test_a_faulty_coco_file_is_explained(labels, message):
    save(scene(0), with_coco(labels).parent / "outside.jpg")
    with pytest.raises(SynthdetError, match=rf"labels\.json.*{message}"):
        to_yolo("data", task="segment")


def test_a_split_whose_file_was_cut_short_is_an_error():
    files = {"train/a.jpg": PHOTO, "train/labels.json": coco("a.jpg"), "valid/b.jpg": PHOTO}
    with pytest.raises(SynthdetError, match=r"labels\.json is not valid JSON"):
        to_yolo(folder_of(files | {"valid/labels.json": '{"images": [{"id": 0'}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY e "cat">]>' + voc("a.jpg", name="&e;"), "declares XML entities"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "a.jpg">]>' + voc("a.jpg", name="&e;"), "declares XML entities"),
        (voc("a.jpg", name="cat & dog"), "write & as &amp;"),
        (voc("a.jpg", box=("1,5", 2, 9, 9)), "xmin> holds `1,5`"),
        (voc("a.jpg", box=(1, "", 9, 9)), "ymin> is missing"),
        (voc("a.jpg", name=""), "no <name>"),
    ],
)
def test_a_faulty_voc_file_is_explained(text, message):
    with pytest.raises(SynthdetError, match=rf"a\.xml.*{message}"):
        to_yolo(with_voc(text))

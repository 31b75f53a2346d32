"""Each format, through a reader that is not ours."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import supervision as sv
from helpers import box, createml, full_mask, yolo_rows
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import synthdet
from synthdet import SynthdetError

SPLITS = ("train", "valid", "test")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Turned, cropped and covered objects, some with holes or in parts."""
    options = {"count": 24, "size": "321x240", "rotation": 180, "settings": {"negatives.occluders": 0.5}}
    return synthdet.generate(out=tmp_path_factory.mktemp("made"), config="photo", **options)


@pytest.fixture(scope="module")
def truth(made):
    generator = synthdet.Generator(recipe=made.recipe)
    return {f"{index:08d}": generator[index].annotation for index in range(made.images)}


def assert_same_boxes(datasets, truth):
    read = {
        Path(path).stem: ([data.classes[number] for number in found.class_id], found.xyxy)
        for data in datasets
        for path, found in data.annotations.items()
    }
    assert read.keys() == truth.keys()
    for name, (labels, boxes) in read.items():
        assert labels == [each.label for each in truth[name].objects]
        assert boxes.ravel() == pytest.approx(np.ravel([each.box for each in truth[name].objects]), abs=0.01)


def test_supervision_reads_createml(made, truth):
    folder = made.folder / "createml"
    assert_same_boxes([sv.DetectionDataset.from_createml(str(folder), str(folder / "annotations.json"))], truth)


def test_supervision_reads_yolo(made, truth):
    out = synthdet.to_yolo(made.folder, "yolo").folder
    places = [(f"{out}/{split}/images", f"{out}/{split}/labels", f"{out}/data.yaml") for split in SPLITS]
    assert_same_boxes([sv.DetectionDataset.from_yolo(*place) for place in places], truth)


def test_supervision_reads_voc(made, truth):
    out = synthdet.to_voc(made.folder, "voc").folder
    data = sv.DetectionDataset.from_pascal_voc(f"{out}/JPEGImages", f"{out}/Annotations")
    assert_same_boxes([data], truth)


@pytest.mark.parametrize("split", SPLITS)
def test_pycocotools_finds_exact_masks_and_scores_them_perfectly(made, truth, split):
    file = synthdet.to_coco(made.folder, "coco").folder / split / "_annotations.coco.json"
    coco = COCO(file)
    for number, image in coco.imgs.items():
        annotation = truth[Path(image["file_name"]).stem]
        assert (file.parent / image["file_name"]).exists()
        for read, each in zip(coco.imgToAnns[number], annotation.objects, strict=True):
            assert np.array_equal(coco.annToMask(read), full_mask(each, annotation))
            assert coco_masks.toBbox(read["segmentation"]).tolist() == read["bbox"]
            assert coco_masks.area(read["segmentation"]) == read["area"]
            assert coco.cats[read["category_id"]]["name"] == each.label
    for kind in ("bbox", "segm"):
        results = [each | {"score": 1} for each in json.loads(file.read_text())["annotations"]]
        scoring = COCOeval(coco, coco.loadRes(results), kind)
        scoring.evaluate(), scoring.accumulate(), scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)


def outlines(made, truth, task):
    for name, rows in yolo_rows(synthdet.to_yolo(made.folder, task, task=task).folder).items():
        for row, each in zip(rows, truth[name].objects, strict=True):
            points = np.array(row.split()[1:], float).reshape(-1, 2)
            assert 0 <= points.min() <= points.max() <= 1
            yield points * (321, 240), full_mask(each, truth[name])


def test_polygons_match_their_masks(made, truth):
    overlaps = []
    for points, mask in outlines(made, truth, "segment"):
        filled = coco_masks.decode(coco_masks.frPyObjects([points.ravel().tolist()], 240, 321))[..., 0] > 0
        overlaps.append((filled & mask).sum() / (filled | mask).sum())
    assert np.mean(overlaps) > 0.98
    assert min(overlaps) > 0.9


def test_turned_boxes_hold_their_masks_tightly(made, truth):
    tightness = []
    for corners, mask in outlines(made, truth, "obb"):
        pixels = np.argwhere(mask)[:, ::-1].astype(np.float32) + 0.5
        ring = corners.astype(np.float32)
        assert min(cv2.pointPolygonTest(ring, point.tolist(), True) for point in cv2.convexHull(pixels)[:, 0]) > -0.6
        tightness.append(np.prod(np.add(cv2.minAreaRect(pixels)[1], 1)) / cv2.contourArea(ring))
    assert np.median(tightness) > 0.95


@pytest.mark.parametrize("task", ["segment", "obb"])
def test_boxes_alone_give_no_masks(task):
    with pytest.raises(SynthdetError, match="boxes only"):
        synthdet.to_yolo(createml(Path("data"), {"a.jpg": [box(9, 9, 8, 8)]}), task=task)


def test_crops_are_the_boxes_pixels(made, truth):
    out = synthdet.to_crops(made.folder, "crops").folder
    rows = [line.split("\t") for line in (out / "labels.tsv").read_text().splitlines()]
    objects = [(annotation.image, each) for annotation in truth.values() for each in annotation.objects]
    for (path, label), (image, each) in list(zip(rows, objects, strict=True))[:30]:
        assert label == each.label
        assert np.array_equal(Image.open(out / path), Image.open(made.folder / "createml" / image).crop(each.box))


def test_crop_options():
    folder = createml(Path("data"), {"a.jpg": [box(50, 50, 40, 20)]})
    assert Image.open(next(synthdet.to_crops(folder, margin=0.25).folder.rglob("*.png"))).size == (60, 40)
    crop = Image.open(next(synthdet.to_crops(folder, size="20X20", grey=True).folder.rglob("*.png")))
    assert (crop.size, crop.mode) == ((20, 20), "L")


def test_any_class_name_is_safe_in_folders_tables_and_xml():
    from torchvision.datasets import ImageFolder

    names = ["..", "../../up", "a", "A", "CON", "a/b", '<x>&"', "dot.", "甘" * 200, "a~2"]
    folder = createml(Path("data"), {f"{n}.jpg": [box(50, 50, 9, 9, name) for name in names] for n in range(2)})
    out = synthdet.to_crops(folder).folder
    labels = dict(line.split("\t") for line in (out / "labels.tsv").read_text(encoding="utf-8").splitlines())
    numbers = json.loads((out / "label_map.json").read_text())
    assert len({path.name.casefold() for path in (out / "valid").iterdir()}) == len(names)
    samples = ImageFolder(out / "valid").samples
    assert [numbers[labels[Path(path).relative_to(out).as_posix()]] for path, _ in samples] == list(range(len(names)))
    voc = synthdet.to_voc(folder).folder
    assert set(sv.DetectionDataset.from_pascal_voc(f"{voc}/JPEGImages", f"{voc}/Annotations").classes) == set(names)

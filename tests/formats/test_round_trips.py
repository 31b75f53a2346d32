"""Random annotations with masks, through every pair of formats, read back by supervision and pycocotools."""

import csv
import json
from pathlib import Path
from tempfile import mkdtemp

import cv2
import numpy as np
import pytest
import supervision as sv
from helpers import box, createml
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import coco, folder_of, scene
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

import synthdet
from synthdet.core.annotations import Box, Mask
from synthdet.formats.masks import rle_of
from synthdet.formats.outlines import oriented_box, polygon

CLASSES = ["007", "no", "a <b> & c", "甘雨"]
WRITERS = {
    "coco": synthdet.to_coco,
    "createml": synthdet.to_createml,
    "voc": synthdet.to_voc,
    "yolo": synthdet.to_yolo,
    "segment": lambda *folders: synthdet.to_yolo(*folders, task="segment"),
}
KEEP_MASKS = {"coco", "segment"}
PAIRS = [(one, other) for one in WRITERS for other in WRITERS if other != "segment" or one in KEEP_MASKS]
PRECISION = {"voc": 0.5, "segment": 1}  # pixels: VOC rounds, and a polygon is simplified


def random_mask(random, width, height):
    """One or two discs, perhaps cut by the frame, perhaps with a hole."""
    pixels = np.zeros((height, width), np.uint8)
    for _ in range(random.integers(1, 3)):
        centre, radius = random.integers((width, height)).tolist(), int(random.integers(8, 20))
        cv2.circle(pixels, centre, radius, 1, -1)
        if random.random() < 0.5:
            cv2.circle(pixels, centre, radius // 3, 0, -1)
    return pixels


def random_dataset(seed, root):
    """A COCO folder, and by stem each image's list of class, box and mask."""
    random, truth, files = np.random.default_rng(seed), {}, {}
    labels = {"images": [], "annotations": [], "categories": [{"id": 3 * n, "name": c} for n, c in enumerate(CLASSES)]}
    for image, count in enumerate([3, 0, *random.integers(1, 4, 3)]):
        width, height = random.integers(40, 130, 2).tolist()
        files[f"{image}.jpg"], truth[str(image)] = scene((seed, image), (width, height)), []
        labels["images"].append({"id": image, "file_name": f"{image}.jpg", "width": width, "height": height})
        for _ in range(count):
            label, pixels = int(random.integers(len(CLASSES))), random_mask(random, width, height)
            rle = coco_masks.encode(np.asfortranarray(pixels))
            bbox = (coco_masks.toBbox(rle) + random.uniform(0, 0.1, 4) * (1, 1, -2, -2) - (0, 0, 0.1, 0.1)).tolist()
            shape = {"bbox": bbox, "segmentation": rle | {"counts": rle["counts"].decode()}}
            labels["annotations"].append({"image_id": image, "category_id": 3 * label} | shape)
            truth[str(image)].append((CLASSES[label], np.add([0, 0, *bbox[:2]], bbox), pixels))
    return folder_of(files | {"labels.json": labels}, root), truth


def filled(points, width, height):
    return coco_masks.decode(coco_masks.frPyObjects([np.ravel(points).tolist()], height, width))[..., 0]


def read_back(kind, folder):
    """By stem: the split, and the list of class, box and mask."""
    if kind == "voc":
        data = sv.DetectionDataset.from_pascal_voc(f"{folder}/JPEGImages", f"{folder}/Annotations")
        lists = {"train": "train", "valid": "val", "test": "test"}
        stems = {split: (folder / f"ImageSets/Main/{name}.txt").read_text().split() for split, name in lists.items()}
        return {stem: (split, detections(data)[stem]) for split in stems for stem in stems[split]}
    places = [place for place in folder.iterdir() if any(place.glob("**/*.jpg"))]
    return {stem: (place.name, found) for place in places for stem, found in read_split(kind, place).items()}


def read_split(kind, place):
    if kind == "createml":
        return detections(sv.DetectionDataset.from_createml(str(place), f"{place}/annotations.json"))
    if kind == "coco":
        data = COCO(place / "_annotations.coco.json")

        def shape(each):
            mask = data.annToMask(each) if "segmentation" in each else None
            return data.cats[each["category_id"]]["name"], np.add([0, 0, *each["bbox"][:2]], each["bbox"]), mask

        return {Path(image["file_name"]).stem: list(map(shape, data.imgToAnns[n])) for n, image in data.imgs.items()}
    found = detections(sv.DetectionDataset.from_yolo(f"{place}/images", f"{place}/labels", f"{place.parent}/data.yaml"))
    for stem, objects in found.items() if kind == "segment" else ():
        size = cv2.imread(f"{place}/images/{stem}.jpg").shape[1::-1]
        for at, row in enumerate((place / f"labels/{stem}.txt").read_text().splitlines()):
            objects[at] = (*objects[at][:2], filled(np.array(row.split()[1:], float).reshape(-1, 2) * size, *size))
    return found


def detections(data):
    return {
        Path(path).stem: [(data.classes[n], xyxy, None) for n, xyxy in zip(found.class_id, found.xyxy, strict=True)]
        for path, found in data.annotations.items()
    }


@pytest.mark.parametrize(("first", "second"), PAIRS)
@settings(max_examples=4)
@given(st.integers(0, 2**32))
def test_annotations_survive_every_pair_of_formats(first, second, seed):
    root = Path(mkdtemp(dir="."))
    source, truth = random_dataset(seed, root / "source")
    halfway = WRITERS[first](source, root / "first").folder
    read = read_back(second, WRITERS[second](halfway, root / "second").folder)
    assert {stem: read[stem][0] for stem in truth} == {s: split for s, (split, _) in read_back(first, halfway).items()}
    precision = max(PRECISION.get(kind, 0.01) for kind in (first, second))
    for stem, objects in truth.items():
        for (label, xyxy, pixels), (read_label, read_xyxy, read_pixels) in zip(objects, read[stem][1], strict=True):
            assert (read_label, *read_xyxy) == pytest.approx((label, *xyxy), abs=precision)
            if {first, second} <= KEEP_MASKS:
                least = 1 if first == second == "coco" else 0.9
                assert (pixels & read_pixels).sum() / (pixels | read_pixels).sum() >= least


def test_createml_is_written_as_create_ml_wants_it(dataset):
    assert synthdet.to_createml(dataset).folder == dataset / "createml-split"
    export = synthdet.to_createml(folder_of({"é 甘.png": scene(0), "c.json": coco("é 甘.png", score=0.5)})).folder
    entries = [{"image": "e_u7518.png", "annotations": [box(30, 30, 40, 20)]}]
    assert json.loads((export / "train/annotations.json").read_text()) == entries
    assert sorted(file.name for file in (export / "train").iterdir()) == ["annotations.json", "e_u7518.png"]


def test_a_mask_with_many_holes_and_parts_is_traced_exactly():
    pixels = np.kron(np.random.default_rng(0).random((60, 90)) < 0.6, np.ones((2, 2))).astype(np.uint8)
    points = polygon(Mask.encode(Box(0, 0, 180, 120), pixels))
    assert (filled(points, 180, 120) != pixels).mean() < 0.01


@given(st.floats(-180, 180), st.sampled_from([(50, 50), (8, 50), (97, 96)]))
def test_an_oriented_box_has_the_objects_angle_unless_the_frame_forbids_it(angle, centre):
    pixels = cv2.circle(np.zeros((100, 100), np.uint8), centre, 15, 1, -1)
    corners = oriented_box(Mask.encode(Box(0, 0, 100, 100), pixels), 100, 100, angle)
    across, down = corners[1] - corners[0]
    off = abs((np.degrees(np.arctan2(-down, across)) - angle + 180) % 360 - 180)
    assert off <= (0.01 if centre == (50, 50) else 46)
    assert 0 <= corners.min() <= corners.max() <= 100
    assert filled(corners, 100, 100)[pixels > 0].mean() > 0.99


def test_any_text_reads_back_from_a_table():
    names = ['"', '"a" b', "=1+1", '12"', "plain"]
    table = synthdet.to_crops(createml(Path("data"), {"a.jpg": [box(9, 9, 8, 8, name) for name in names]})).folder
    with (table / "labels.tsv").open(encoding="utf-8", newline="") as stream:
        assert [label for _, label in csv.reader(stream, "excel-tab")] == names
    assert [line.split("\t")[1] for line in (table / "labels.tsv").read_text().splitlines()[2:]] == names[2:]


@pytest.mark.parametrize("density", [0.1, 0.5, 0.9, 1])
@pytest.mark.parametrize("size", [(1, 9), (9, 1), (7, 5)])
def test_rle_is_what_pycocotools_makes_of_the_pixels(density, size):
    for seed in range(20):
        pixels = (np.random.default_rng(seed).random(size) < density).astype(np.uint8)
        if pixels.any():
            rle, area = rle_of(Mask.of(pixels), *size[::-1])
            assert rle["counts"].encode() == coco_masks.encode(np.asfortranarray(pixels))["counts"]
            assert area == pixels.sum()

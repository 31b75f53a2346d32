"""Other people's files, which are not in the repository. SYNTHDET_TEST_DATA names a folder that holds:

images/pngsuite/              the valid files of PngSuite (Willem van Schaik)
images/exif/                  Landscape_0.jpg to Landscape_8.jpg, from recurser/exif-orientation-examples
createml/roboflow-split/      the JSON files of Faiz-Hussain650/IMAGE-PROCESSING- (data by Joseph Nelson)
createml/roboflow-augmented/  the JSON file of ilackner/O.D.O.B.A
"""

import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import png
import pytest
from helpers import box, createml, yolo_rows, yolo_splits
from PIL import Image

from synthdet import to_yolo
from synthdet.core.imaging.decode import read_picture

DATA = Path(os.environ.get("SYNTHDET_TEST_DATA", ""))
pytestmark = pytest.mark.skipif(not DATA.name, reason="needs SYNTHDET_TEST_DATA")


def with_blank_images(name, side):
    for listing in (DATA / "createml" / name).rglob("*.json"):
        folder = Path(name, listing.parent.relative_to(DATA / "createml" / name))
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(listing, folder / listing.name)
        for entry in json.loads(listing.read_bytes()):
            Image.new("RGB", (side, side)).save(folder / entry["image"])
    return name


def test_pngsuite_decodes_as_pypng_decodes_it():
    files = sorted((DATA / "images/pngsuite").glob("*.png"))
    assert len(files) == 161
    for file in files:
        reader = png.Reader(bytes=file.read_bytes())
        reader.preamble()
        reader.sbit = None  # a hint that viewers ignore
        width, height, rows, info = reader.asRGBA()
        expected = np.array(list(rows), float).reshape(height, width, 4) * 255 / (2 ** info["bitdepth"] - 1)
        error = np.abs(np.asarray(read_picture(file).convert("RGBA")) - expected)
        assert max(error[..., 3].max(), error[expected[..., 3] > 0].max()) <= 1, file.name


@pytest.mark.parametrize("tag", range(9))
def test_exif_orientations_decode_as_opencv_decodes_them(tag):
    file = DATA / f"images/exif/Landscape_{tag}.jpg"
    assert np.abs(np.asarray(read_picture(file), int) - cv2.imread(file)[..., ::-1]).mean() < 1


def test_a_box_on_a_turned_photo():
    folder = createml(Path("data"), {"a.jpg": [box(450, 300, 180, 120)]})
    shutil.copyfile(DATA / "images/exif/Landscape_6.jpg", folder / "a.jpg")
    assert yolo_rows(to_yolo(folder).folder) == {"a": ["0 0.25 0.25 0.1 0.1"]}


def test_a_roboflow_export_keeps_its_splits():
    made = to_yolo(with_blank_images("roboflow-split", 416))
    rows, splits = yolo_rows(made.folder), yolo_splits(made.folder)
    assert made.images == {"train": 142, "valid": 41, "test": 20}
    assert [sum(len(rows[name]) for name in rows if splits[name] == split) for split in made.images] == [181, 49, 27]
    assert sum(not rows[name] for name in rows if splits[name] == "train") == 11


def test_a_roboflow_export_keeps_its_copies_together(caplog):
    made = to_yolo(with_blank_images("roboflow-augmented", 1024))
    assert (sum(made.images.values()), made.objects, "Dropped 2 boxes" in caplog.text) == (48, 709, True)
    assert len({(name.split(".rf.")[0], split) for name, split in yolo_splits(made.folder).items()}) == 12

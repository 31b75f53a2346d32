"""Reading, exporting and showing datasets, beside copying, decoding or parsing them."""

import json
import shutil
from functools import partial
from itertools import islice

import cv2

from timings.clock import Timing, time_both, time_call, time_script

SUPERVISION = """
import pathlib, sys, supervision
source, out = map(pathlib.Path, sys.argv[1:])
for labels in source.glob("*/_annotations.coco.json"):
    dataset, split = supervision.DetectionDataset.from_coco(str(labels.parent), str(labels)), out / labels.parent.name
    dataset.as_yolo(str(split / "images"), str(split / "labels"), str(out / "data.yaml"))
"""
SAM = """
import pathlib, sys, torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor
model, processor = (kind.from_pretrained("facebook/sam2.1-hiera-tiny") for kind in (Sam2Model, Sam2Processor))
with torch.inference_mode():
    for file in pathlib.Path(sys.argv[1]).rglob("*.jpg"):
        model.get_image_embeddings(processor(images=Image.open(file), return_tensors="pt").pixel_values)
"""


def converting(source, command, out, **options):
    floor = time_call(shutil.copytree, source, out / "copy", ignore=shutil.ignore_patterns(".*"))
    return Timing("copying the folder", floor, *time_both(command, source, out=out / "export", **options))


def export(command, inputs, out, **options):
    return converting(inputs.dataset(), command, out, **options)


def read(kind, inputs, out):
    return converting(inputs.exported(kind), "to-yolo", out)


def against_supervision(inputs, out):
    source = inputs.coco_boxes()
    floor = time_script(SUPERVISION, source, out / "theirs")
    return Timing("supervision", floor, *time_both("to-yolo", source, out=out / "export"))


def crops(inputs, out):
    source = inputs.photos() / "made"
    floor = time_call(lambda: [cv2.imread(file).shape for file in source.glob("createml/*.jpg")])
    return Timing("decoding the images", floor, *time_both("to-crops", source, out=out / "export"))


def report(inputs, out):
    floor = time_call(json.loads, (inputs.dataset() / "createml" / "annotations.json").read_bytes())
    return Timing("parsing the labels", floor, *time_both("report", inputs.dataset(), out=out / "report.html"))


def extract(inputs, out):
    source, photos = inputs.photos() / "yolo", out / "photos"
    for folder in ("images", "labels"):
        (photos / folder).mkdir(parents=True)
        for file in islice(sorted((source / "train" / folder).iterdir()), inputs.size(1, 3)):
            shutil.copy(file, photos / folder)
    classes = source / "data.yaml"
    both = time_both("extract", photos, out=out / "sprites", classes=classes)
    return Timing("SAM encoding each photo once", time_script(SAM, photos), *both)


ROWS = {
    **{f"to-{kind}": partial(export, f"to-{kind}") for kind in ("yolo", "coco", "voc", "createml")},
    "to-yolo-segment": partial(export, "to-yolo", task="segment"),
    "to-crops": crops,
    **{f"from-{kind}": partial(read, kind) for kind in ("yolo", "coco", "voc", "createml")},
    "supervision": against_supervision,
    "report": report,
    "extract": extract,
}

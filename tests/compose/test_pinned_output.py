"""Generated pixels and labels change only with the version, since a dataset is extended only by its own version.

After raising PIXELS_VERSION in version.py, record the new output with: python tests/compose/test_pinned_output.py
"""

import hashlib
import json
import platform
import sys
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import PIL
import pytest

import synthdet
from synthdet.version import PIXELS_VERSION

PINS = Path(__file__).with_name("pinned_output.json")
PRESETS = ["plain", "photo", "screen", "glyphs", "plates"]
INDICES = [*range(6), 3000, 3001]  # the last two share a background
LIBRARIES = f"numpy {np.__version__}, OpenCV {cv2.__version__}, Pillow {PIL.__version__}"
MACHINE = f"{platform.system()} {platform.machine()} {cv2.getCPUFeaturesLine()}"


def output_of(preset):
    font = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    options = {"fonts": font} if preset in ("glyphs", "plates") else {}
    generator = synthdet.Generator(config=preset, size="320x160", **options)
    digest, labels, boxes, colours = hashlib.sha256(), [], [], []
    for sample in generator.samples(INDICES):
        objects = sample.annotation.objects
        digest.update(sample.bgr.tobytes() + repr([each[:5] for each in objects]).encode())
        labels += [each.label for each in objects]
        boxes += [edge for each in objects for edge in each.box]
        colours += cv2.resize(sample.bgr, (4, 2), interpolation=cv2.INTER_AREA).ravel().tolist()
    return {"digest": digest.hexdigest(), "labels": labels, "boxes": boxes, "colours": colours}


@pytest.fixture
def pins():
    pins = json.loads(PINS.read_text())
    assert pins["version"] == PIXELS_VERSION, f"Record this version's output: python {__file__}"
    return pins


@pytest.mark.parametrize("preset", PRESETS)
def test_the_output_is_close_to_the_recorded_one_on_any_machine(pins, preset):
    now, pinned = output_of(preset), pins[preset]
    assert now["labels"] == pinned["labels"]
    assert now["boxes"] == pytest.approx(pinned["boxes"], abs=1)
    assert now["colours"] == pytest.approx(pinned["colours"], abs=3)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_output_is_exactly_the_recorded_one(pins, preset):
    for recorded, here in ((pins["libraries"], LIBRARIES), (pins["machine"], MACHINE)):
        if recorded != here:
            pytest.skip(f"rounding may differ: recorded with {recorded}, and this is {here}")
    assert output_of(preset)["digest"] == pins[preset]["digest"]


if __name__ == "__main__":
    if PINS.exists() and json.loads(PINS.read_text())["version"] == PIXELS_VERSION:
        sys.exit("This version's output is recorded already. Raise the version in synthdet/version.py first.")
    record = {"version": PIXELS_VERSION, "libraries": LIBRARIES, "machine": MACHINE}
    record |= {preset: output_of(preset) for preset in PRESETS}
    PINS.write_text("{\n" + ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in record.items()) + "\n}\n")

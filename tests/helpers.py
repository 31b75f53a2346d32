"""Small inputs, and readers that share no code with synthdet."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
ON_BLACK = {"format": "png", "background": {"colour": "#000000"}}
SMALL = {"size": "96x80", "objects": "1:4"}
COMMAND = [sys.executable, "-m", "synthdet"]


def save(picture, file, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(file, **options)
    return file


def drawn(shape, box, colour=(255, 255, 255), size=(100, 100), **options):
    picture = Image.new("RGBA", size)
    getattr(ImageDraw.Draw(picture), shape)(box, colour, **options)
    return picture


def extent(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def full_mask(each, annotation):
    mask, box = np.zeros((annotation.height, annotation.width), bool), each.mask.box
    mask[box.top : box.bottom, box.left : box.right] = each.mask.decode()
    return mask


def tree(folder):
    """Every file's digest."""
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.name != "lock")
    return {file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def cli(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    said = done.stdout + done.stderr
    assert done.returncode == status, said
    assert "Traceback" not in said, said
    return said


def run_documented_onnx_script():
    """On photo.jpg and detector.onnx, with no synthdet to import. Return each line's name, score and box."""
    page = (Path(__file__).parents[1] / "docs/detecting.md").read_text(encoding="utf-8")
    (script,) = [block for block in re.findall("```python\n(.*?)```", page, re.DOTALL) if "onnxruntime" in block]
    command = [sys.executable, "-c", f"import sys; sys.modules['synthdet'] = None\n{script}"]
    printed = subprocess.check_output(command, encoding="utf-8", env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"})
    return [(name, *map(float, numbers)) for name, *numbers in map(str.split, printed.splitlines())]


def start(*arguments, **options):
    """As from a terminal: in a group of its own, and heeding Ctrl-C even if our own parent told us to ignore it."""
    return subprocess.Popen(
        [*COMMAND, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def box(x, y, width, height, label="cat"):
    return {"label": label, "coordinates": {"x": x, "y": y, "width": width, "height": height}}


def createml(folder, entries, size=(100, 100), name="annotations.json"):
    """A folder with a blank image for each entry of {name: boxes}."""
    folder.mkdir(parents=True, exist_ok=True)
    for image in entries:
        save(Image.new("RGB", size, "grey"), folder / image)
    (folder / name).write_text(json.dumps([{"image": image, "annotations": boxes} for image, boxes in entries.items()]))
    return folder


def yolo_rows(folder):
    return {file.stem: file.read_text().splitlines() for file in folder.glob("*/labels/*.txt")}


def yolo_splits(folder):
    return {file.stem: file.parts[-3] for file in folder.glob("*/images/*")}

"""Time and memory of converting a large label file, and of tracing a mask with many holes.

    python benchmarks/conversion.py [--boxes 2000000] [--images 20000]

Each conversion runs in a process of its own, beside one that only parses the same file with `json.load`.
It needs Linux or macOS.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from synthdet.core.annotations import Box, Mask
from synthdet.core.system.scratch import ScratchFolder
from synthdet.dataset.split_record import RECORD
from synthdet.formats.outlines import polygon

WIDTH, HEIGHT = 320, 240
CLASSES = [f"class {number}" for number in range(20)]


def write_images(folder: Path, count: int) -> list[str]:
    random, names = np.random.default_rng(0), [f"{number:06d}.jpg" for number in range(count)]
    folder.mkdir()
    for name in names:
        blobs = Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8))
        blobs.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR).save(data := io.BytesIO(), "JPEG")
        (folder / name).write_bytes(data.getvalue())
    return names


def boxes_of(image: int, count: int) -> list[tuple[int, float, float, float, float]]:
    """The class, left, top, width and height of each."""
    random = np.random.default_rng(image)
    numbers = random.uniform((0, 0, 5, 5), (WIDTH - 60, HEIGHT - 60, 60, 60), (count, 4)).round(2)
    return list(zip(random.integers(len(CLASSES), size=count).tolist(), *numbers.T.tolist(), strict=True))


def write_createml(file: Path, names: list[str], each: int) -> None:
    with file.open("w") as stream:
        for number, name in enumerate(names):
            boxes = [
                {
                    "label": CLASSES[label],
                    "coordinates": {"x": round(x + w / 2, 3), "y": round(y + h / 2, 3), "width": w, "height": h},
                }
                for label, x, y, w, h in boxes_of(number, each)
            ]
            stream.write(("," if number else "[") + json.dumps({"image": name, "annotations": boxes}))
        stream.write("]")


def write_coco(file: Path, names: list[str], each: int) -> None:
    images = [{"id": at, "file_name": name, "width": WIDTH, "height": HEIGHT} for at, name in enumerate(names)]
    categories = [{"id": at, "name": name} for at, name in enumerate(CLASSES)]
    with file.open("w") as stream:
        stream.write(f'{{"images": {json.dumps(images)}, "categories": {json.dumps(categories)}, "annotations": [')
        for image in range(len(names)):
            boxes = [
                {"id": image * each + at, "image_id": image, "category_id": label, "bbox": box, "iscrowd": 0}
                for at, (label, *box) in enumerate(boxes_of(image, each))
            ]
            stream.write(("," if image else "") + json.dumps(boxes)[1:-1])
        stream.write("]}")


def measure(name: str, *arguments: object) -> None:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"  {name:12} {used.ru_utime + used.ru_stime:6.1f} CPU-seconds {peak / 1e9:5.2f} GB", flush=True)


def time_holes(across: int) -> None:
    pixels = np.ones((6 * across, 6 * across), np.uint8)
    pixels.reshape(across, 6, across, 6)[:, 2:4, :, 2:4] = 0
    mask, start = Mask.encode(Box(0, 0, *pixels.shape), pixels), time.process_time()
    polygon(mask)
    print(f"A mask with {across**2:,} holes: {time.process_time() - start:.2f} CPU-seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--boxes", type=int, default=2_000_000)
    parser.add_argument("--images", type=int, default=20_000)
    parser.add_argument("--to", nargs="+", default=["yolo"], choices=["yolo", "coco", "voc", "createml"])
    given = parser.parse_args()
    for across in (50, 100, 200):
        time_holes(across)
    with ScratchFolder() as scratch:
        names, file = write_images(scratch / "data", given.images), scratch / "data" / "labels.json"
        for source, write in {"CreateML": write_createml, "COCO": write_coco}.items():
            write(file, names, given.boxes // given.images)
            print(f"{source}, {file.stat().st_size / 1e6:.0f} MB")
            measure("json.load", "-c", "import json, sys; json.load(open(sys.argv[1]))", file)
            for target in given.to:
                out = scratch / f"{source}-{target}"
                (file.parent / RECORD).unlink(missing_ok=True)  # so that each run makes the split anew
                command = "-m", "synthdet", f"to-{target}", file.parent, "--out", out / "export"
                measure(f"to-{target}", *command)


if __name__ == "__main__":
    main()

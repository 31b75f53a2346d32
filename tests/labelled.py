"""Labelled folders as other tools write them, and exports read back without synthdet."""

import json
import zlib
from pathlib import Path

import numpy as np
import yaml
from helpers import save, yolo_rows, yolo_splits
from PIL import Image

from synthdet import to_yolo

PHOTO = object()
ROW = "0 0.3 0.3 0.4 0.2"
"""The box 10, 20, 50, 40 of a 100x100 image, as are the defaults below."""


def scene(seed, size=(100, 100)):
    """Soft blobs, different for each seed."""
    random = np.random.default_rng(zlib.crc32(str(seed).encode()))
    return Image.fromarray(random.integers(0, 256, (10, 10, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)


def folder_of(files, root="data"):
    """`files` maps each path to PHOTO, a picture, text, bytes, or something to write as JSON."""
    for name, content in files.items():
        file = Path(root, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        if content is PHOTO or isinstance(content, Image.Image):
            save(scene(name) if content is PHOTO else content, file)
        elif isinstance(content, bytes):
            file.write_bytes(content)
        else:
            file.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return Path(root)


def yolo_files(*images, row=ROW):
    """Each image, with its label file under labels/ if it is under images/, and otherwise beside it."""
    labels = {str(Path(image.replace("images/", "labels/")).with_suffix(".txt")): row for image in images}
    return dict.fromkeys(images, PHOTO) | labels


def coco(*images, categories=None, size=(100, 100), **fields):
    """One annotation for each image."""
    categories = categories or [{"id": 1, "name": "cat"}]
    annotation = {"category_id": categories[-1]["id"], "bbox": [10, 20, 40, 20], "iscrowd": 0} | fields
    return {
        "images": [{"id": n, "file_name": name, "width": size[0], "height": size[1]} for n, name in enumerate(images)],
        "annotations": [{"id": n, "image_id": n} | annotation for n in range(len(images))],
        "categories": categories,
    }


def voc(image, box=(11, 21, 50, 40), name="cat", size=(100, 100), more=""):
    edges = "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return (
        f"<annotation>\n<filename>{image}</filename>\n<size><width>{size[0]}</width><height>{size[1]}</height></size>\n"
        f"<object><name>{name}</name><difficult>0</difficult><bndbox>{edges}</bndbox>{more}</object>\n</annotation>\n"
    )


def converted(folder, out="out", **options):
    """By stem: each image's split and its YOLO rows, with the class's name in place of its number."""
    export = to_yolo(folder, out, **options).folder
    names, splits = yaml.safe_load((export / "data.yaml").read_bytes())["names"], yolo_splits(export)
    return {
        stem: (splits[stem], *(f"{names[int(row.split()[0])]} {row.partition(' ')[2]}" for row in rows))
        for stem, rows in yolo_rows(export).items()
    }


def rows_of(folder, **options):
    return {stem: rows for stem, (_, *rows) in converted(folder, **options).items()}


def splits_of(folder, out="out", **options):
    return yolo_splits(to_yolo(folder, out, **options).folder)

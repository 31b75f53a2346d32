"""What the two classic recognisers share: crops from labels.tsv, as histograms of edge directions."""

import csv
from pathlib import Path

import cv2
import numpy as np

SIDE, CELLS, DIRECTIONS = 20, 5, 8


def read_crops(folder, split):
    """The features and labels of one split of `synthdet to-crops --size 20x20 --margin 0.1 --grey`."""
    with Path(folder, "labels.tsv").open(encoding="utf-8", newline="") as table:
        rows = [(path, label) for path, label in csv.reader(table, "excel-tab") if path.startswith(f"{split}/")]
    crops = (cv2.imdecode(np.fromfile(Path(folder, path), np.uint8), cv2.IMREAD_GRAYSCALE) for path, _ in rows)
    return np.array([features(crop) for crop in crops]), [label for _, label in rows]


def features(crop):
    """A unit vector that is the same for dark ink and light."""
    length, angle = cv2.cartToPolar(cv2.Sobel(crop, cv2.CV_32F, 1, 0), cv2.Sobel(crop, cv2.CV_32F, 0, 1))
    apart = (angle[..., None] * DIRECTIONS / np.pi - np.arange(DIRECTIONS) + 1) % DIRECTIONS - 1
    votes = (length[..., None] * (1 - np.abs(apart)).clip(0)).astype(np.float32)
    cells = cv2.GaussianBlur(votes, (5, 5), 1.2).reshape(CELLS, SIDE // CELLS, CELLS, -1, DIRECTIONS).sum(axis=(1, 3))
    vector = np.sqrt(cells.ravel())
    return vector / max(np.linalg.norm(vector), 1e-6)

"""Encoded mosaics, held in memory for the heads to train on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from synthdet.detector.pytorch.dinov2 import PATCH
from synthdet.detector.pytorch.dinov2.backbone import CHANNELS
from synthdet.detector.pytorch.dinov2.losses import Truth
from synthdet.detector.pytorch.dinov2.mosaics import Labels, Mosaic

MOST_BYTES = 2_100_000_000  # which holds a default run
PRECISION = torch.bfloat16


class Batch(NamedTuple):
    images: Tensor
    """N x 3 x H x W, RGB from 0 to 255."""
    features: Tensor
    truths: list[Truth]


class FeatureCache:
    """It is two large blocks. A small tensor kept for each mosaic would fragment the heap, and cost a megabyte."""

    def __init__(self, room: int, side: int) -> None:
        self._pixels = torch.empty(room, side, side, 3, dtype=torch.uint8)
        self._features = torch.empty(room, side // PATCH, side // PATCH, CHANNELS, dtype=PRECISION)
        self._labels: list[Labels] = []

    def __len__(self) -> int:
        return len(self._labels)

    def clear(self) -> None:
        self._labels.clear()

    def add(self, mosaic: Mosaic, features: Tensor) -> None:
        self._pixels[len(self)] = torch.from_numpy(mosaic.rgb)
        self._features[len(self)] = features
        self._labels.append(mosaic.labels)

    def batch(self, indices: Sequence[int], device: torch.device, precision: torch.dtype) -> Batch:
        pixels = torch.stack([self._pixels[index] for index in indices]).to(device)
        features = torch.stack([self._features[index] for index in indices]).to(precision).to(device)
        truths = [_as_tensors(self._labels[index], device) for index in indices]
        return Batch(pixels.float().permute(0, 3, 1, 2), features, truths)


def chunks_that_fit(mosaics: int, side: int) -> list[range]:
    """As few as can be, and of equal length."""
    bytes_each = 3 * side**2 + PRECISION.itemsize * CHANNELS * (side // PATCH) ** 2
    count = min(mosaics, math.ceil(mosaics * bytes_each / MOST_BYTES))
    return [range(number * mosaics // count, (number + 1) * mosaics // count) for number in range(count)]


def _as_tensors(labels: Labels, device: torch.device) -> Truth:
    boxes, ignored = (
        torch.tensor(each, dtype=torch.float32, device=device).reshape(-1, 4) for each in (labels.boxes, labels.ignored)
    )
    return Truth(boxes, torch.tensor(labels.classes, dtype=torch.int64, device=device), ignored)

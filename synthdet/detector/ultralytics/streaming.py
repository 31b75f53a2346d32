"""An Ultralytics dataset that a Generator feeds. Only for the child process."""

import copy
import os
import random
import sys
from collections import deque
from collections.abc import Iterator
from itertools import count, cycle, islice
from random import Random
from typing import Any

import cv2
import numpy as np
from torch.utils.data import get_worker_info
from ultralytics.data.dataset import YOLODataset
from ultralytics.utils import RANK

from synthdet.compose.sample import Sample
from synthdet.core.annotations import IMAGES_PER_BACKGROUND
from synthdet.detector.trainer import Stream

# Neighbouring images share a background, so this many are generated together and handed out in random order.
SHUFFLED_IMAGES = 4 * IMAGES_PER_BACKGROUND
RECENT_IMAGES = 2 * SHUFFLED_IMAGES
INDICES_PER_READER = 2**40
LOADER_NICENESS = 10  # torch's threads wait for each other, so a loader worker must not take a core from one

Label = dict[str, Any]
"""An image with its boxes, as Ultralytics holds them."""


class StreamingDataset(YOLODataset):  # type: ignore[misc]
    """Whatever index is asked for, the answer is an image that no epoch, loader worker or GPU has had.

    `first_epoch` is where a resumed run starts, so that it too gets new images.
    """

    def __init__(self, stream: Stream, *, first_epoch: int, data: dict[str, Any], **settings: Any) -> None:
        self._stream = stream
        self._first_epoch = first_epoch
        self._class_numbers = {name: number for number, name in data["names"].items()}
        self._reader: str | None = None
        self._recent: deque[Label] = deque(maxlen=RECENT_IMAGES)
        super().__init__(data=data, **settings)
        self.buffer = [0]  # a mosaic picks the indices of its other images from here

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_reader": None, "_labels": None}

    def get_labels(self) -> list[dict[str, Any]]:
        """The validation labels stand in, to give the epoch its length and Ultralytics its statistics."""
        labels = [dict(each) for each in islice(cycle(super().get_labels()), self._stream.epoch_images)]
        self.im_files = [each["im_file"] for each in labels]
        return labels

    def __getitem__(self, index: int) -> Any:
        return self.transforms(self._copy_of(self._next_label()))

    def get_image_and_label(self, index: int) -> Any:
        """A mosaic's other images. As on disk, they are recent ones, which spares generating four for each."""
        return self._copy_of(random.choice(self._recent))

    def _copy_of(self, label: Label) -> Any:
        """Augmentation changes a label in place."""
        return self.update_labels_info(copy.deepcopy(label))

    def _label_of(self, sample: Sample) -> Label:
        objects, size = sample.annotation.objects, np.array(sample.bgr.shape[1::-1])
        scale = self.imgsz / size.max()
        image = cv2.resize(sample.bgr, np.ceil(size * scale).clip(1, self.imgsz).astype(int).tolist())
        numbers = [0 if self.single_cls else self._class_numbers[each.label] for each in objects]
        boxes = sample.boxes / np.tile(size, 2)
        label = {
            "im_file": sample.annotation.image,
            "img": image,
            "ori_shape": sample.bgr.shape[:2],
            "resized_shape": image.shape[:2],
            "ratio_pad": (scale, scale),
            "cls": np.array(numbers, np.float32).reshape(-1, 1),
            "bboxes": boxes.astype(np.float32),
            "bbox_format": "xyxy",
            "normalized": True,
        }
        if self.rect:
            label["rect_shape"] = self.batch_shapes[0]
        return label

    def _next_label(self) -> Label:
        # torch seeds each loader worker differently, and again whenever it starts new ones.
        worker = get_worker_info()
        reader = f"{self._first_epoch} {RANK} {worker and worker.seed}"
        if reader != self._reader:
            if worker and sys.platform != "win32":
                os.nice(LOADER_NICENESS)
            self._reader = reader
            self._labels = self._own_labels(Random(reader))
        return next(self._labels)

    def _own_labels(self, rng: Random) -> Iterator[Label]:
        """One reader's part of the sequence. It lies far beyond the validation images, which are the first."""
        first = (1 + rng.getrandbits(64)) * INDICES_PER_READER
        for start in count(first, SHUFFLED_IMAGES):
            labels = list(map(self._label_of, self._stream.generator.samples(range(start, start + SHUFFLED_IMAGES))))
            self._recent.extend(labels)
            yield from rng.sample(labels, len(labels))

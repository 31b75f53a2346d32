"""An Ultralytics dataset that a Generator feeds. Only for the child process."""

from collections.abc import Iterator
from itertools import count, cycle, islice
from random import Random
from typing import Any

import cv2
import numpy as np
from torch.utils.data import get_worker_info
from ultralytics.data.dataset import YOLODataset
from ultralytics.utils import RANK

from synthdet.compose.generator import Sample
from synthdet.core.annotations import IMAGES_PER_BACKGROUND
from synthdet.detector.trainer import Stream

# Neighbouring images share a background, so this many are generated together and handed out in random order.
SHUFFLED_IMAGES = 4 * IMAGES_PER_BACKGROUND
INDICES_PER_READER = 2**40


class StreamingDataset(YOLODataset):  # type: ignore[misc]
    """Whatever index is asked for, the answer is an image that no epoch, loader worker or GPU has had.

    `first_epoch` is where a resumed run starts, so that it too gets new images.
    """

    def __init__(self, stream: Stream, *, first_epoch: int, data: dict[str, Any], **settings: Any) -> None:
        self._stream = stream
        self._first_epoch = first_epoch
        self._class_numbers = {name: number for number, name in data["names"].items()}
        self._reader: str | None = None
        super().__init__(data=data, **settings)
        self.buffer = [0]  # a mosaic picks the indices of its other images from here

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_reader": None, "_samples": None}

    def get_labels(self) -> list[dict[str, Any]]:
        """The validation labels stand in, to give the epoch its length and Ultralytics its statistics."""
        labels = [dict(each) for each in islice(cycle(super().get_labels()), self._stream.epoch_images)]
        self.im_files = [each["im_file"] for each in labels]
        return labels

    def get_image_and_label(self, index: int) -> Any:
        sample = self._next_sample()
        objects, size = sample.annotation.objects, np.array(sample.bgr.shape[1::-1])
        scale = self.imgsz / size.max()
        image = cv2.resize(sample.bgr, np.ceil(size * scale).clip(1, self.imgsz).astype(int).tolist())
        numbers = [0 if self.single_cls else self._class_numbers[each.label] for each in objects]
        boxes = np.reshape([each.box for each in objects], (-1, 4)) / np.tile(size, 2)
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
        return self.update_labels_info(label)

    def _next_sample(self) -> Sample:
        # torch seeds each loader worker differently, and again whenever it starts new ones.
        worker = get_worker_info()
        reader = f"{self._first_epoch} {RANK} {worker and worker.seed}"
        if reader != self._reader:
            self._reader = reader
            self._samples = self._own_samples(Random(reader))
        return next(self._samples)

    def _own_samples(self, rng: Random) -> Iterator[Sample]:
        """One reader's part of the sequence. It lies far beyond the validation images, which are the first."""
        first = (1 + rng.getrandbits(64)) * INDICES_PER_READER
        for start in count(first, SHUFFLED_IMAGES):
            samples = list(self._stream.generator.samples(range(start, start + SHUFFLED_IMAGES)))
            yield from rng.sample(samples, len(samples))

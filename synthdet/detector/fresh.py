"""An Ultralytics trainer that is fed by a Generator. Like `backend`, it is imported only in the session's process."""

from collections.abc import Iterator
from itertools import count, cycle, islice
from random import Random
from typing import Any

import cv2
import numpy as np
from torch.utils.data import get_worker_info
from ultralytics.data.dataset import YOLODataset
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.utils import RANK

from synthdet.compose.generator import Generator, Sample
from synthdet.compose.plan import SHARING
from synthdet.core.errors import muted

SHUFFLED = 4 * SHARING  # neighbours share their scenery, so they are made together and handed out mixed
STRETCH = 2**40  # indices in one reader's share of the sequence


class FreshImages(YOLODataset):  # type: ignore[misc]
    """Whatever index is asked for, the answer is an image that no epoch, loader worker or rank has had.

    `data["stream"]` holds the `recipe`, the `images` in an epoch, and the `epoch` that this run starts from.
    """

    def __init__(self, *, data: dict[str, Any], **settings: Any) -> None:
        with muted():
            self._generator = Generator(recipe=data["stream"]["recipe"])
        self._numbers = {name: number for number, name in data["names"].items()}
        self._reader: str | None = None
        super().__init__(data=data, **settings)
        self.buffer = [0]  # a mosaic picks its other images from here

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_reader": None, "_samples": None}

    def get_labels(self) -> list[dict[str, Any]]:
        """The validation labels stand in, for the epoch's length and Ultralytics' statistics."""
        labels = [dict(each) for each in islice(cycle(super().get_labels()), self.data["stream"]["images"])]
        self.im_files = [each["im_file"] for each in labels]
        return labels

    def get_image_and_label(self, index: int) -> Any:
        # torch seeds each worker differently, and again whenever it starts new ones.
        worker = get_worker_info()
        reader = f"{self.data['stream']['epoch']} {RANK} {worker and worker.seed}"
        if reader != self._reader:
            self._reader, self._samples = reader, self._stretch(Random(reader))
        sample = next(self._samples)
        objects, size = sample.annotation.objects, np.array(sample.bgr.shape[1::-1])
        scale = self.imgsz / size.max()
        image = cv2.resize(sample.bgr, np.ceil(size * scale).clip(1, self.imgsz).astype(int).tolist())
        numbers = [0 if self.single_cls else self._numbers[each.label] for each in objects]
        label = {
            "im_file": sample.annotation.image,
            "img": image,
            "ori_shape": sample.bgr.shape[:2],
            "resized_shape": image.shape[:2],
            "ratio_pad": (scale, scale),
            "cls": np.array(numbers, np.float32).reshape(-1, 1),
            "bboxes": (np.reshape([each.box for each in objects], (-1, 4)) / np.tile(size, 2)).astype(np.float32),
            "bbox_format": "xyxy",
            "normalized": True,
        }
        return self.update_labels_info(label | ({"rect_shape": self.batch_shapes[0]} if self.rect else {}))

    def _stretch(self, rng: Random) -> Iterator[Sample]:
        """Far beyond the validation images, which are the first of the sequence."""
        for start in count((1 + rng.getrandbits(64)) * STRETCH, SHUFFLED):
            yield from rng.sample(list(self._generator.samples(range(start, start + SHUFFLED))), SHUFFLED)


class FreshTrainer(DetectionTrainer):  # type: ignore[misc]
    def build_dataset(self, img_path: str, mode: str = "train", batch: int | None = None) -> Any:
        if mode != "train":
            return super().build_dataset(img_path, mode, batch)
        args = self.args
        return FreshImages(
            data=self.data, img_path=img_path, imgsz=args.imgsz, batch_size=batch, hyp=args, pad=0,
            rect=args.rect, single_cls=args.single_cls,
        )  # fmt: skip

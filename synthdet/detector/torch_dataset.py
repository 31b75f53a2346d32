"""Generated images for torchvision's detectors, with no files."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from synthdet.compose.generator import Generator
from synthdet.core.errors import SynthdetError, UsageError

try:
    import torch
except ImportError:
    raise SynthdetError("TorchDataset needs torch. Install it, or the `train` extra.") from None


class TorchDataset(torch.utils.data.Dataset):  # type: ignore[misc]
    """`length` images an epoch: item `i` of epoch `e` is `generator[e * length + i]`.

    An item depends on nothing else, so any number of loader workers, and a DistributedSampler, share it out rightly.
    """

    def __init__(self, generator: Generator, length: int, *, masks: bool = False) -> None:
        if length < 1:
            raise UsageError("length is the number of images in an epoch, and must be at least 1.")
        self.generator, self._length, self._masks = generator, length, masks
        self.classes = ("__background__", *generator.classes)
        """By label. torchvision keeps 0 for the background."""
        self._numbers = {name: number for number, name in enumerate(generator.classes, 1)}
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # so that persistent workers see it change

    def set_epoch(self, epoch: int) -> None:
        """Call it before each epoch, for new images."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, item: int) -> tuple[Any, dict[str, Any]]:
        """A 3 x H x W float RGB image from 0 to 1, and its target."""
        if torch.utils.data.get_worker_info():
            cv2.setNumThreads(0)  # its pool of threads does not survive a fork
        index = int(self._epoch) * self._length + range(self._length)[item]
        sample = self.generator[index]
        objects = sample.annotation.objects
        target = {
            "boxes": torch.tensor([each.box for each in objects], dtype=torch.float32).reshape(-1, 4),
            "labels": torch.tensor([self._numbers[each.label] for each in objects], dtype=torch.int64),
            "image_id": index,
            "area": torch.tensor([each.box.area for each in objects], dtype=torch.float32),
            "iscrowd": torch.zeros(len(objects), dtype=torch.int64),
        }
        if self._masks:
            masks = np.zeros((len(objects), *sample.bgr.shape[:2]), np.uint8)
            for whole, mask in zip(masks, (each.mask for each in objects), strict=True):
                assert mask
                whole[mask.box.top : mask.box.bottom, mask.box.left : mask.box.right] = mask.decode()
            target["masks"] = torch.from_numpy(masks)
        return torch.from_numpy(sample.pixels).permute(2, 0, 1) / 255, target

    @staticmethod
    def collate(items: Sequence[tuple[Any, dict[str, Any]]]) -> tuple[list[Any], list[dict[str, Any]]]:
        """The loader's `collate_fn`: detectors take lists, as images hold unequal numbers of objects."""
        return [image for image, _ in items], [target for _, target in items]

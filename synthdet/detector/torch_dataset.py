"""Generated images for torchvision's detectors, with no files."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np

from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.system.extras import install_command
from synthdet.generator import Generator

try:
    import torch
except ImportError:
    raise SynthdetError(f"TorchDataset needs torch. Install it, or:\n  {install_command('dinov2')}") from None

HAS_TORCHVISION = find_spec("torchvision") is not None


class TorchDataset(torch.utils.data.Dataset):  # type: ignore[misc]
    """`length` images an epoch: item `i` of epoch `e` is `generator[e * length + i]`.

    An item depends on nothing else, so it works with any number of loader workers, and with a DistributedSampler.
    """

    @checked
    def __init__(self, generator: Generator, length: int, *, masks: bool = False) -> None:
        if length < 1:
            raise UsageError("length is the number of images in an epoch, and must be at least 1.")
        self.generator, self._length, self._masks = generator, length, masks
        self.classes = ("__background__", *generator.classes)
        """By label. torchvision keeps 0 for the background."""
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
            "boxes": torch.from_numpy(sample.boxes),
            "labels": torch.from_numpy(sample.labels) + 1,
            "image_id": index,
            "area": torch.tensor([each.box.area for each in objects], dtype=torch.float32),
            "iscrowd": torch.zeros(len(objects), dtype=torch.int64),
        }
        if self._masks:
            target["masks"] = torch.from_numpy(sample.masks.view(np.uint8))
        image = torch.from_numpy(sample.pixels).permute(2, 0, 1) / 255
        return _for_transforms(image, target) if HAS_TORCHVISION else (image, target)

    @staticmethod
    def collate(items: Sequence[tuple[Any, dict[str, Any]]]) -> tuple[list[Any], list[dict[str, Any]]]:
        """The loader's `collate_fn`: detectors take lists, as images hold unequal numbers of objects."""
        return [image for image, _ in items], [target for _, target in items]


def _for_transforms(image: Any, target: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """torchvision's v2 transforms move boxes and masks with the image only if their tensors say what they are."""
    from torchvision import tv_tensors

    target["boxes"] = tv_tensors.BoundingBoxes(target["boxes"], format="XYXY", canvas_size=tuple(image.shape[1:]))
    if "masks" in target:
        target["masks"] = tv_tensors.Mask(target["masks"])
    return tv_tensors.Image(image), target

"""Running trained weights."""

from pathlib import Path

import cv2
import torch

from synthdet.core.imaging import Pixels
from synthdet.core.system.devices import chosen_device
from synthdet.detector.inference.description import Size
from synthdet.detector.inference.runner import Candidates
from synthdet.detector.pytorch.dinov2.network import Network


class TorchRunner:
    """Always in float32, so that every machine and every export gives the same boxes."""

    fixed_size: Size | None = None

    def __init__(self, weights: Path, device: str | None) -> None:
        self._device = chosen_device(device)
        self._network = Network.load(weights)
        self._network.backbone = self._network.backbone.tuned_for(self._device, torch.float32)
        self._network.to(self._device)
        self.description = self._network.description

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        image = torch.from_numpy(cv2.dnn.blobFromImage(rgb, 1 / 255)).to(self._device)
        with torch.inference_mode():
            boxes, scores = self._network(image)
        return Candidates.above(threshold, boxes.cpu().numpy(), scores.cpu().numpy())

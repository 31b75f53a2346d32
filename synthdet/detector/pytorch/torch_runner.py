"""Running trained weights."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import torch

from synthdet.core.arrays import Floats, Pixels
from synthdet.detector.pytorch.inference import detect
from synthdet.detector.pytorch.network import Network
from synthdet.detector.runner import Detections, Inference, ModelInfo
from synthdet.extraction.sam import chosen_device


class TorchRunner:
    """Always in float32, so that every machine and every export gives the same boxes."""

    def __init__(self, weights: Path) -> None:
        self._network = Network.load(weights)
        self._backbone = self._network.backbone
        self._device: torch.device | None = None
        self.info = ModelInfo("detect", self._network.description.classes)

    def detect(self, images: Iterable[Pixels], inference: Inference) -> Iterator[Detections]:
        device = chosen_device(inference.device)
        if device != self._device:
            self._network.backbone = self._backbone.tuned_for(device, torch.float32)
            self._network.to(device)
            self._device = device
        return (detect(partial(self._forward, device), self._network.description, bgr, inference) for bgr in images)

    def _forward(self, device: torch.device, image: Floats) -> tuple[Floats, Floats]:
        with torch.inference_mode():
            boxes, scores = self._network(torch.from_numpy(image).to(device))
        return boxes.cpu().numpy(), scores.cpu().numpy()

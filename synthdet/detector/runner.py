"""The boundary between synthdet and whatever runs a trained model. Only synthdet's own types cross it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from synthdet.core.annotations import Object
from synthdet.core.arrays import Pixels

Detections = tuple[Object, ...]
"""Those of one image, each with its confidence."""
DEFAULT_CONFIDENCE = 0.25


@dataclass(frozen=True)
class ModelInfo:
    task: str
    """One of synthdet's tasks, or another that the library knows, such as classify."""
    classes: tuple[str, ...]
    fixed_imgsz: int | None = None
    """The only image size that it takes, if it has one."""


@dataclass(frozen=True)
class Inference:
    """How to run a trained model. None means the size that it was trained at, and the best device there is."""

    imgsz: int | None = None
    device: str | None = None
    confidence: float = DEFAULT_CONFIDENCE
    multi_label: bool = False
    """For self-training, which only Ultralytics' models do: give a box once for each class that it might be."""


class Runner(Protocol):
    """One trained model."""

    @property
    def info(self) -> ModelInfo: ...

    def detect(self, images: Iterable[Pixels], inference: Inference) -> Iterator[Detections]:
        """For each BGR image in turn. It may read a batch or two ahead."""

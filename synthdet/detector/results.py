"""What goes to Ultralytics and comes back, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from synthdet.core.annotations import Box


class Feed(NamedTuple):
    is_stream: bool
    close_crop: tuple[int, int] | None
    """The canvas, if every image is a close crop. Real crops are then stretched to it, as their proportions vary."""


class Detection(NamedTuple):
    label: str
    box: Box[float]
    confidence: float


@dataclass(frozen=True)
class Score:
    objects: int
    map50: float
    map50_95: float
    precision: float
    recall: float


@dataclass(frozen=True)
class Scores:
    overall: Score
    """The mean over the classes."""
    classes: dict[str, Score]
    """Those that the images hold."""


@dataclass(frozen=True)
class ModelFacts:
    task: str
    classes: tuple[str, ...]

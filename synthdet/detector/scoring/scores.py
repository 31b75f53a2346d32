"""The scores of a detector on a set of labelled images."""

from dataclasses import dataclass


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
    """By name, for each class that the images hold."""

"""The scores of a detector on a set of labelled images."""

from dataclasses import dataclass, field

USUAL_THRESHOLD = 0.25  # where no scores tell a better one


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
    threshold: float
    """The confidence that gives the best mean F1. Precision and recall are those at it."""
    curves: dict[str, list[float]] = field(repr=False)
    """Each class's precision at an IoU of 0.5, at recalls from 0 to 1 in steps of 0.01."""

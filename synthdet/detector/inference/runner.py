"""The boundary between a `Detector` and whatever runs a trained model. Only arrays cross it."""

from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from synthdet.core.arrays import Floats, Pixels
from synthdet.detector.inference.description import Description, Size


class Candidates(NamedTuple):
    """Boxes before non-maximum suppression, each with its likeliest class."""

    boxes: Floats
    """N x 4: left, top, right and bottom, in pixels."""
    labels: NDArray[np.int64]
    confidences: Floats

    @classmethod
    def above(cls, threshold: float, boxes: Floats, scores: Floats) -> Self:
        """From N x 4 boxes (centre x and y, width, height) and N x classes scores."""
        confidences = scores.max(axis=1)
        kept = np.flatnonzero(confidences > threshold)
        centres, halves = boxes[kept, :2], boxes[kept, 2:] / 2
        corners = np.concatenate([centres - halves, centres + halves], axis=1)
        return cls(corners, scores[kept].argmax(axis=1), confidences[kept])

    def only(self, rows: NDArray[np.int64] | NDArray[np.bool]) -> Self:
        return type(self)(*(column[rows] for column in self))


class Runner(Protocol):
    """One trained model, loaded."""

    description: Description
    fixed_size: Size | None
    """The only size of input that it takes, if it has one."""

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        """One forward pass, on an image whose sides are multiples of the stride."""

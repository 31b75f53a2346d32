"""The boundary between a `Detector` and whatever runs a trained model. Only arrays cross it."""

from typing import NamedTuple, Protocol, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from synthdet.core.imaging import Floats, Pixels
from synthdet.detector.inference.description import Description, Size

NMS_IOU = 0.5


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

    def suppressed(self) -> Self:
        """The most confident box of each object, whatever classes its other boxes have. Their number has no limit."""
        rectangles = self.boxes.astype(np.float64)
        rectangles[:, 2:] -= rectangles[:, :2]
        kept = cv2.dnn.NMSBoxes(rectangles, self.confidences, 0, NMS_IOU)  # type: ignore[arg-type]
        return self.only(np.asarray(kept, int))


class Runner(Protocol):
    """One trained model, loaded."""

    description: Description
    fixed_size: Size | None
    """The only size of input that it takes, if it has one."""

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        """One forward pass, on an image whose sides are multiples of the stride."""

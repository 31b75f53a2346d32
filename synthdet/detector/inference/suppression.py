"""Non-maximum suppression (NMS)."""

import cv2
import numpy as np

from synthdet.detector.inference.runner import Candidates

NMS_IOU = 0.5


def suppressed(found: Candidates) -> Candidates:
    """The most confident box of each object, whatever classes its other boxes have. Their number has no limit."""
    rectangles = found.boxes.astype(np.float64)
    rectangles[:, 2:] -= rectangles[:, :2]
    kept = cv2.dnn.NMSBoxes(rectangles, found.confidences, 0, NMS_IOU)  # type: ignore[arg-type]
    return found.only(np.asarray(kept, int))

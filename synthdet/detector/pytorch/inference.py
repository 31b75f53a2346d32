"""From an image to its detections: resizing before the network, and non-maximum suppression (NMS) after it."""

from collections.abc import Callable

import cv2
import numpy as np

from synthdet.core.annotations import Box, Object
from synthdet.core.arrays import Floats, Pixels
from synthdet.detector.pytorch.description import PATCH, Description
from synthdet.detector.runner import Detections, Inference

Forward = Callable[[Floats], tuple[Floats, Floats]]
"""What `Network.forward` does, on arrays."""
NMS_IOU = 0.5
LEAST_PATCHES = 2  # along a side


def detect(forward: Forward, description: Description, bgr: Pixels, inference: Inference) -> Detections:
    height, width, _ = bgr.shape
    size = input_size(description.close_crop or (width, height), inference.imgsz or description.imgsz)
    boxes, scores = forward(resized(bgr, size).transpose(2, 0, 1)[None] / np.float32(255))

    boxes = boxes * np.tile(np.divide((width, height), size), 2)
    boxes[:, :2] -= boxes[:, 2:] / 2  # from the centre to the corner
    rectangles, numbers, confidences = boxes.tolist(), scores.argmax(1).tolist(), scores.max(1).tolist()
    frame, detections = Box(0.0, 0.0, float(width), float(height)), []
    for index in cv2.dnn.NMSBoxesBatched(rectangles, confidences, numbers, inference.confidence, NMS_IOU):
        left, top, across, down = rectangles[index]
        box = Box(left, top, left + across, top + down).clipped(frame)
        if box.area:
            detections.append(Object(description.classes[numbers[index]], box, confidence=confidences[index]))
    return tuple(detections)


def input_size(size: tuple[int, int], imgsz: int) -> tuple[int, int]:
    """The nearest whole number of patches. That stretches the image a little, and spares it any padding."""
    width, height = (PATCH * max(LEAST_PATCHES, round(length / PATCH)) for length in scaled_size(size, imgsz))
    return width, height


def scaled_size(size: tuple[int, int], long_side: float) -> tuple[int, int]:
    width, height = (max(1, round(length * long_side / max(size))) for length in size)
    return width, height


def resized(bgr: Pixels, size: tuple[int, int]) -> Pixels:
    """In RGB."""
    interpolation = cv2.INTER_AREA if size[0] < bgr.shape[1] else cv2.INTER_LINEAR
    return cv2.cvtColor(cv2.resize(bgr, size, interpolation=interpolation), cv2.COLOR_BGR2RGB)

"""Scaling images for a model, in training and in use."""

import math

import cv2

from synthdet.core.imaging import Pixels
from synthdet.detector.inference.description import Size


def scaled_size(size: Size, long_side: float) -> Size:
    width, height = (max(1, round(length * long_side / max(size))) for length in size)
    return width, height


def resized(image: Pixels, size: Size) -> Pixels:
    for step in resizing_steps((image.shape[1], image.shape[0]), size):
        if step != image.shape[1::-1]:
            image = cv2.resize(image, step)
    return image


def resizing_steps(size: Size, target: Size) -> list[Size]:
    """Bilinear steps of a half at most alias little, in a fraction of the time of averaging over areas."""
    steps = []
    while size[0] > 2 * target[0] and size[1] > 2 * target[1]:
        size = size[0] // 2, size[1] // 2
        steps.append(size)
    return [*steps, target]


def rounded_up(length: float, stride: int) -> int:
    return stride * math.ceil(length / stride)

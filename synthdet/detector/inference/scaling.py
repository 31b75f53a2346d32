"""Scaling images for a model, in training and in use."""

import math

import cv2

from synthdet.core.arrays import Pixels
from synthdet.detector.inference.description import Size


def scaled_size(size: Size, long_side: float) -> Size:
    width, height = (max(1, round(length * long_side / max(size))) for length in size)
    return width, height


def resized(image: Pixels, size: Size) -> Pixels:
    """Halving by area and then interpolating aliases little, in a fraction of the time of INTER_AREA all the way."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def rounded_up(length: float, stride: int) -> int:
    return stride * math.ceil(length / stride)

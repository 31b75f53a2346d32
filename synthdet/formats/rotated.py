"""Rotated boxes, as labelling tools write them."""

import math

import numpy as np

from synthdet.core.annotations import Box, Object
from synthdet.core.imaging import Floats
from synthdet.formats.masks import extent


def turned(each: Object, degrees: float) -> Object:
    """The object whose box is that of `each`, turned clockwise about its centre."""
    if not degrees % 360:
        return each
    x, y = each.box.centre
    corners = np.array([complex(*point) for point in corners_of(each.box)]) - complex(x, y)
    corners = corners * np.exp(1j * math.radians(degrees)) + complex(x, y)
    points = np.column_stack([corners.real, corners.imag]).round(6)  # so that a right angle is exact
    return object_with_corners(each.label, points)._replace(confidence=each.confidence, text=each.text)


def object_with_corners(label: str, points: Floats) -> Object:
    """From 4 x 2 points in order round the box."""
    return Object(label, extent([points]), corners=tuple(points.ravel().tolist()))


def corners_of(box: Box[float]) -> Floats:
    """Clockwise from the top left."""
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])

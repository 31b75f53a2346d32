"""Labelling real images with the teacher."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synthdet.core.annotations import Box, Object
from synthdet.core.imaging import Pixels
from synthdet.detector.detector import Detector
from synthdet.detector.inference.description import IMGSZ_LIMITS
from synthdet.detector.scoring.matching import confidence_of

DOUBTFUL = 0.2  # a detection with less confidence is taken for background
THRESHOLDS = 0.4, 0.7  # the lowest and the highest that a class may have
WITHHELD_SHARE = 0.3  # of each class's detections, the least confident
FAR_SCALE = 0.55  # of the second look, which finds objects that are larger than any in training
PART_SHARE = 0.7  # a box with so much of its area in such an object is a part of it


class PseudoLabels(NamedTuple):
    confident: Sequence[Object]
    doubtful: Sequence[Object]
    """Too likely to be taught as background, and too unlikely to be taught as objects."""


def candidates_in(rgb: Pixels, teacher: Detector, large_share: float) -> list[Object]:
    """`large_share` is the size of the largest objects in training, over their image's long side."""
    near = teacher(rgb, conf=DOUBTFUL).objects
    if teacher.description.tiling:  # its objects have one scale
        return near
    far = teacher(rgb, conf=DOUBTFUL, imgsz=max(IMGSZ_LIMITS[0], round(FAR_SCALE * teacher.description.imgsz)))
    large = [each for each in far.objects if max(each.box.width, each.box.height) > large_share * max(rgb.shape)]
    # A doubtful box does not replace the detections that it holds.
    wholes = [each for each in large if confidence_of(each) >= THRESHOLDS[0] or not _parts_of(each.box, near)]
    parts = {part for each in wholes for part in _parts_of(each.box, near)}
    return wholes + [each for each in near if each not in parts]


def pseudo_labels(images: Sequence[Sequence[Object]]) -> list[PseudoLabels]:
    """From the candidates of each image. Each class has its own threshold.

    With one for all, a class that the teacher prefers would gain more labels, until it had swallowed its look-alike.
    """
    confidences = defaultdict(list)
    for found in images:
        for each in found:
            confidences[each.label].append(confidence_of(each))
    thresholds = {name: np.clip(np.quantile(each, WITHHELD_SHARE), *THRESHOLDS) for name, each in confidences.items()}
    return [
        PseudoLabels(
            confident=[each for each in found if confidence_of(each) >= thresholds[each.label]],
            doubtful=[each for each in found if confidence_of(each) < thresholds[each.label]],
        )
        for found in images
    ]


def _parts_of(whole: Box[float], objects: Sequence[Object]) -> list[Object]:
    return [each for each in objects if each.box.clipped(whole).area > PART_SHARE * each.box.area]

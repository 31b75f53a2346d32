"""Which cut-outs would teach a detector something wrong."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.cutouts.masks import painted


class Reason(StrEnum):
    """Why an object is set aside."""

    CUT = "cut by the frame"
    HIDDEN = "largely hidden"
    TINY = "tiny"
    DOUBTFUL = "doubtfully masked"
    HELD_OUT = "now held out"
    RELABELLED = "no longer labelled so"


class Rejection(NamedTuple):
    """Why `extract` sets an object aside, and how gravely."""

    reason: Reason
    severity: float
    """Above 0. Up to 1, the cut-out is still better than no sprite at all for its class."""


# Each pair is the measure beyond which an object is set aside, and that beyond which it is of no use at all.
CONTACT = 0.08, 1.3  # the length along the frame over the root of the area; a square that is cut in two gives 1.4
HIDDEN = 0.25, 0.5  # the share that other objects cover
LENGTH = 20, 12  # pixels
CONFIDENCE = 0.75, 0.5
EDGE = 2  # pixels; labels and masks often stop this short of the frame


def worst_rejection(
    mask: Mask, frame: Box[int], others: Sequence[Mask], confidence: float, visible: float
) -> Rejection | None:
    """`others` are the masks of the other objects in the photo, and `visible` is the share that the labels state."""
    measures = {
        Reason.TINY: (max(mask.box.width, mask.box.height), LENGTH),
        Reason.CUT: (_contact(mask, frame), CONTACT),
        Reason.HIDDEN: (max(_hidden_share(mask, others), 1 - visible), HIDDEN),
        Reason.DOUBTFUL: (confidence, CONFIDENCE),
    }
    rejections = []
    for reason, (value, (limit, useless)) in measures.items():
        rejections.append(Rejection(reason, (value - limit) / (useless - limit)))
    worst = max(rejections, key=lambda each: each.severity)
    return worst if worst.severity > 0 else None


def _contact(mask: Mask, frame: Box[int]) -> float:
    inner = frame.padded(-EDGE)
    if inner.holds(mask.box):
        return 0
    strips = [
        (frame._replace(bottom=inner.top), 0),
        (frame._replace(top=inner.bottom), 0),
        (frame._replace(right=inner.left), 1),
        (frame._replace(left=inner.right), 1),
    ]
    lengths = [int(painted(strip, mask).any(axis=axis).sum()) for strip, axis in strips]
    if all(lengths) and sum(lengths) < frame.width + frame.height:  # the photo was cropped to the object
        return 0
    return sum(lengths) / float(np.sqrt(mask.decode().sum()))


def _hidden_share(mask: Mask, others: Sequence[Mask]) -> float:
    """An object in front bites into the outline, so it lies within the convex hull and against the mask."""
    own = mask.decode()
    beside = cv2.dilate(own, np.ones((7, 7), np.uint8))
    touching = [each for each in others if each.box.overlaps(mask.box) and (painted(mask.box, each) & beside).any()]
    if not touching:
        return 0
    hull = np.zeros_like(own)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(own)), (1,))
    covered = np.count_nonzero((painted(mask.box, *touching) & hull) > own)
    return covered / (covered + np.count_nonzero(own))

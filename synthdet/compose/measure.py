"""Labels, measured from the pixels that were drawn."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2

from synthdet.compose.backgrounds.crop import PhotoObject
from synthdet.compose.drawable import Part
from synthdet.compose.placement.occlusion import in_frame, uncovered
from synthdet.core.annotations import Box, Mask, Object
from synthdet.core.imaging import Pixels

SURROUND = 3  # pixels round a window that count as its surroundings
SAMPLED_ROWS = 24  # of a window, which mostly suffice to show its contrast
RANGE_IN_DEVIATIONS = 4  # about how far apart the most unlike colours of an area lie


class Drawn(NamedTuple):
    label: str | None
    angle: float | None
    window: Box[int]
    mask: Pixels
    """Its amodal mask: its pixels in the window, covered or not."""
    cover: Pixels
    """The pixels of the window that it hides, which a dense glow adds to."""
    parts: list[Part]
    squared_difference: float
    """The sum of the squared changes that it made to the canvas."""


def labels_of(thing: Drawn, above: Sequence[Drawn], frame: Box[int], is_amodal: bool) -> list[Object]:
    """Its own label and then its parts', or none if nothing of it shows."""
    parts = [_label_of_part(part, thing.angle, frame) for part in thing.parts]
    if thing.label is None:
        return parts
    window = thing.window
    framed = in_frame(thing.mask, window, frame)
    visible = framed
    for other in above:
        if window.overlaps(other.window):
            visible = uncovered(visible, window, other.cover, other.window)
    visible_box = _bounding_box(visible, window)
    if not visible_box.area:
        return []

    whole = Object(
        label=thing.label,
        box=_bounding_box(framed, window) if is_amodal else visible_box,
        mask=Mask.encode(visible_box, visible[visible_box.inside(window)]),
        visible=1.0 if visible is thing.mask else cv2.countNonZero(visible) / cv2.countNonZero(thing.mask),
        text="".join([part.label for part in thing.parts]) or None,
        angle=thing.angle,
    )
    return [whole, *parts]


def labels_of_photo_object(
    found: PhotoObject, above: Sequence[Drawn], frame: Box[int], is_amodal: bool
) -> list[Object]:
    """As `labels_of`, for an object that the background photo shows."""
    labels = labels_of(Drawn(found.label, None, found.window, found.mask, found.mask, [], 0), above, frame, is_amodal)
    return labels if found.has_mask else [each._replace(mask=None) for each in labels]


def contrast_of(thing: Drawn, image: Pixels, frame: Box[int], has_camera_effects: bool) -> float:
    """The root mean square distance, in levels, between it and what it covers; or that of its faintest part."""
    if thing.parts:
        return min(_contrast_of_part(part, image, frame) for part in thing.parts)
    area = cv2.countNonZero(in_frame(thing.mask, thing.window, frame))
    when_pasted = math.sqrt(thing.squared_difference / max(area, 1))
    if not has_camera_effects:
        return when_pasted
    # Overexposure can wipe it out afterwards.
    around = _with_surroundings(thing.window, image, frame)
    if _colour_range(around[:: max(1, len(around) // SAMPLED_ROWS)]) >= when_pasted:
        return when_pasted
    return min(when_pasted, _colour_range(around))  # the sample may have missed a thin stroke


def _colour_range(pixels: Pixels) -> float:
    _, deviations = cv2.meanStdDev(pixels)
    return RANGE_IN_DEVIATIONS * math.hypot(*deviations.ravel().tolist())


def _label_of_part(part: Part, angle: float | None, frame: Box[int]) -> Object:
    box = _bounding_box(in_frame(part.mask, part.window, frame), part.window)
    return Object(part.label, box, Mask.encode(box, part.mask[box.inside(part.window)]), angle=angle)


def _contrast_of_part(part: Part, image: Pixels, frame: Box[int]) -> float:
    """The distance between its mean colour and that of what surrounds it."""
    shown = part.window.clipped(frame)
    mask, around = part.mask[shown.inside(part.window)], _with_surroundings(shown, image, frame)
    own_area = cv2.countNonZero(mask) if mask.size else 0
    if not own_area:
        return 0
    distance = math.dist(cv2.mean(image[shown.inside(frame)], mask), cv2.mean(around))
    # The second mean takes in the part itself, which dilutes the distance by the part's share of the area.
    area: int = around.shape[0] * around.shape[1]
    return distance * area / max(area - own_area, 1)


def _with_surroundings(window: Box[int], image: Pixels, frame: Box[int]) -> Pixels:
    return image[window.padded(SURROUND).clipped(frame).inside(frame)]


def _bounding_box(mask: Pixels, window: Box[int]) -> Box[int]:
    return Box.around(mask).moved(window.left, window.top)

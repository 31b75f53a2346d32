"""Labels, measured from the pixels that were drawn."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2

from synthdet.compose.placement.occlusion import covered, in_frame
from synthdet.core.annotations import Box, Mask, Object
from synthdet.core.arrays import Pixels
from synthdet.text.line import Inked


class Drawn(NamedTuple):
    label: str | None
    window: Box[int]
    mask: Pixels
    """Its pixels in the window, covered or not."""
    letters: list[Inked]
    change: float
    """The sum of the squared changes that it made to the canvas."""


def contrast_of(thing: Drawn, image: Pixels, frame: Box[int], has_camera: bool) -> float:
    """The root mean square distance, in levels, between it and what it covers. A line has its faintest letter's."""
    if thing.letters:
        return min(_legibility(letter, image, frame) for letter in thing.letters)
    pasted = math.sqrt(thing.change / max(cv2.countNonZero(in_frame(thing.mask, thing.window, frame)), 1))
    if not has_camera:
        return pasted
    # Overexposure can wipe it out. This is about the distance between the most unlike colours that are left there.
    return min(pasted, 4 * math.hypot(*cv2.meanStdDev(_around(thing.window, image, frame))[1].ravel().tolist()))


def labels_of(thing: Drawn, above: Sequence[Drawn], frame: Box[int], whole: bool) -> list[Object]:
    """Its own, unless nothing of it shows, and then its letters'."""
    window = thing.window
    visible = framed = in_frame(thing.mask, window, frame)
    for cover in above:
        if window.overlaps(cover.window):
            visible = covered(visible, window, cover.mask, cover.window)
    box = _extent(visible, window)
    if thing.label is None or not box.area:
        return []
    share = 1.0 if visible is thing.mask else cv2.countNonZero(visible) / cv2.countNonZero(thing.mask)
    mask, text = Mask.encode(box, visible[box.inside(window)]), "".join([each.character for each in thing.letters])
    objects = [Object(thing.label, _extent(framed, window) if whole else box, mask, share, text or None)]
    for character, window, ink in thing.letters:
        box = _extent(in_frame(ink, window, frame), window)
        objects.append(Object(character, box, Mask.encode(box, ink[box.inside(window)])))
    return objects


def _legibility(letter: Inked, image: Pixels, frame: Box[int]) -> float:
    """The distance between the mean colours of its ink and of what surrounds it."""
    shown = letter.window.clipped(frame)
    ink, around = letter.mask[shown.inside(letter.window)], _around(shown, image, frame)
    if not ink.any():
        return 0
    pixels, inked = around.size // 3, cv2.countNonZero(ink)
    return math.dist(cv2.mean(image[shown.inside(frame)], ink), cv2.mean(around)) * pixels / max(pixels - inked, 1)


def _around(window: Box[int], image: Pixels, frame: Box[int]) -> Pixels:
    return image[Box(window.left - 3, window.top - 3, window.right + 3, window.bottom + 3).clipped(frame).inside(frame)]


def _extent(mask: Pixels, window: Box[int]) -> Box[int]:
    x, y, width, height = cv2.boundingRect(mask)
    return Box(window.left + x, window.top + y, window.left + x + width, window.top + y + height)

"""An image as plain data: every choice made, no pixel drawn."""

from dataclasses import dataclass
from typing import NamedTuple

from synthdet.compose.backgrounds.background import Background
from synthdet.compose.backgrounds.crop import PhotoObject
from synthdet.compose.drawable import Placement
from synthdet.compose.effects.camera import CameraEffect
from synthdet.core.annotations import Box


class View(NamedTuple):
    """The part of a shared background that one image shows."""

    window: Box[int]
    flip: int | None
    """As OpenCV codes it."""


@dataclass(frozen=True)
class Scene:
    background: Background
    decoys: tuple[Placement, ...]
    """Hard negatives that are drawn into the background, and shared with it."""
    view: View | None
    """None if the background is this image's own."""
    photo_objects: tuple[PhotoObject, ...]
    """The objects that a labelled background shows."""
    placements: tuple[Placement, ...]
    """From the bottom up."""
    camera: tuple[CameraEffect, ...]
    blur_unit: float
    """The camera effects' unit of length, in pixels."""
    group: str | None
    """Names the images that show this background, so that they can be kept in one split."""
    shrunk: int
    left_out: int

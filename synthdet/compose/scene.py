"""An image as plain data: every choice made, no pixel drawn."""

from dataclasses import dataclass
from typing import NamedTuple

from synthdet.compose.backgrounds.background import Backdrop
from synthdet.compose.backgrounds.clutter import Paint
from synthdet.compose.effects.appearance import ObjectEffect
from synthdet.compose.effects.camera import CameraEffect
from synthdet.compose.effects.markings import Markings
from synthdet.core.annotations import Box
from synthdet.text.line import Lettering


class Placement(NamedTuple):
    sprite: int | Lettering
    matrix: tuple[float, ...]
    """3 x 3 by rows, from sprite units to pixels from the window's corner."""
    scale: float
    """Pixels to a sprite unit, along the direction that is shrunk most."""
    window: Box[int]
    """The canvas pixels that it may touch; it can reach past the frame."""
    label: str | None = None
    paint: Paint | None = None
    """If set, only the sprite's outline is used."""
    markings: Markings | None = None
    effects: tuple[ObjectEffect, ...] = ()


class Scenery(NamedTuple):
    """All that lies behind the objects. It costs more to draw than they do, so several images may look at one."""

    size: tuple[int, int]
    backdrop: Backdrop
    decoys: tuple[Placement, ...] = ()

    @property
    def is_bare(self) -> bool:
        return self.backdrop.is_bare and not self.decoys


class View(NamedTuple):
    window: Box[int]
    flip: int | None
    """As OpenCV codes it."""


@dataclass(frozen=True)
class Scene:
    scenery: Scenery
    view: View | None
    """None if the scenery is this image's own."""
    placements: tuple[Placement, ...]
    """From the bottom up."""
    camera: tuple[CameraEffect, ...] = ()
    grain: float = 1
    """The camera's unit of length, in pixels."""
    shrunk: int = 0
    left_out: int = 0

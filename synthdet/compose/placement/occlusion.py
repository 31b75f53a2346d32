"""What remains visible of each thing on the canvas. Planning and labelling share this, so they cannot disagree."""

from collections.abc import Iterable
from functools import cached_property

import cv2
import numpy as np

from synthdet.compose.backgrounds.crop import PhotoObject
from synthdet.compose.drawable import Placement
from synthdet.core.annotations import Box
from synthdet.core.imaging import Pixels
from synthdet.recipe import Recipe


def in_frame(mask: Pixels, window: Box[int], frame: Box[int]) -> Pixels:
    """`mask` without what the frame cuts off."""
    shown = window.clipped(frame)
    if shown == window:
        return mask
    part, kept = shown.inside(window), np.zeros_like(mask)
    kept[part] = mask[part]
    return kept


def uncovered(mask: Pixels, window: Box[int], cover: Pixels, cover_window: Box[int]) -> Pixels:
    """`mask` without what `cover` hides."""
    shared = window.clipped(cover_window)
    part, kept = shared.inside(window), mask.copy()
    kept[part] &= cover[shared.inside(cover_window)] ^ 1
    return kept


class Candidate:
    """A posed drawable in search of a position. Its mask is computed only if something overlaps it."""

    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        self.window = placement.window
        self.visible: Pixels | None = None
        """What is left of the mask; None while all of it shows."""

    @cached_property
    def mask(self) -> Pixels:
        return self.placement.drawable.mask(self.placement)

    @cached_property
    def uncroppable_box(self) -> Box[int] | None:
        return self.placement.drawable.uncroppable_box(self.placement.matrix)

    @property
    def is_labelled(self) -> bool:
        return self.placement.label is not None

    @property
    def may_be_covered(self) -> bool:
        return self.placement.drawable.may_be_covered

    @property
    def is_line_art(self) -> bool:
        return self.placement.drawable.is_line_art

    @property
    def placed(self) -> Placement:
        return self.placement._replace(window=self.window)


class BackgroundObject:
    """An object of the background photo. It lies under everything, and must stay visible like any other."""

    is_labelled = may_be_covered = True
    is_line_art = False

    def __init__(self, found: PhotoObject, frame: Box[int]) -> None:
        self.window = found.window
        self.mask = in_frame(found.mask, found.window, frame)
        self.visible: Pixels | None = None
        self._has_mask = found.has_mask

    def keeps_its_label(self, visible: Pixels) -> bool:
        """An object of unknown shape touches its box's edge somewhere, so that box is true while its edge shows."""
        return self._has_mask or bool(visible[[0, -1]].all() and visible[:, [0, -1]].all())


class OcclusionStack:
    """The things placed so far, from the bottom up. It admits nothing that breaks the layout's rules."""

    def __init__(self, recipe: Recipe, photo_objects: Iterable[PhotoObject] = ()) -> None:
        self.placed: list[Candidate] = []
        self._rules = recipe.layout
        self._frame = Box(0, 0, *recipe.size)
        self._background_objects = [BackgroundObject(each, self._frame) for each in photo_objects]

    def is_clear(self, window: Box[int]) -> bool:
        return not self._touched(window)

    def add_below(self, candidate: Candidate, window: Box[int]) -> bool:
        """Under all that was pasted. Nothing can go under an object of the photo."""
        touched = self._touched(window)
        if touched and (not self._rules.overlap or isinstance(touched[0], BackgroundObject)):
            return False
        candidate.window = window
        self.placed.insert(0, candidate)
        return True

    def add_on_top(self, candidate: Candidate, window: Box[int], may_cover: bool) -> bool:
        """Accept it only if it, and every object beneath it, stays visible enough."""
        touched = self._touched(window)
        if touched and not (may_cover and all(below.may_be_covered for below in touched)):
            return False
        if candidate.is_line_art and any(below.is_line_art for below in touched):
            return False

        remains: dict[Candidate | BackgroundObject, Pixels] = {}
        if candidate.is_labelled and not self._frame.holds(window):
            uncroppable = candidate.uncroppable_box
            if uncroppable and not self._frame.holds(uncroppable.moved(window.left, window.top)):
                return False
            remains[candidate] = in_frame(candidate.mask, window, self._frame)
        for below in touched:
            if below.is_labelled:
                visible = below.mask if below.visible is None else below.visible
                remains[below] = uncovered(visible, below.window, candidate.mask, window)
        for each, visible in remains.items():
            if cv2.countNonZero(visible) < self._rules.min_visible * cv2.countNonZero(each.mask):
                return False
            if isinstance(each, BackgroundObject) and not each.keeps_its_label(visible):
                return False

        for each, visible in remains.items():
            each.visible = visible
        candidate.window = window
        self.placed.append(candidate)
        return True

    def _touched(self, window: Box[int]) -> list[Candidate | BackgroundObject]:
        """From the bottom up."""
        things: list[Candidate | BackgroundObject] = [*self._background_objects, *self.placed]
        return [each for each in things if window.overlaps(each.window)]

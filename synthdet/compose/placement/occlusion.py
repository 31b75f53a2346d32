"""What remains visible of each thing on the canvas. Planning and labelling share this, so they cannot disagree."""

from functools import cached_property

import cv2
import numpy as np

from synthdet.compose.drawable import Placement
from synthdet.compose.patch import warp
from synthdet.core.annotations import Box
from synthdet.core.arrays import Pixels
from synthdet.recipe import Recipe
from synthdet.sources.shape import object_mask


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
        drawable, matrix, scale, window = self.placement[:4]
        return object_mask(warp(drawable.alpha(scale), drawable.bounds, matrix, window))

    @cached_property
    def uncroppable_box(self) -> Box[int] | None:
        return self.placement.drawable.uncroppable_box(self.placement.matrix)

    @property
    def is_labelled(self) -> bool:
        return self.placement.label is not None

    @property
    def placed(self) -> Placement:
        return self.placement._replace(window=self.window)


class OcclusionStack:
    """The things placed so far, from the bottom up. It admits nothing that breaks the layout's rules."""

    def __init__(self, recipe: Recipe) -> None:
        self.placed: list[Candidate] = []
        self._rules = recipe.layout
        self._frame = Box(0, 0, *recipe.size)

    def is_clear(self, window: Box[int]) -> bool:
        return not any(window.overlaps(each.window) for each in self.placed)

    def add_below(self, candidate: Candidate, window: Box[int]) -> bool:
        if not (self._rules.overlap or self.is_clear(window)):
            return False
        candidate.window = window
        self.placed.insert(0, candidate)
        return True

    def add_on_top(self, candidate: Candidate, window: Box[int], may_cover: bool) -> bool:
        """Accept it only if it, and every object beneath it, stays visible enough."""
        touched = [below for below in self.placed if window.overlaps(below.window)]
        if touched and not (may_cover and all(below.placement.drawable.may_be_covered for below in touched)):
            return False

        remains: dict[Candidate, Pixels] = {}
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

        for each, visible in remains.items():
            each.visible = visible
        candidate.window = window
        self.placed.append(candidate)
        return True

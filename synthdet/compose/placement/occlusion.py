"""What remains visible of each thing on the canvas. Planning and labelling share this, so they cannot disagree."""

from functools import cached_property

import cv2
import numpy as np

from synthdet.compose.patch import warp
from synthdet.compose.scene import Placement
from synthdet.core.annotations import Box
from synthdet.core.arrays import Pixels
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.sources.sprite import object_mask
from synthdet.text.line import Lettering


def in_frame(mask: Pixels, window: Box[int], frame: Box[int]) -> Pixels:
    """`mask` without what the frame cuts off."""
    shown = window.clipped(frame)
    if shown == window:
        return mask
    part, kept = shown.inside(window), np.zeros_like(mask)
    kept[part] = mask[part]
    return kept


def covered(mask: Pixels, window: Box[int], cover: Pixels, cover_window: Box[int]) -> Pixels:
    """`mask` without what `cover` hides."""
    shared = window.clipped(cover_window)
    part, kept = shared.inside(window), mask.copy()
    kept[part] &= cover[shared.inside(cover_window)] ^ 1
    return kept


class Piece:
    """A posed sprite in search of a place. Its pixels are worked out only if something overlaps it."""

    def __init__(self, catalog: Catalog, placement: Placement) -> None:
        self._catalog, self.placement = catalog, placement
        self.window = placement.window
        self.visible: Pixels | None = None

    @cached_property
    def mask(self) -> Pixels:
        sprite, matrix, scale, window, *_ = self.placement
        if isinstance(sprite, Lettering):
            return object_mask(warp(sprite.outline(self._catalog, scale), sprite.bounds, matrix, window))
        alpha = cv2.extractChannel(self._catalog.level(sprite, scale), 3)
        return object_mask(warp(alpha, self._catalog.sprites[sprite].bounds, matrix, window))

    @cached_property
    def writing(self) -> Box[int] | None:
        """The box round its letters, from its window's corner."""
        if not isinstance(self.placement.sprite, Lettering):
            return None
        lefts, tops, rights, bottoms = zip(*self.placement.sprite.windows(self.placement.matrix), strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def placed(self) -> Placement:
        return self.placement._replace(window=self.window)


class Pile:
    """The things placed so far, from the bottom up. It admits nothing that breaks the layout's rules."""

    def __init__(self, recipe: Recipe) -> None:
        self.pieces: list[Piece] = []
        self._rules = recipe.layout
        self._frame = Box(0, 0, *recipe.size)

    def is_clear(self, window: Box[int]) -> bool:
        return not any(window.overlaps(piece.window) for piece in self.pieces)

    def add_below(self, piece: Piece, window: Box[int]) -> bool:
        if not (self._rules.overlap or self.is_clear(window)):
            return False
        piece.window = window
        self.pieces.insert(0, piece)
        return True

    def add_on_top(self, piece: Piece, window: Box[int], may_cover: bool) -> bool:
        touched = [below for below in self.pieces if window.overlaps(below.window)]
        if touched and not may_cover:
            return False
        # A transcript is true only if every character shows, so lettering is never covered or cut.
        if any(isinstance(below.placement.sprite, Lettering) for below in touched):
            return False
        remains = []
        if piece.placement.label is not None and not self._frame.holds(window):
            if piece.writing and not self._frame.holds(piece.writing.moved(window.left, window.top)):
                return False
            remains.append((piece, in_frame(piece.mask, window, self._frame)))
        for below in touched:
            if below.placement.label is not None:
                visible = below.mask if below.visible is None else below.visible
                remains.append((below, covered(visible, below.window, piece.mask, window)))
        least = self._rules.min_visible
        if any(cv2.countNonZero(visible) < least * cv2.countNonZero(each.mask) for each, visible in remains):
            return False
        for each, visible in remains:
            each.visible = visible
        piece.window = window
        self.pieces.append(piece)
        return True

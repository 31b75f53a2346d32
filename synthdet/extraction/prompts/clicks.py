"""Cutting an object out by hand: a box around it or a click on it, and then clicks that add and remove areas."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache

from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.masks import frame_of, parts_of
from synthdet.extraction.prompts.boxes import SURE, Segmented, tidied, view_of
from synthdet.extraction.segmenter import EncodedPhoto, Prompt, Proposal, Segmenter

Cell = tuple[int, int]  # a row and a column of the model's grid
MOST_CLICKS = 100
RIM = 1  # cells of the model's grid: how much an outline wavers from one prompt to the next
LEFTOVER = 0.2  # of the area that a step selected; a smaller piece that removing has left is a scrap


class Click(NamedTuple):
    x: float
    y: float
    adds: bool
    """Whether it adds the area under it, or removes that."""

    @property
    def pixel(self) -> Box[int]:
        return Box(int(self.x), int(self.y), int(self.x) + 1, int(self.y) + 1)


class ClickedPhoto:
    """The photo is encoded once, and each step is remembered, so that a further click costs one quick prompt."""

    def __init__(self, rgb: Pixels, segmenter: Segmenter) -> None:
        self._rgb, self._segmenter = rgb, segmenter
        self._encodings: LRUCache[Box[int], EncodedPhoto] = LRUCache(2)
        self._steps: LRUCache[object, Proposal] = LRUCache(2 * MOST_CLICKS)

    def encoded(self, view: Box[int] | None = None) -> EncodedPhoto:
        """The slow step. For the whole photo, it can be done before the first click."""
        frame = frame_of(self._rgb)
        view = view or frame
        if view not in self._encodings:
            self._encodings[view] = self._segmenter.encode(self._rgb[view.inside(frame)])
        return self._encodings[view]

    def segment(self, box: Box[float] | None, clicks: Sequence[Click], scale: float = 1) -> Segmented:
        """The box and the clicks are in the photo's pixels, and the mask in those of the photo at `scale`."""
        view = view_of(box, frame_of(self._rgb)) if box else frame_of(self._rgb)
        clicks = tuple(click for click in clicks if view.holds(click.pixel))
        if not (box or any(click.adds for click in clicks)):
            return Segmented(None, 0)
        proposal = self._step(view, box, clicks)
        if not (proposal.logits > 0).any():
            return Segmented(None, 0)
        # A box keeps the mask from spilling, until the user adds something outside it.
        if box is None or not all(box.holds(click.pixel) for click in clicks if click.adds):
            box = _extent(proposal.logits, view)
        return tidied(proposal, Box(*(round(edge * scale) for edge in view)), Box(*(edge * scale for edge in box)))

    def _step(self, view: Box[int], box: Box[float] | None, clicks: tuple[Click, ...]) -> Proposal:
        """The mask after the last of these clicks."""
        if (view, box, clicks) not in self._steps:
            earlier = [self._step(view, box, clicks[:count]) for count in range(0 if box else 1, len(clicks))]
            self._steps[view, box, clicks] = self._next_step(view, box, clicks, earlier)
        return self._steps[view, box, clicks]

    def _next_step(
        self, view: Box[int], box: Box[float] | None, clicks: tuple[Click, ...], earlier: Sequence[Proposal]
    ) -> Proposal:
        if not earlier:
            return max(self._propose(view, box, clicks, None), key=lambda each: each.score)
        last, logits = clicks[-1], earlier[-1].logits
        cell = _cell_of(last, view, logits)
        # The model would keep a scrap around the mistaken click, however often the scrap is clicked.
        if not last.adds:
            scraps = _scraps_at(cell, [step.logits > 0 for step in earlier])
            if scraps.any():
                return earlier[-1]._replace(logits=np.where(scraps, np.float32(-2 * SURE), logits))
        standing = [click for click in clicks[:-1] if not click.adds or logits[_cell_of(click, view, logits)] > 0]
        return _refined(logits, self._propose(view, box, [*standing, last], logits), last.adds, cell)

    def _propose(
        self, view: Box[int], box: Box[float] | None, clicks: Sequence[Click], earlier: Floats | None
    ) -> Sequence[Proposal]:
        points = [((x - view.left, y - view.top), adds) for x, y, adds in clicks]
        prompt = Prompt(
            box=box and box.moved(-view.left, -view.top),
            inside=tuple(point for point, adds in points if adds),
            outside=tuple(point for point, adds in points if not adds),
            earlier=earlier,
        )
        return self.encoded(view).propose(prompt)


def _cell_of(click: Click, view: Box[int], grid: Floats) -> Cell:
    rows, columns = grid.shape
    return int((click.y - view.top) * rows / view.height), int((click.x - view.left) * columns / view.width)


def _scraps_at(cell: Cell, masks: Sequence[Pixels]) -> Pixels:
    """If `cell` is on a scrap of an area that was selected and then removed: that scrap, and the area's smaller ones.

    `masks` are those of each step so far.
    """
    nothing = np.zeros_like(masks[-1])
    gains = [after & ~before for before, after in pairwise([nothing, *masks])]
    area = next((gain for gain in reversed(gains) if gain[cell]), nothing)
    left = area & masks[-1]
    parts, sizes = parts_of(left)
    size = sizes[parts[cell]]
    is_scrap = size < LEFTOVER * area.sum() and left.sum() < area.sum() / 2
    return left & (sizes[parts] <= size) if is_scrap else nothing


def _refined(earlier: Floats, proposals: Sequence[Proposal], adds: bool, cell: Cell) -> Proposal:
    """A click changes only the area under it, so earlier work stays, and the rest of the outline does not creep."""
    sign = 1 if adds else -1  # removing is adding to the background
    best = max(proposals, key=lambda each: (sign * each.logits[cell] > 0, each.score))
    had, wanted = sign * earlier, sign * best.logits
    gained = (wanted > 0) & ~_widened(had > 0, RIM)
    gained[cell] = True
    parts, _ = parts_of(gained)
    logits = sign * np.where(_widened(parts == parts[cell], 2 * RIM), np.maximum(had, wanted), had)
    if not adds and logits[cell] < 0:
        logits[cell] = min(logits[cell], -2 * SURE)  # or tidying would fill the hole that was clicked
    return best._replace(logits=logits)


def _widened(cells: Pixels, margin: int) -> Pixels:
    return np.asarray(cv2.dilate(cells.astype(np.uint8), np.ones((3, 3), np.uint8), iterations=margin) > 0)


def _extent(logits: Floats, view: Box[int]) -> Box[float]:
    """The bounding box of what is positive in a grid that is stretched over `view`."""
    cells, across, down = Box.around(logits > 0), view.width / logits.shape[1], view.height / logits.shape[0]
    return Box(cells.left * across, cells.top * down, cells.right * across, cells.bottom * down).moved(*view[:2])

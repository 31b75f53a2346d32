"""Telling a sprite sheet from one sprite in several parts.

A sheet is an even grid, filled in reading order, whose cells show the same thing in different poses. Dots and grid
icons repeat one shape exactly; the letters of a word and the parts of a sprite are too unlike each other.
"""

from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats, Pixels

DRAWN = 16  # alpha; anything fainter may lie between frames
LEAST_CELL = 8  # pixels
MOST_CELLS = 64  # along one side
GLANCE = 32  # rows or columns that are enough to see that most sprites are in one piece
THUMBNAIL = 12  # pixels; frames are compared at this size
PLAIN = 10  # levels of deviation, within which a frame counts as one colour
# The overlap of neighbouring frames. Letters reach about 0.7, so a layout that a word could have needs more.
ALIKE, VERY_ALIKE, SAME = 0.5, 0.8, 0.98
SHARED_COLOURS = 0.6  # the overlap of neighbouring frames' colour histograms
MOST_GROWTH = 8  # in area, from the small frames to the large; beyond it, the small ones are loose parts
SMALL_AND_LARGE = 0.2, 0.8  # quantiles of the frames' areas, which pass over a first or last frame that is unusual
ONE_PIECE = 0.7  # of the drawing's width; no frame of a sheet spans so much
EVEN_PITCH, EVEN_WIDTH = 0.8, 0.55  # the least over the greatest, among the columns of a sheet that was trimmed
BODY = 0.3  # of what a cell holds; if its largest part is less, it holds only crumbs
SOLID = 0.9  # of a frame's greatest alpha; fainter pixels are its edge, whose colour says little
LEAST_COPIES = 12  # frames that are all the same; more than any icon or die has
LEAST_IN_A_GRID = 6  # frames; four in a square are as often a logo
LEAST_IN_DOUBT = 4  # frames, where only their likeness says that they are a sheet


class _Frame(NamedTuple):
    box: Box[int]
    cell: Box[int]
    thumbnail: Floats
    """Premultiplied RGBA, from 0 to 1."""
    histogram: Floats
    is_plain: bool


def sheet_frames(rgba: Pixels) -> list[Box[int]]:
    """The bounding box of each frame in reading order, or nothing if the picture does not look like a sprite sheet."""
    if _is_in_one_piece(rgba[..., 3]):
        return []
    drawn = cv2.threshold(cv2.extractChannel(rgba, 3), DRAWN, 1, cv2.THRESH_BINARY)[1]
    grids = product(_divisions(cv2.transpose(drawn)), _divisions(drawn))
    for ys, xs in sorted(grids, key=lambda grid: (len(grid[0]) - 1) * (len(grid[1]) - 1), reverse=True):
        cells = [Box(left, top, right, bottom) for top, bottom in pairwise(ys) for left, right in pairwise(xs)]
        frames = _frames(rgba, drawn, cells) if len(cells) > 2 else []
        if len(frames) > 2 and _is_animation(frames, is_strip=min(len(xs), len(ys)) == 2):
            return [frame.box for frame in frames]
    return []


def _is_in_one_piece(alpha: Pixels) -> bool:
    """A glance at a few rows and columns, which spares nearly every sprite the search for a grid."""
    return _spans_most_of_its_width(alpha) and _spans_most_of_its_width(alpha.T)


def _spans_most_of_its_width(alpha: Pixels) -> bool:
    """Whether one unbroken run of columns holds most of the drawing, going by a few of its rows."""
    rows = alpha[:: max(1, len(alpha) // GLANCE)] > DRAWN
    starts, stops = _runs((rows[:, :-1] & rows[:, 1:]).any(axis=0))
    return len(starts) > 0 and (stops - starts).max() > ONE_PIECE * (stops[-1] - starts[0])


def _runs(flags: ArrayLike) -> tuple[Pixels, Pixels]:
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return changes[::2], changes[1::2]


def _divisions(drawn: Pixels) -> list[list[int]]:
    """The ways to divide the width into even columns that cut through nothing, each as its edges."""
    width = drawn.shape[1]
    divisions = [[0, width]]
    if width < 2 * LEAST_CELL:
        return divisions
    is_crossed = np.append(False, (drawn[:, :-1] & drawn[:, 1:]).any(axis=0))
    starts, stops = _runs(drawn.any(axis=0))
    widest_gaps = np.argsort(stops[:-1] - starts[1:], kind="stable")
    for count in range(2, min(MOST_CELLS, width // LEAST_CELL, len(_runs(is_crossed)[0])) + 1):
        edges = np.linspace(0, width, count + 1).round().astype(int)
        if not is_crossed[edges[1:-1]].any():
            divisions.append(edges.tolist())
        elif count <= len(starts):  # a sheet that was trimmed, or has margins
            gaps = np.sort(widest_gaps[: count - 1])
            lefts, rights = starts[np.append(0, gaps + 1)], stops[np.append(gaps, -1)]
            pitches, widths = np.diff(lefts + rights) / 2, rights - lefts
            has_even_pitch = pitches.min() >= max(LEAST_CELL, EVEN_PITCH * pitches.max())
            if has_even_pitch and widths.min() > EVEN_WIDTH * widths.max():
                divisions.append([int(lefts[0]), *((rights[:-1] + lefts[1:]) // 2).tolist(), int(rights[-1])])
    return divisions


def _frames(rgba: Pixels, drawn: Pixels, cells: list[Box[int]]) -> list[_Frame]:
    """Nothing if a cell holds only crumbs, or if empty cells come anywhere but at the ends of the rows."""
    whole = Box(0, 0, drawn.shape[1], drawn.shape[0])
    frames = []
    row_has_ended = False
    for cell in cells:
        mask = drawn[cell.inside(whole)]
        box = Box.around(mask).moved(cell.left, cell.top)
        if cell.left == cells[0].left:
            row_has_ended = False
        if not box.area:
            row_has_ended = True
            continue
        areas = cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA]
        if row_has_ended or areas.max() < BODY * areas.sum():
            return []
        frames.append(_described(np.ascontiguousarray(rgba[box.inside(whole)]), drawn[box.inside(whole)], box, cell))
    return frames if 2 * len(frames) > len(cells) else []


def _described(pixels: Pixels, mask: Pixels, box: Box[int], cell: Box[int]) -> _Frame:
    premultiplied = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA).astype(np.float32) / pixels[..., 3].max()
    thumbnail = cv2.resize(premultiplied, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    histogram = cv2.calcHist([pixels], [0, 1, 2], mask, [3, 3, 3], [0, 256] * 3).ravel()
    solid = (pixels[..., 3] > SOLID * pixels[..., 3].max()).astype(np.uint8)
    is_plain = cv2.meanStdDev(pixels, mask=solid)[1][:3].max() < PLAIN
    return _Frame(box, cell, thumbnail, histogram / histogram.sum(), bool(is_plain))


def _is_animation(frames: list[_Frame], is_strip: bool) -> bool:
    neighbours = list(pairwise(frames))
    shared_colours = np.median([np.minimum(one.histogram, other.histogram).sum() for one, other in neighbours])
    small, large = np.quantile([frame.box.area for frame in frames], SMALL_AND_LARGE)
    if shared_colours < SHARED_COLOURS or large > MOST_GROWTH * small:
        return False
    is_plain = all(frame.is_plain for frame in frames)
    is_exact = len({(frame.cell.width, frame.cell.height) for frame in frames}) == 1
    if all(_is_copy(frame, frames[0], is_exact) for frame in frames):
        return not (is_plain or is_strip) and len(frames) >= LEAST_COPIES
    is_square_strip = is_strip and is_exact and frames[0].cell.width == frames[0].cell.height
    is_usual_layout = is_square_strip or (not is_strip and len(frames) >= LEAST_IN_A_GRID)
    if is_usual_layout and is_exact and not is_plain:
        outlines = [_overlap(one.thumbnail[..., 3], other.thumbnail[..., 3]) for one, other in neighbours]
        return bool(np.median(outlines) >= ALIKE)
    likeness = np.median([_overlap(one.thumbnail, other.thumbnail) for one, other in neighbours])
    return len(frames) >= LEAST_IN_DOUBT and (is_usual_layout or not is_plain) and bool(likeness >= VERY_ALIKE)


def _is_copy(one: _Frame, other: _Frame, is_exact: bool) -> bool:
    """The same drawing, level with the other. Cells that are not a whole number of pixels each resample it anew."""
    slack = 1 if is_exact else 2
    is_moved = one.cell.top == other.cell.top and abs(one.box.top - other.box.top) > slack
    if is_moved or max(abs(one.box.width - other.box.width), abs(one.box.height - other.box.height)) > slack:
        return False
    if is_exact:
        return _overlap(one.thumbnail, other.thumbnail) >= SAME
    return _overlap(one.thumbnail, other.thumbnail) >= SAME - 2 * slack / min(one.box.width, one.box.height)


def _overlap(one: Floats, other: Floats) -> float:
    return float(np.minimum(one, other).sum() / np.maximum(one, other).sum())

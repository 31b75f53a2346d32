"""The masks of boxed objects, from a segmenter."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.masks import frame_of, painted, parts_of, without_scraps
from synthdet.extraction.segmenter import EncodedPhoto, Prompt, Proposal, Segmenter

SMALL = 1 / 12  # of a view's side; SAM would draw such an object with about 20 cells, too few for its outline
CLOSE_UP = 6  # the side of a closer view, in lengths of the object
LEAST_VIEW = 384  # pixels; enlarging a view further shows the model nothing new
BOX_SLACK = 0.03  # of a box's long side: how far an object may reach beyond a box that was drawn by hand
SCRAP_SHARE = 0.04  # of the largest part's area; the model leaves larger scraps than noise does
PINHOLE = 0.002  # of the mask's area
SURE = 4  # a logit; a larger hole stays only if the model is this sure that the background shows through
RING = 7  # cells of the model's grid: the width of a band whose colour is measured
SHADED = 60  # levels; the backdrop may differ this much where it shows through a hole
SCORE_WEIGHT = 4  # among the masks for one box, the model's score tells the best more surely than our confidence does
VIEW_MARGIN = 0.1  # of a box's long side: the surroundings that a view must show for the box to share it
SPILL_MARGIN = 0.15  # of a box's long side: how far around it we look for a mask that spills out
EDGE_ERROR = 0.8  # cells of the model's grid: how far a mask's edge may be from the object's
FREE_LOSS = 0.25  # the share of a mask that may go to smaller objects before the confidence in it falls


class Segmented(NamedTuple):
    mask: Mask | None
    confidence: float = 1
    """From 0 to 1: the least of the model's score, the mask's stability, and how well it fits its box."""
    tolerance: float = 0
    """How far the mask's edge may be from the object's, in pixels."""


def segment_boxes(segmenter: Segmenter, rgb: Pixels, boxes: Sequence[Box[float]]) -> list[Segmented]:
    found = {}
    for view, numbers in _views(frame_of(rgb), boxes):
        pixels = rgb[view.inside(frame_of(rgb))]
        photo = segmenter.encode(pixels)
        for number in numbers:
            found[number] = segment_box(photo, pixels, view, boxes[number])
    return _without_overlaps([found[number] for number in range(len(boxes))])


def segment_box(photo: EncodedPhoto, rgb: Pixels, view: Box[int], box: Box[float]) -> Segmented:
    """`rgb` is the `view` of the picture, and `photo` its encoding. Boxes and masks are in the picture's pixels."""
    proposals = _with_sure_holes(photo.propose(Prompt(box.moved(-view.left, -view.top))), rgb)
    readings = [(tidied(each, view, box), each) for each in proposals]
    return max(readings, key=lambda reading: reading[0].confidence + SCORE_WEIGHT * reading[1].score)[0]


def _views(frame: Box[int], boxes: Sequence[Box[float]]) -> Iterator[tuple[Box[int], list[int]]]:
    """Few parts of the photo to encode, each with the boxes that it shows whole and large enough."""
    waiting = sorted(range(len(boxes)), key=lambda number: _length(boxes[number]), reverse=True)
    while waiting:
        view = view_of(boxes[waiting[0]], frame)
        least = SMALL * _length(view) if _length(view) > 2 * LEAST_VIEW else 0
        shown = waiting[:1]
        for number in waiting[1:]:
            box = boxes[number]
            if _length(box) >= least and view.holds(box.padded(VIEW_MARGIN * _length(box)).clipped(frame)):
                shown.append(number)
        yield view, shown
        waiting = sorted(set(waiting) - set(shown), key=waiting.index)


def view_of(box: Box[float], frame: Box[int]) -> Box[int]:
    """The whole photo; or the box's surroundings, if it is too small for the model to outline in the whole."""
    if _length(box) >= SMALL * _length(frame) or _length(frame) <= 2 * LEAST_VIEW:
        return frame
    side = max(round(CLOSE_UP * _length(box)), LEAST_VIEW)
    x, y = box.centre
    left = max(0, min(round(x - side / 2), frame.right - side))
    top = max(0, min(round(y - side / 2), frame.bottom - side))
    return Box(left, top, left + side, top + side).clipped(frame)


def tidied(proposal: Proposal, view: Box[int], box: Box[float]) -> Segmented:
    """The proposal as a mask within the box, without scraps or false holes."""
    cell = max(view.width / proposal.logits.shape[1], view.height / proposal.logits.shape[0])
    allowed = box.padded(BOX_SLACK * _length(box) + 1).clipped(view)
    around = box.padded(SPILL_MARGIN * _length(box) + 2).clipped(view)
    logits = _logits_over(around, proposal.logits, view)
    pixels = _with_holes_filled(without_scraps(logits > 0, SCRAP_SHARE), logits)
    inside = without_scraps(pixels[allowed.inside(around)], SCRAP_SHARE)
    mask = Mask.of(inside, allowed.left, allowed.top)
    if not mask:
        return Segmented(None, 0)
    fit = min(box.iou(Box.around(inside).moved(allowed.left, allowed.top)), inside.sum() / pixels.sum())
    return Segmented(mask, float(min(proposal.score, proposal.stability, fit)), EDGE_ERROR * cell)


def _logits_over(box: Box[int], grid: Floats, view: Box[int]) -> Floats:
    """One for each pixel of `box`, from a grid that is stretched over `view`."""
    across, down = grid.shape[1] / view.width, grid.shape[0] / view.height
    x, y = (box.left - view.left + 0.5) * across - 0.5, (box.top - view.top + 0.5) * down - 0.5
    matrix = np.array([[across, 0, x], [0, down, y]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(grid, matrix, (box.width, box.height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _with_sure_holes(proposals: list[Proposal], rgb: Pixels) -> list[Proposal]:
    """A hole in any of the masks is real if it has the colour of the backdrop, and not that of the object."""
    masks = [each.logits > 0 for each in proposals]
    colours = cv2.resize(rgb, masks[0].shape[::-1], interpolation=cv2.INTER_AREA)

    def colour_around(pixels: Pixels) -> Floats:
        ring = cv2.dilate(pixels.astype(np.uint8), np.ones((RING, RING), np.uint8)) > pixels
        return np.asarray(np.median(colours[ring], axis=0))

    holes = [hole for mask in masks for hole in _holes_in(mask)]
    whole, is_hole = np.any(masks + holes, axis=0), np.zeros_like(masks[0])
    if not holes or whole.all():
        return proposals
    backdrop = colour_around(whole)
    for hole in holes:
        own = np.median(colours[hole], axis=0)
        if math.dist(own, backdrop) < min(math.dist(own, colour_around(hole)), SHADED):
            is_hole |= hole
    return [each._replace(logits=np.where(is_hole, -2 * SURE, each.logits).astype(np.float32)) for each in proposals]


def _holes_in(mask: Pixels) -> list[Pixels]:
    """A mask of each, but for pinholes."""
    parts, areas = parts_of(np.pad(mask, 1) == 0)
    numbers = np.flatnonzero(areas > PINHOLE * mask.sum())
    return [parts[1:-1, 1:-1] == number for number in numbers if number != parts[0, 0]]


def _with_holes_filled(pixels: Pixels, logits: Floats) -> Pixels:
    """The model often leaves out a label or a highlight. A real hole, such as a mug's handle, stays."""
    parts, areas = parts_of(np.pad(pixels, 1) == 0)
    outside, parts = parts[0, 0], parts[1:-1, 1:-1]
    is_real = np.zeros(len(areas), bool)
    is_real[parts[logits < -SURE]] = True
    is_real &= areas > PINHOLE * pixels.sum()
    is_real[outside] = True
    return np.asarray(pixels | ~is_real[parts], np.uint8)


def _without_overlaps(found: list[Segmented]) -> list[Segmented]:
    """A box around a plate often gets the apple on it too. Pixels that two objects claim go to the smaller."""
    masks = {number: each.mask for number, each in enumerate(found) if each.mask}
    smaller: list[Mask] = []
    for number in sorted(masks, key=lambda number: np.count_nonzero(masks[number].decode())):
        mask = masks[number]
        own, taken = mask.decode(), painted(mask.box, *smaller)
        if (own & taken).any():
            rest = own > cv2.dilate(taken, np.ones((3, 3), np.uint8))
            confidence = min(found[number].confidence, FREE_LOSS + rest.sum() / own.sum())
            trimmed = Mask.of(without_scraps(rest, SCRAP_SHARE), mask.box.left, mask.box.top)
            found[number] = Segmented(trimmed, confidence, found[number].tolerance)
        smaller.append(mask)
    return found


def _length(box: Box[float]) -> float:
    return max(box.width, box.height)

"""Finding the one object in a photo that has no box.

The segmenter is prompted where the photo stands out from its surroundings. Of the masks that it returns, the subject
is the one that encloses most of what stands out, and whose outline follows an edge in the photo all the way round.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats, Pixels
from synthdet.cutouts.masks import frame_of, parts_of, without_scraps
from synthdet.extraction.prompts.boxes import SMALL, Segmented, segment_box, segment_boxes, tidied
from synthdet.extraction.segmenter import EncodedPhoto, Prompt, Proposal, Segmenter

GRID = 256  # the photo and its masks are compared at this size
POINTS = 5  # with the boxes, they cost about a third of an encoding
PLAUSIBLE = 0.6  # the least score and stability of a candidate
BACKGROUND = 0.25  # a mask along more than this share of the frame is a table or a wall
CUT_WEIGHT = 0.15  # what runs out of the frame is often something else in the room
RIVALS, ALIKE = 3, 0.6  # how many masks of the subject are refined, and their least IoU with the best
SHARP = 40  # levels of change across an outline that make it a clear edge
ENCLOSES = 0.9  # a mask that covers this share of another is the whole of which that is a part
CENTRE_BIAS = 3  # people centre their subject, so saliency falls to a twentieth at the middle of each edge
INSETS = GRID // 25, GRID // 4  # of the boxes for a subject that fills the photo, and for one that fills its middle
SALIENT = 0.1, 0.3  # shares of the greatest saliency; what is above each gets a box
POINTS_APART = GRID // 10  # so that the points fall on different things
SCRAP_SHARE = 0.2  # of the largest part's area; loose parts would stretch a candidate's box
PALE_SHARE = 0.4  # the least share of its area and of its outline that a whole adds to the part
FAINT = 1.5  # times the usual edge in the photo
PALE_CONFIDENCE = 0.7  # such a cut-out is set aside, but serves if its class has no other
QUALITY_POWER = 3  # so that a clean mask beats a larger, poor one


class _Candidate(NamedTuple):
    proposal: Proposal
    pixels: Pixels
    """GRID x GRID ones and zeros."""
    quality: float
    is_cut: bool


def segment_subject(segmenter: Segmenter, rgb: Pixels) -> Segmented:
    frame, photo = frame_of(rgb), segmenter.encode(rgb)
    small = cv2.resize(rgb, (GRID, GRID), interpolation=cv2.INTER_AREA)
    edges = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    saliency = _saliency(small)
    candidates = [each for prompt in _prompts(saliency, frame) for each in _candidates(photo, prompt, edges)]
    if not candidates:
        return Segmented(None, 0)

    def merit(candidate: _Candidate) -> float:
        return candidate.quality * float(saliency[candidate.pixels > 0].sum())

    best = max(candidates, key=lambda each: merit(each) * (CUT_WEIGHT if each.is_cut else 1))
    # A logo stands clear of the frame even when the mug that bears it does not.
    best = max((each for each in candidates if each.pixels[best.pixels > 0].mean() > ENCLOSES), key=merit)
    whole = _pale_whole(best, candidates, edges)
    if whole:
        both = whole.proposal._replace(logits=np.maximum(whole.proposal.logits, best.proposal.logits))
        found = tidied(both, frame, _in_photo(Box.around(whole.pixels | best.pixels), frame))
        return found._replace(confidence=min(found.confidence, PALE_CONFIDENCE))
    box = _in_photo(Box.around(best.pixels), frame)
    if max(box.width, box.height) < SMALL * max(frame.width, frame.height):
        return segment_boxes(segmenter, rgb, [box])[0]
    # A box makes a better prompt than a point does, and a rival's box may take in a part that the best one missed.
    alike = [
        each for each in candidates if (each.pixels & best.pixels).sum() > ALIKE * (each.pixels | best.pixels).sum()
    ]
    boxes = [_in_photo(Box.around(each.pixels), frame) for each in sorted(alike, key=merit, reverse=True)[:RIVALS]]
    readings = [tidied(best.proposal, frame, box), *(segment_box(photo, rgb, frame, each) for each in boxes)]
    return max(readings, key=lambda reading: reading.confidence)


def _pale_whole(best: _Candidate, candidates: list[_Candidate], edges: Pixels) -> _Candidate | None:
    """The object of which `best` is only the part that stands out, as the dark side of a white mouse on white is.

    The rest of its outline is faint, and yet clearer than the grain of the backdrop.
    """
    # A mask strays from a faint edge by a few pixels.
    beside, edges = (cv2.dilate(each, np.ones((7, 7), np.uint8)) for each in (best.pixels, edges))
    wholes = []
    for each in candidates:
        xs, ys = _outline(each.pixels)
        is_apart = beside[ys, xs] == 0
        encloses = not each.is_cut and each.pixels[best.pixels > 0].mean() > ALIKE
        is_much_more = min(is_apart.mean(), 1 - best.pixels.sum() / each.pixels.sum()) > PALE_SHARE
        if encloses and is_much_more and np.median(edges[ys, xs][is_apart]) > FAINT * np.median(edges) + 1:
            wholes.append(each)
    return max(wholes, key=lambda each: each.proposal.score * each.proposal.stability, default=None)


def _outline(pixels: Pixels) -> tuple[Pixels, Pixels]:
    """The x and the y of each of its points."""
    outlines, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    xs, ys = np.concatenate(outlines).reshape(-1, 2).T.astype(int)
    return xs, ys


def _saliency(small: Pixels) -> Floats:
    """How far each pixel's colour is from the usual one in that part of the photo; more so near the centre."""
    usual = cv2.medianBlur(small, GRID - 1)
    bell = np.exp(-CENTRE_BIAS * np.linspace(-1, 1, GRID, dtype=np.float32) ** 2)
    return np.asarray(cv2.absdiff(small, usual).max(axis=2) * np.outer(bell, bell))


def _prompts(saliency: Floats, frame: Box[int]) -> Iterator[Prompt]:
    """A point often gets only a part of an intricate object, and a box a piece of the table, so both are tried."""
    smooth = cv2.GaussianBlur(saliency, (0, 0), 2)
    boxes = [Box(inset, inset, GRID - inset, GRID - inset) for inset in INSETS]
    for share in SALIENT:
        parts, areas = parts_of(smooth > share * smooth.max())
        if areas.any():
            boxes.append(Box.around(parts == 1 + np.bincount(parts.ravel(), smooth.ravel())[1:].argmax()))
    yield from (Prompt(_in_photo(box, frame)) for box in boxes)
    for _ in range(POINTS):
        x, y = cv2.minMaxLoc(smooth)[3]
        yield Prompt(inside=(_in_photo(Box(x, y, x + 1, y + 1), frame).centre,))
        cv2.circle(smooth, (x, y), POINTS_APART, (0,), cv2.FILLED)


def _candidates(photo: EncodedPhoto, prompt: Prompt, edges: Pixels) -> Iterator[_Candidate]:
    for proposal in photo.propose(prompt):
        pixels = without_scraps(proposal.mask(GRID, GRID), SCRAP_SHARE)
        confidence = min(proposal.score, proposal.stability)
        contact = np.stack([pixels[:2], pixels[-2:], pixels.T[:2], pixels.T[-2:]]).any(axis=1).mean()
        if confidence >= PLAUSIBLE and pixels.any() and contact < BACKGROUND:
            xs, ys = _outline(pixels)
            sharpness = np.minimum(edges[ys, xs] / SHARP, 1).mean()
            yield _Candidate(proposal, pixels, float(confidence * sharpness) ** QUALITY_POWER, bool(contact))


def _in_photo(box: Box[int], frame: Box[int]) -> Box[float]:
    across, down = frame.width / GRID, frame.height / GRID
    return Box(box.left * across, box.top * down, box.right * across, box.bottom * down)

"""What can be wrong with a sprite that is still usable. `report` names each, and `generate` the grave ones."""

from enum import Enum, auto

import cv2
import numpy as np

from synthdet.core.imaging import Pixels
from synthdet.cutouts.masks import resized

PADDING_RIM = 2  # pixels; the edge of a picture that was pasted on a transparent canvas may be soft
OPAQUE = 250  # alpha
MOST_CLEAR_PIXELS = 0.001  # of a picture that is as good as opaque
RAGGED_SIDE = 192  # pixels; outlines are judged at about this size
RAGGED_LENGTH = 1.25  # an outline's length over that of a smoothed copy
LEAST_RAGGED_PIECES = 6  # specks and pinholes


class Flaw(Enum):
    OPAQUE = auto()
    """It is a whole rectangular picture, which probably still has its backdrop."""
    SHEET = auto()
    SCRAPS = auto()
    """Specks far from the object, which have been erased."""
    LOOSE_PARTS = auto()
    """Like scraps, but large enough to be part of the object, and so kept."""
    LEFTOVER_BACKDROP = auto()
    GLASS_OR_SHADOW = auto()


def opaque_rectangle(rgba: Pixels) -> Pixels | None:
    """The picture without its transparent padding, if what is left is as good as opaque."""
    alpha = cv2.extractChannel(rgba, 3)
    if alpha.min() >= OPAQUE:
        return rgba
    left, top, width, height = cv2.boundingRect((alpha >= OPAQUE).view(np.uint8))
    rectangle = rgba[top : top + height, left : left + width]
    if min(width, height) <= 2 * PADDING_RIM:
        return None
    is_clear = rectangle[..., 3] < OPAQUE
    has_round_corners = is_clear[:: height - 1, :: width - 1].all()  # as a card has, which is cut out already
    inner = is_clear[PADDING_RIM:-PADDING_RIM, PADDING_RIM:-PADDING_RIM]
    if has_round_corners or np.count_nonzero(inner) > MOST_CLEAR_PIXELS * is_clear.size:
        return None
    return rectangle


def is_ragged(rgba: Pixels) -> bool:
    """Whether its outline is torn and speckled, as where a colour key has cut through a textured backdrop."""
    alpha = cv2.extractChannel(rgba, 3)
    left, top, width, height = cv2.boundingRect(alpha)
    if max(width, height) < RAGGED_SIDE / 3:  # as pixel art is, by nature
        return False
    small = resized(alpha[top : top + height, left : left + width], min(1, RAGGED_SIDE / max(width, height)))
    mask = cv2.threshold(small, int(small.max()) // 2, 255, cv2.THRESH_BINARY)[1]
    length, pieces = _outlines(mask)
    smooth_length, smooth_pieces = _outlines(cv2.medianBlur(mask, 5))
    is_line_art = cv2.countNonZero(cv2.erode(mask, np.ones((5, 5), np.uint8))) < cv2.countNonZero(mask) / 2
    return not is_line_art and length > RAGGED_LENGTH * smooth_length and pieces - smooth_pieces >= LEAST_RAGGED_PIECES


def _outlines(mask: Pixels) -> tuple[float, int]:
    """Their total length, and their number."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return sum(cv2.arcLength(contour, True) for contour in contours), len(contours)

"""A mask as a polygon or an oriented box. Points are pixel corners in the image."""

import math
from collections import defaultdict
from itertools import accumulate, pairwise

import cv2
import numpy as np

from synthdet.core.annotations import Mask
from synthdet.core.imaging import Floats

MOST_ERROR, ERROR_BY_THICKNESS = 0.75, 0.1  # pixels that a simplified ring may stray, and less where it is thin
RINGS_TRIED, POINTS_TRIED = 8, 64  # as the far end of a bridge; bounded, so that each hole takes the same time
OVERSHOOT = 1  # pixels by which a corner may leave the image, before it is clipped


def polygon(mask: Mask) -> Floats:
    """One ring. Parts and holes are joined by bridges of no width, walked there and back."""
    rings = [_simplified(ring) for ring in _rings(mask)]
    if len(rings) == 1:
        return rings[0]
    longest, *others = sorted(rings, key=len, reverse=True)
    rings = [longest, *_in_walking_order(others, mask)]
    points = np.concatenate(rings)
    starts = [0, *accumulate(map(len, rings))]
    return points.take(_walk(starts, _bridges(points, starts)), axis=0)


def oriented_box(mask: Mask, width: int, height: int, angle: float | None = None) -> Floats:
    """The corners of a rectangle that holds the mask and stays inside the image.

    It is turned `angle` degrees anticlockwise, or as nearly so as the image's edge allows, and its corners run
    clockwise from the object's own top left. With no angle, it is the smallest such rectangle.
    """
    hull = cv2.convexHull(np.concatenate(_rings(mask))).reshape(-1, 2)
    points = hull[:, 0] + 1j * hull[:, 1]
    if angle is None:
        edges = np.append(1, points - np.roll(points, 1))  # the upright rectangle always fits
        turns = edges / np.abs(edges)
    else:
        upright = 90 * round(angle / 90)
        turns = np.exp(-1j * np.radians(np.linspace(angle, upright, math.ceil(abs(angle - upright)) + 1)))
    turned = points / turns[:, None]
    left, right = turned.real.min(1), turned.real.max(1)
    top, bottom = turned.imag.min(1), turned.imag.max(1)
    corners = turns * np.array([left + 1j * top, right + 1j * top, right + 1j * bottom, left + 1j * bottom])
    boxes = np.dstack([corners.real.T, corners.imag.T])
    fits = ((boxes > -OVERSHOOT) & (boxes < (width + OVERSHOOT, height + OVERSHOOT))).all(axis=(1, 2))
    cost = (right - left) * (bottom - top) if angle is None else np.arange(len(turns))
    return np.asarray(boxes[np.where(fits, cost, np.inf).argmin()].clip(0, (width, height)))


def _rings(mask: Mask) -> list[Floats]:
    # OpenCV traces pixel centres; at twice the size, those round to the corners of our pixels.
    offset = 2 * mask.box.left + 1, 2 * mask.box.top + 1
    contours, _ = cv2.findContours(mask.decode(zoom=2), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=offset)
    return [_without_repeats(np.right_shift(contour, 1)) for contour in contours]


def _without_repeats(ring: Floats) -> Floats:
    """N x 2 points, none the same as the one before it."""
    points = ring.view(np.int64).ravel()  # one number for each x and y, which compares several times as fast
    before = np.concatenate([points[-1:], points[:-1]])
    return np.asarray(points[points != before].view(np.int32).reshape(-1, 2))


def _simplified(ring: Floats) -> Floats:
    thickness = cv2.contourArea(ring) / cv2.arcLength(ring, True)
    smooth = cv2.approxPolyDP(ring, min(MOST_ERROR, thickness * ERROR_BY_THICKNESS), True).reshape(-1, 2)
    return smooth if len(smooth) >= 3 else ring


def _in_walking_order(rings: list[Floats], mask: Mask) -> list[Floats]:
    """Along horizontal strips, to and fro, so that each ring is near the ones before it."""
    strip_height = math.sqrt(mask.box.area / len(rings))

    def place(ring: Floats) -> tuple[int, int]:
        x, y = ring[0].tolist()
        strip = int(y / strip_height)
        return strip, -x if strip % 2 else x

    return sorted(rings, key=place)


def _bridges(points: Floats, starts: list[int]) -> dict[int, list[tuple[int, int]]]:
    """Join each ring to the first or to one just before it. By the point where they start: the ring and its point."""
    tried = [np.arange(start, stop, math.ceil((stop - start) / POINTS_TRIED)) for start, stop in pairwise(starts)]
    x, y = points.T
    bridges = defaultdict(list)
    for ring in range(1, len(tried)):
        earlier = np.concatenate([tried[0], *tried[max(1, ring - RINGS_TRIED) : ring]])
        own = tried[ring]
        distances = np.abs(x[earlier, None] - x[own]) + np.abs(y[earlier, None] - y[own])
        here, there = divmod(int(distances.argmin()), len(own))
        bridges[int(earlier[here])].append((ring, int(own[there])))
    return bridges


def _walk(starts: list[int], bridges: dict[int, list[tuple[int, int]]]) -> list[int]:
    """The points in the order that goes round every ring, and over each bridge and back."""
    order, waiting = [], list(reversed(range(starts[1])))
    while waiting:
        point = waiting.pop()
        order.append(point)
        for ring, entry in bridges.pop(point, ()):
            detour = [*range(entry, starts[ring + 1]), *range(starts[ring], entry + 1), point]
            waiting += reversed(detour)
    return order

"""A mask as a polygon or a turned rectangle. Points are pixel corners on the canvas."""

import cv2
import numpy as np

from synthdet.core.annotations import Mask
from synthdet.core.arrays import Floats


def polygon(mask: Mask) -> Floats:
    """One ring. Parts and holes are joined by bridges of no width, walked there and back."""
    rings = []
    for ring in _rings(mask):
        thickness = cv2.contourArea(ring) / cv2.arcLength(ring, True)
        smooth = cv2.approxPolyDP(ring, min(0.75, thickness / 10), True).reshape(-1, 2)
        rings.append(smooth if len(smooth) >= 3 else ring)
    rings.sort(key=len, reverse=True)
    whole = rings[0]
    for ring in rings[1:]:
        distances = np.abs(whole[:, None] - ring[None]).sum(axis=2)
        here, there = np.unravel_index(distances.argmin(), distances.shape)
        whole = np.concatenate([whole[: here + 1], ring[there:], ring[: there + 1], whole[here:]])
    return whole


def oriented_box(mask: Mask, width: int, height: int) -> Floats:
    """The corners of the smallest rectangle that holds the mask and stays inside the image."""
    hull = cv2.convexHull(np.concatenate(_rings(mask))).reshape(-1, 2)
    points = hull[:, 0] + 1j * hull[:, 1]
    edges = np.append(1, points - np.roll(points, 1))  # the upright rectangle always fits
    turns = edges / np.abs(edges)
    turned = points / turns[:, None]
    left, right, top, bottom = turned.real.min(1), turned.real.max(1), turned.imag.min(1), turned.imag.max(1)
    corners = turns * np.array([left + 1j * top, right + 1j * top, right + 1j * bottom, left + 1j * bottom])
    boxes = np.dstack([corners.real.T, corners.imag.T])
    fits = ((boxes > -1) & (boxes < (width + 1, height + 1))).all(axis=(1, 2))
    best = np.where(fits, (right - left) * (bottom - top), np.inf).argmin()
    return np.asarray(boxes[best].clip(0, (width, height)))


def _rings(mask: Mask) -> list[Floats]:
    # OpenCV traces pixel centres; at twice the size, those round to the corners of our pixels.
    doubled = mask.decode().repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [((contour.reshape(-1, 2) + 1) // 2 + mask.box[:2]).astype(np.int32) for contour in contours]
    return [ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)] for ring in rings]

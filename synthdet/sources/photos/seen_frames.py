"""Telling the frames of a video that show something new from those that nearly repeat an earlier one."""

import cv2
import numpy as np

from synthdet.core.imaging import Pixels
from synthdet.core.imaging.similarity import NEAR_IDENTICAL, SIDE, descriptors, is_copy, thumbnail

LEAST_HALVED_SIDE = 8 * SIDE  # halving a frame this large hardly changes its thumbnail, and saves most of its time


class SeenFrames:
    def __init__(self) -> None:
        self._thumbnails = np.empty((0, SIDE, SIDE), np.uint8)
        self._descriptors = descriptors(self._thumbnails)

    def add_if_new(self, bgr: Pixels) -> bool:
        grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
        while min(grey.shape) >= LEAST_HALVED_SIDE:
            grey = cv2.pyrDown(grey)
        small = thumbnail(grey)
        descriptor = descriptors(small)
        if (self._descriptors @ descriptor >= NEAR_IDENTICAL).any() or is_copy(small, self._thumbnails).any():
            return False
        self._thumbnails = np.vstack([self._thumbnails, small[None]])
        self._descriptors = np.vstack([self._descriptors, descriptor])
        return True

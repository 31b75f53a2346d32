"""Segmenters for drawings, which need no model."""

from dataclasses import dataclass

import cv2
import numpy as np

from synthdet.extraction.segmenter import Proposal


class Patches:
    """A segmenter for drawings: a click means the patch of colour under it, and a box all but its corner's colour."""

    def encode(self, rgb):
        return EncodedPatches(rgb.astype(np.int16))


@dataclass
class EncodedPatches:
    rgb: np.ndarray

    def like(self, x, y):
        return np.abs(self.rgb - self.rgb[int(y), int(x)]).max(axis=2) < 60

    def patch(self, x, y):
        parts = cv2.connectedComponents(self.like(x, y).astype(np.uint8))[1]
        return parts == parts[int(y), int(x)]

    def propose(self, prompt):
        mask = np.zeros(self.rgb.shape[:2], bool)
        if prompt.box:
            left, top, right, bottom = map(int, prompt.box)
            mask[top:bottom, left:right] = ~self.like(left, top)[top:bottom, left:right]
        for point in prompt.inside:
            mask |= self.patch(*point)
        for point in prompt.outside:
            mask &= ~self.patch(*point)
        return [Proposal(np.where(mask, 3, -3).astype(np.float32), 0.9)]


class Clinging:
    """As SAM does, it keeps a scrap around each click that adds, whatever is removed later."""

    def encode(self, rgb):
        return EncodedClinging(rgb.astype(np.int16))


class EncodedClinging(EncodedPatches):
    def propose(self, prompt):
        (proposal,) = super().propose(prompt)
        for x, y in np.array(prompt.inside, int).reshape(-1, 2):
            proposal.logits[y - 4 : y + 5, x - 6 : x + 5] = 3
        return [proposal]

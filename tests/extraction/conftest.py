"""A segmenter for drawings in flat colours, so that most tests need no model."""

from dataclasses import dataclass, field

import cv2
import numpy as np
import pytest

from synthdet.core.annotations import Box
from synthdet.extraction.segmenter import Proposal


@dataclass
class FlatColours:
    """A point means the colour under it, and a box the colour whose extent fits it best."""

    score: float = 0.95
    spill: int = 0
    """How many pixels too wide its masks are."""
    stop_after: int | None = None
    """It is interrupted once it has encoded this many photos."""
    encoded: list = field(default_factory=list)

    def encode(self, rgb):
        if len(self.encoded) == self.stop_after:
            raise KeyboardInterrupt
        self.encoded.append(rgb.shape[:2])
        return EncodedColours(self, rgb.astype(int) @ [65536, 256, 1])


@dataclass
class EncodedColours:
    segmenter: FlatColours
    colours: np.ndarray

    def propose(self, prompt):
        if prompt.box:
            masks = [(self.colours == colour).astype(np.uint8) for colour in np.unique(self.colours)]
            mask = max(masks, key=lambda mask: prompt.box.iou(edges_of(mask)))
        else:
            x, y = map(int, prompt.inside[0])
            mask = (self.colours == self.colours[y, x]).astype(np.uint8)
        mask = cv2.dilate(mask, np.ones((3, 3), np.uint8), iterations=self.segmenter.spill)
        return [Proposal(np.where(mask, 10, -10).astype(np.float32), self.segmenter.score)]


def edges_of(mask):
    x, y, width, height = cv2.boundingRect(mask)
    return Box(x, y, x + width, y + height)


@pytest.fixture
def segmenter():
    return FlatColours()

"""What extraction asks of a segmentation model: encode a photo once, slowly, and then prompt it often, quickly."""

from typing import NamedTuple, Protocol, runtime_checkable

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats, Pixels

Point = tuple[float, float]
"""x and y, in pixels from the top left."""


class Prompt(NamedTuple):
    """Which object is meant: a box around it, points on it, points off it, or any mix of those."""

    box: Box[float] | None = None
    inside: tuple[Point, ...] = ()
    outside: tuple[Point, ...] = ()
    earlier: Floats | None = None
    """The logits of an earlier proposal for the same photo, if this prompt refines that."""


class Proposal(NamedTuple):
    """One reading of a prompt."""

    logits: Floats
    """A grid of any size that is stretched over the whole photo; positive on the object."""
    score: float
    """The model's own estimate of the mask's IoU with the object."""

    @property
    def stability(self) -> float:
        """From 0 to 1: how little the mask changes when its threshold does."""
        return int((self.logits > 1).sum()) / max(int((self.logits > -1).sum()), 1)

    def mask(self, width: int, height: int) -> Pixels:
        """Ones and zeros, for a photo of this size."""
        return (cv2.resize(self.logits, (width, height), interpolation=cv2.INTER_CUBIC) > 0).astype(np.uint8)


class EncodedPhoto(Protocol):
    def propose(self, prompt: Prompt) -> list[Proposal]:
        """A few masks, since a prompt may mean a part or the whole."""


@runtime_checkable
class Segmenter(Protocol):
    def encode(self, rgb: Pixels) -> EncodedPhoto: ...

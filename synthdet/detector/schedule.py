"""How long to train, and at what image size: what a trainer chooses from, and what it answers."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import Self

from synthdet.core.errors import notice
from synthdet.dataset.dataset import Dataset
from synthdet.show.stats import TINY, TRAINING_SIDE

STRIDE = 32  # an image's side is a multiple of the coarsest grid that a model has
SAMPLED_IMAGES = 1000  # enough to tell how large the objects are
LEARNABLE_SIDE = 1.5 * TINY  # pixels
COMFORTABLE_SIDE = 2 * TINY


@dataclass(frozen=True)
class Schedule:
    epochs: int
    imgsz: int
    batch: float | None = None
    image_limit: int | None = None
    """Train on at most this many of the dataset's images, or of a stream's, in each epoch."""
    round_number: int = 0
    """Under such a limit, each round of self-training takes other images of the dataset."""
    validation_images: int = 1000
    """Score the trained model on at most this many of the valid split."""
    is_pretrained: bool = True


@dataclass(frozen=True)
class DataProfile:
    images: int
    """How many there are to train on. Real images come on top, as `mix_share` of each epoch."""
    mix_share: float
    canvas: int
    """The long side of the images, in pixels."""
    small_share: float
    """The long side that a tenth of the objects do not exceed, as a share of their image's long side."""

    @classmethod
    def of(cls, dataset: Dataset, images: int, mix_share: float) -> Self:
        canvas = max(dataset.recipe.size) if dataset.recipe else TRAINING_SIDE
        shares = sorted(
            max(each.box.width, each.box.height) / max(annotation.width, annotation.height)
            for annotation in islice(dataset.annotations(), SAMPLED_IMAGES)
            for each in annotation.objects
        )
        return cls(images, mix_share, canvas, shares[len(shares) // 10] if shares else 1.0)

    @property
    def largest_imgsz(self) -> int:
        return min(TRAINING_SIDE, rounded_up(self.canvas))

    def comfortable_imgsz(self, usual: int) -> int:
        """`usual`, or as much more as the small objects need."""
        return min(max(usual, rounded_up(COMFORTABLE_SIDE / self.small_share)), TRAINING_SIDE)

    def tiny_objects(self, imgsz: int) -> str | None:
        """What is wrong and the fix, if the objects are too small at this size."""
        if self.small_share * imgsz >= TINY:
            return None
        enough = rounded_up(LEARNABLE_SIDE / self.small_share)
        return (
            f"At --imgsz {imgsz}, a tenth of the objects are at most {self.small_share * imgsz:.1f} pixels wide. "
            f"That is too few to learn from: use --imgsz {enough}, or larger objects."
        )


def notice_image_limit(limit: int, images: int) -> None:
    notice(
        f"To finish in minutes, an epoch has {limit:,} of the {images:,} training images. "
        "To train on all of them, give --epochs."
    )


def rounded_up(side: float) -> int:
    return STRIDE * math.ceil(side / STRIDE)

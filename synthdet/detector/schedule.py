"""How long to train, and at what image size: what a trainer chooses from, and what it answers."""

import math
from dataclasses import dataclass
from itertools import islice
from statistics import median_low
from typing import Self

from synthdet.core.errors import notice
from synthdet.dataset.dataset import Dataset
from synthdet.detector.inference.description import Size
from synthdet.detector.inference.scaling import rounded_up, scaled_size
from synthdet.show.stats import TINY, TRAINING_SIDE

STRIDE = 32  # an image's side is a multiple of the coarsest grid that a model has
SAMPLED_IMAGES = 1000  # enough to tell how large the objects are
LEARNABLE_SIDE = 1.5 * TINY  # pixels
COMFORTABLE_SIDE = 2 * TINY
AMPLE_SIDE = 4 * TINY  # where the scale is free to choose, objects are shrunk no further than this
MOST_ENLARGEMENT = 2
LEAST_CROPS_ACROSS = 1.5  # an image that is not this many crops long is trained on whole


@dataclass(frozen=True)
class Schedule:
    epochs: int
    imgsz: int
    batch: float | None = None
    image_limit: int | None = None
    """Train on at most this many of the dataset's images, or of a stream's, in each epoch."""
    validation_images: int = 1000
    """Score the trained model on at most this many of the valid split."""
    is_pretrained: bool = True
    learning_rate_share: float = 1
    """Of the trainer's usual rate."""
    largest_input: int = TRAINING_SIDE
    """The largest side that the trained model should be run at. A larger image goes in tiles."""
    seconds: float = math.inf
    """A machine that would take longer cuts the run short."""


@dataclass(frozen=True)
class Cropping:
    """Training on crops, of images that are scaled to `long_side`, or by `scale` if that is set."""

    side: int
    long_side: int
    scale: float | None

    def size_of(self, width: int, height: int) -> Size:
        return scaled_size((width, height), self.scale * max(width, height) if self.scale else self.long_side)


@dataclass(frozen=True)
class DataProfile:
    images: int
    """How many there are to train on. Real images come on top, as `mix_share` of each epoch."""
    mix_share: float
    canvas: int
    """The long side of a typical image, in pixels."""
    small_share: float
    """The long side that a tenth of the objects do not exceed, as a share of their image's long side."""
    large_share: float
    """The same for all but a hundredth."""
    sizes_are_pixels: bool
    close_crop: Size | None = None
    """The canvas, if each image is a close crop of one object."""

    @classmethod
    def of(cls, dataset: Dataset, images: int, mix_share: float) -> Self:
        sample = list(islice(dataset.annotations(), SAMPLED_IMAGES))
        canvas = median_low(max(annotation.width, annotation.height) for annotation in sample)
        shares = sorted(
            max(each.box.width, each.box.height) / max(annotation.width, annotation.height)
            for annotation in sample
            for each in annotation.objects
        ) or [1.0]
        small, large = shares[len(shares) // 10], shares[len(shares) * 99 // 100]
        recipe = dataset.recipe
        close_crop = recipe.size if recipe and recipe.layout.close == 1 else None
        return cls(images, mix_share, canvas, small, large, bool(recipe and recipe.sizes_are_pixels), close_crop)

    def cropping(self, usual: int, given: int | None) -> Cropping | None:
        """None if whole images serve. `usual` is the model's image size, and `given` is the user's."""
        largest_side = given or TRAINING_SIDE
        shrinks_too_far = self.canvas > TRAINING_SIDE and self.small_share * largest_side < COMFORTABLE_SIDE
        if not (shrinks_too_far or self.sizes_are_pixels):
            return None
        small, large = self.small_share * self.canvas, self.large_share * self.canvas
        scale = min(max(1, COMFORTABLE_SIDE / small), AMPLE_SIDE / small, MOST_ENLARGEMENT)
        scale = min(scale, largest_side / (2 * large))  # so that a crop has room around the largest object
        side = rounded_up(given or max(usual, 2 * large * scale), STRIDE)
        if scale * self.canvas < LEAST_CROPS_ACROSS * side:
            return None
        return Cropping(side, round(scale * self.canvas), scale if self.sizes_are_pixels else None)

    @property
    def largest_imgsz(self) -> int:
        return min(TRAINING_SIDE, rounded_up(self.canvas, STRIDE))

    def comfortable_imgsz(self, usual: int) -> int:
        """`usual`, or as much more as the small objects need."""
        return min(max(usual, rounded_up(COMFORTABLE_SIDE / self.small_share, STRIDE)), TRAINING_SIDE)

    def tiny_objects(self, imgsz: int) -> str | None:
        """What is wrong and the fix, if the objects are too small at this size."""
        if self.small_share * imgsz >= TINY:
            return None
        enough = rounded_up(LEARNABLE_SIDE / self.small_share, STRIDE)
        return (
            f"At --imgsz {imgsz}, a tenth of the objects are at most {self.small_share * imgsz:.1f} pixels wide. "
            f"That is too few to learn from: use --imgsz {enough}, or larger objects."
        )


def notice_image_limit(limit: int, images: int) -> None:
    notice(
        f"To finish in minutes, an epoch has {limit:,} of the {images:,} training images. "
        "To train on all of them, give --epochs."
    )

"""What is known about one image: the neutral model between the generator and every format."""

from __future__ import annotations

import base64
import json
import math
import re
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Number = TypeVar("Number", bound=float, covariant=True)

# How an Annotation's `group` starts. The split of a stored dataset is worked out from these, so they must never change.
BACKGROUND_GROUP = "background "  # images that share a generated background
PHOTO_GROUP = "photo "  # images pasted on one labelled photo, or on near-identical ones
IMAGES_PER_BACKGROUND = 8


class Box(NamedTuple, Generic[Number]):
    """Pixel edges from the top left, half-open: `pixels[top:bottom, left:right]` is the box."""

    left: Number
    top: Number
    right: Number
    bottom: Number

    @staticmethod
    def around(pixels: NDArray[Any]) -> Box[int]:
        """The bounding box of whatever is not zero. It has no area if everything is."""
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(pixels, np.uint8))
        return Box(x, y, x + width, y + height)

    @property
    def width(self) -> Number:
        return self.right - self.left  # type: ignore[return-value]

    @property
    def height(self) -> Number:
        return self.bottom - self.top  # type: ignore[return-value]

    @property
    def area(self) -> Number:
        return self.width * self.height  # type: ignore[return-value]

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def moved(self, x: int, y: int) -> Box[Number]:
        return Box(self[0] + x, self[1] + y, self[2] + x, self[3] + y)  # type: ignore[arg-type]

    def padded(self, margin: float = 0) -> Box[int]:
        """Wider by `margin` on every side, and then out to whole pixels."""
        left, top = math.floor(self[0] - margin), math.floor(self[1] - margin)
        return Box(left, top, math.ceil(self[2] + margin), math.ceil(self[3] + margin))

    def overlaps(self, other: Box[float]) -> bool:
        return self[0] < other[2] and other[0] < self[2] and self[1] < other[3] and other[1] < self[3]

    def holds(self, other: Box[float]) -> bool:
        return self[0] <= other[0] and self[1] <= other[1] and other[2] <= self[2] and other[3] <= self[3]

    def clipped(self, to: Box[Number]) -> Box[Number]:
        """The part inside `to`; it has no area if there is none."""
        left, top = max(self[0], to[0]), max(self[1], to[1])
        return Box(left, top, max(left, min(self[2], to[2])), max(top, min(self[3], to[3])))

    def iou(self, other: Box[Number]) -> float:
        shared = self.clipped(other).area
        return shared / (self.area + other.area - shared) if shared else 0

    def inside(self, outer: Box[int]) -> tuple[slice, slice]:
        """The slices that cut this box out of an array that covers `outer`."""
        return slice(self[1] - outer[1], self[3] - outer[1]), slice(self[0] - outer[0], self[2] - outer[0])


class Mask(NamedTuple):
    """An object's visible pixels, cropped to `box`."""

    box: Box[int]
    runs: str
    """Run lengths along the rows, outside first: a digit for the bytes a run takes, then little-endian base64."""

    @classmethod
    def of(cls, pixels: NDArray[Any], left: int = 0, top: int = 0) -> Mask | None:
        """From ones and zeros whose corner is at this place in the image. None if there are only zeros."""
        box = Box.around(pixels)
        if not box.area:
            return None
        return cls.encode(box.moved(left, top), pixels[box.top : box.bottom, box.left : box.right])

    @classmethod
    def encode(cls, box: Box[int], pixels: NDArray[Any]) -> Mask:
        flat = pixels.ravel()
        changes = np.empty(flat.size + 1, bool)
        changes[0], changes[-1] = flat[0], True
        np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
        runs = changes.nonzero()[0]
        runs[1:] -= runs[:-1].copy()
        longest = runs.max()
        size = 1 if longest < 1 << 8 else 2 if longest < 1 << 16 else 4
        return cls(box, f"{size}{base64.b64encode(runs.astype(f'<u{size}').tobytes()).decode()}")

    def lengths(self) -> NDArray[Any]:
        """`runs` as an array."""
        return np.frombuffer(base64.b64decode(self.runs[1:]), f"<u{self.runs[0]}")

    def decode(self, zoom: int = 1) -> NDArray[Any]:
        """Ones and zeros, the shape of `box`. With `zoom`, each pixel is a square of that side."""
        lengths = self.lengths().astype(np.intp)
        values = np.zeros(len(lengths), np.uint8)
        values[1::2] = 1
        rows = values.repeat(lengths * zoom).reshape(self.box.height, self.box.width * zoom)
        return rows.repeat(zoom, axis=0) if zoom > 1 else rows


class Object(NamedTuple):
    label: str
    box: Box[float]
    mask: Mask | None = None
    visible: float = 1.0
    """The share of the object that is inside the frame and uncovered."""
    text: str | None = None
    """Set on the carrier of a line: the labels of the objects that follow it, which are its characters in order."""
    confidence: float | None = None
    """From 0 to 1, if a model found the object."""
    angle: float | None = None
    """The object's own rotation as it was drawn, in degrees anticlockwise."""
    corners: tuple[float, ...] | None = None
    """The x and y of four corners, if a labelling tool gave a rotated box. `box` is then the upright one around it."""


@dataclass(frozen=True)
class Annotation:
    image: str
    """The file's path, with forward slashes, from the dataset's image folder."""
    width: int
    height: int
    objects: tuple[Object, ...]
    shrunk: int = 0
    left_out: int = 0
    group: str | None = None
    """Images of one group must share a split.

    A BACKGROUND_GROUP lies within one aligned block of IMAGES_PER_BACKGROUND. Any other may recur anywhere.
    """

    def to_json(self) -> str:
        objects = [each[:-1] for each in self.objects]  # only generated ones are stored, which have no corners
        return json.dumps(vars(self) | {"objects": objects}, separators=(",", ":"))

    @classmethod
    def from_json(cls, line: str | bytes, masks: bool = True) -> Annotation:
        fields = json.loads(line)
        fields["objects"] = tuple(
            Object(label, Box(*box), Mask(Box(*mask[0]), mask[1]) if masks and mask else None, *rest)
            for label, box, mask, *rest in fields["objects"]
        )
        return cls(**fields)


def image_name(index: int, file_format: str) -> str:
    """The file name of a generated image."""
    return f"{index:08d}.{file_format}"


def is_generated_name(image: str) -> bool:
    return bool(re.fullmatch(r"\d{8}\.(jpg|png)", image))

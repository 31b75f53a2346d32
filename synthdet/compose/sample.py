"""One generated image with its labels."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from synthdet.core.annotations import Annotation, Box
from synthdet.core.errors import a_few, counted
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.drawing import Mark, caption_for, class_colour, notebook_png


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    bgr: Pixels
    """Height x width x 3, uint8, in OpenCV's channel order."""
    annotation: Annotation
    classes: tuple[str, ...]
    """All the classes of its generator."""
    drawn_in: list[Box[int]] | None
    """If set, the image is one colour outside these boxes."""

    @property
    def pixels(self) -> Pixels:
        """Height x width x 3, uint8, RGB."""
        return cv2.cvtColor(self.bgr, cv2.COLOR_BGR2RGB)

    @property
    def boxes(self) -> NDArray[np.float32]:
        """Objects x 4: left, top, right and bottom, in pixels."""
        return np.array([each.box for each in self.annotation.objects], np.float32).reshape(-1, 4)

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each object's index in `classes`."""
        return np.array([self.classes.index(each.label) for each in self.annotation.objects], np.int64)

    @property
    def masks(self) -> NDArray[np.bool]:
        """Objects x height x width. An object of a background photo may have only a box, which is then filled."""
        frame = Box(0, 0, self.annotation.width, self.annotation.height)
        masks = np.zeros((len(self.annotation.objects), frame.height, frame.width), bool)
        for full, each in zip(masks, self.annotation.objects, strict=True):
            if each.mask:
                full[each.mask.box.inside(frame)] = each.mask.decode()
            else:
                full[Box(*map(round, each.box)).inside(frame)] = True
        return masks

    def marks(self) -> list[Mark]:
        """Its labels, ready to be drawn. A line of text has its caption below, clear of its characters'."""
        return [
            Mark(each.box, caption_for(each.label, number), class_colour(number), below=bool(each.text))
            for each, number in zip(self.annotation.objects, self.labels.tolist(), strict=True)
        ]

    def __repr__(self) -> str:
        annotation, names = self.annotation, [each.label for each in self.annotation.objects]
        objects = f"{counted(len(names), 'object')}: {a_few(names)}" if names else "no objects"
        return f"<Sample {annotation.image}, {annotation.width}x{annotation.height}, {objects}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return notebook_png(self.bgr, self.marks())

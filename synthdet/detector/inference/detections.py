"""What a `Detector` found in one image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from synthdet.core.annotations import Box, Object
from synthdet.core.errors import a_few, counted
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.drawing import Mark, caption_for, class_colour, marked, notebook_png
from synthdet.detector.scoring.reading import text_of


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """The arrays have a row for each object, the most confident first."""

    boxes: NDArray[np.float32]
    """Objects x 4: left, top, right and bottom, in the image's pixels."""
    labels: NDArray[np.int64]
    """Each object's index in `classes`."""
    confidences: NDArray[np.float32]
    classes: tuple[str, ...]
    pixels: Pixels
    """The image: height x width x 3, uint8, RGB."""
    transcript: str | None = None
    """Set by a reader, whose one object is the whole crop."""

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def names(self) -> list[str]:
        """Each object's class."""
        return [self.classes[label] for label in self.labels.tolist()]

    @property
    def objects(self) -> list[Object]:
        rows = zip(self.names, self.boxes.tolist(), self.confidences.tolist(), strict=True)
        return [Object(name, Box(*box), text=self.transcript, confidence=confidence) for name, box, confidence in rows]

    @property
    def text(self) -> str:
        """What a reader read, or the detected characters in reading order."""
        return text_of(self.objects).text

    def drawn(self) -> Pixels:
        """A copy of the image with the detections on it, in RGB."""
        return np.array(marked(self.pixels[..., ::-1], self._marks()))

    def __repr__(self) -> str:
        height, width, _ = self.pixels.shape
        objects = (
            f"{counted(len(self), 'object')}: {self.transcript or a_few(self.names)}" if len(self) else "no objects"
        )
        return f"<Detections in {width}x{height}, {objects}>"

    def _repr_png_(self) -> bytes:
        return notebook_png(self.pixels[..., ::-1], self._marks())

    def _marks(self) -> list[Mark]:
        return [
            Mark(
                each.box, f"{caption_for(each.text or each.label, number)} {each.confidence:.2f}", class_colour(number)
            )
            for each, number in zip(self.objects, self.labels.tolist(), strict=True)
        ]

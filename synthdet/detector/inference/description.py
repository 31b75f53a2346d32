"""What trained weights and their exports say about themselves, as one entry of their metadata."""

from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, ValidationError

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.detector.scoring.reading import is_character
from synthdet.detector.scoring.scores import USUAL_THRESHOLD

KEY = "synthdet"
IMGSZ_LIMITS = 32, 8192

Size = tuple[int, int]
"""Width and height, in pixels."""


class Tiling(BaseModel, frozen=True):
    """In pixels of the scaled image."""

    side: PositiveInt
    """No tile is larger."""
    overlap: PositiveInt
    """It is wider than the objects are, so some tile holds each one whole."""


class ReaderSpec(BaseModel, frozen=True):
    """What only a reader has."""

    size: tuple[PositiveInt, PositiveInt]
    """Of the grey image that its network takes."""
    rows: PositiveInt
    pattern: str | None = None
    """What the transcripts that it learnt from all match."""
    ones_are_bars: bool = False
    """Whether a 1 may look like an I, as on many licence plates."""


class Description(BaseModel, frozen=True):
    format: Literal[1] = 1
    """Raised when a change would keep earlier weights from loading."""
    model: Literal["dinov2", "yolo", "reader"] = "dinov2"
    task: str = "detect"
    """One of synthdet's tasks, or another that Ultralytics knows."""
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    threshold: float = USUAL_THRESHOLD
    """The confidence from which a detection counts."""
    imgsz: PositiveInt
    """The long side that images are scaled to."""
    scale: PositiveFloat | None = None
    """If set, images of any size are scaled by this factor instead, as the objects have a known size in pixels."""
    close_crop: tuple[PositiveInt, PositiveInt] | None = None
    """If set, images are first stretched to these proportions."""
    tiling: Tiling | None = None
    stride: PositiveInt = 16
    """The sides of an input are multiples of it."""
    reader: ReaderSpec | None = None

    @property
    def alphabet(self) -> list[str]:
        return [name for name in self.classes if is_character(name)]

    @property
    def is_padded(self) -> bool:
        """Otherwise an image is stretched to fit the stride, since padding changes what DINOv2 sees in all of it."""
        return self.model == "yolo"

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def at_size(self, imgsz: int | None) -> Self:
        """With `--imgsz` in force, if it is given."""
        if imgsz is None:
            return self
        if self.reader:
            raise UsageError("A reader scales every crop to its own size. Leave out --imgsz.")
        least, most = IMGSZ_LIMITS
        if not (isinstance(imgsz, Integral) and least <= imgsz <= most):
            raise UsageError(f"--imgsz is a whole number of pixels, from {least} to {most}.")
        return self.changed(imgsz=int(imgsz), scale=None)

    def as_metadata(self) -> dict[str, str]:
        return {KEY: self.model_dump_json(exclude_none=True)}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str] | None, file: Path | str) -> Self:
        if not metadata or KEY not in metadata:
            raise SynthdetError(f"{file} was not trained by synthdet. Give weights from `synthdet train`.")
        try:
            return cls.model_validate_json(metadata[KEY])
        except ValidationError:
            raise SynthdetError(
                f"{file} is from a later synthdet, or it is damaged. Upgrade synthdet, or train again."
            ) from None

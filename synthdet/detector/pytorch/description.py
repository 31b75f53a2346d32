"""What trained weights and their exports say about themselves, as one entry of their metadata."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from synthdet.core.errors import SynthdetError

KEY = "synthdet"
NAME = "dinov2"
BACKBONE, BACKBONE_MEGABYTES = "timm/vit_small_patch14_reg4_dinov2.lvd142m", 88
PATCH = 16  # pixels; the sides of an input are multiples of it


class Description(BaseModel, frozen=True):
    format: Literal[1] = 1
    """Raised when a change to the network would keep earlier weights from loading."""
    model: Literal["dinov2"] = "dinov2"
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    imgsz: PositiveInt
    """The long side that images are scaled to."""
    close_crop: tuple[PositiveInt, PositiveInt] | None = None
    """If set, images are first stretched to these proportions."""

    def as_metadata(self) -> dict[str, str]:
        return {KEY: self.model_dump_json()}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str] | None, file: Path) -> Self:
        if not metadata or KEY not in metadata:
            raise SynthdetError(f"{file} was not trained by synthdet. Give weights from `synthdet train`.")
        try:
            return cls.model_validate_json(metadata[KEY])
        except ValidationError:
            raise SynthdetError(
                f"{file} is from a later synthdet, or it is damaged. Upgrade synthdet, or train again."
            ) from None

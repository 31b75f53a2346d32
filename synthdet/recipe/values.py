"""The kinds of value that a recipe holds, and the spellings that people use for them."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from synthdet.core.system.files import nfc
from synthdet.recipe.characters import MAX_LINE

LEAST_CANVAS_SIDE, MAX_CANVAS_SIDE = 16, 8192
SIZE_LIMITS = 0.001, 2  # of an object, over the canvas's short side
LEAST_PIXELS = 3  # of an object; a smaller number is a share with the wrong unit
MAX_OBJECTS = 500


def _ends(value: Any) -> Any:
    parts = value.split(":") if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
    if len(parts) not in (1, 2) or re.search(r"\d\s*(-|to|\.\.)\s*\d", str(parts[0])):
        raise ValueError("write a range as MIN:MAX, or one number")
    return parts[0], parts[-1]


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("the smaller number comes first")
    return ends


def _either_way(value: Any) -> Any:
    if isinstance(value, int | float) or (isinstance(value, str) and ":" not in value):
        degrees = str(value).strip().lstrip("+-")
        return f"-{degrees}", degrees
    return _ends(value)


def sides(value: Any) -> Any:
    parts = re.split("[xX*\N{MULTIPLICATION SIGN}]", str(value)) if isinstance(value, str | int) else value
    if not isinstance(parts, list | tuple) or len(parts) not in (1, 2):
        raise ValueError("write a size as WIDTHxHEIGHT, such as 1024x800")
    return parts[0], parts[-1]


def _auto_or(value: Any, as_range: ValidatorFunctionWrapHandler) -> Any:
    return "auto" if str(value).strip().lower() == "auto" else as_range(value)


class InPixels(float):
    """An object's size that was given in pixels, and not as a share of the canvas's short side."""


def _same_unit(value: Any) -> Any:
    """In `24:48px`, the unit is that of both ends."""
    ends = _ends(value)
    if not any(isinstance(end, InPixels) or str(end).strip().lower().endswith("px") for end in ends):
        return ends
    return tuple(f"{str(end).strip().lower().removesuffix('px')}px" for end in ends)


def _object_size(value: Any, as_number: ValidatorFunctionWrapHandler) -> float:
    if isinstance(value, str) and value.endswith("px"):
        pixels = as_number(value.removesuffix("px").strip())
        if pixels < LEAST_PIXELS:
            raise ValueError(f"give both ends in pixels, from {LEAST_PIXELS}, such as 24px:48px")
        return InPixels(pixels)
    share: float = as_number(value)
    if not SIZE_LIMITS[0] <= share <= SIZE_LIMITS[1]:
        raise ValueError("give a share of the canvas's short side, from 0.001 to 2, or pixels, such as 24px:48px")
    return share


def with_unit(size: float) -> float | str:
    return f"{size:g}px" if isinstance(size, InPixels) else size


def _hex_colour(value: str) -> str:
    value = value.strip("'\"")  # only YAML and some shells take the quotes off
    if not re.fullmatch("#?[0-9a-fA-F]{6}", value):
        raise ValueError("write a colour as six hex digits in quotes, such as '#1e90ff'")
    return "#" + value[-6:].lower()


Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Name = Annotated[str, AfterValidator(nfc)]
Colour = Annotated[str, AfterValidator(_hex_colour)]

_Count = Annotated[int, Field(ge=0, le=MAX_OBJECTS)]
Counts = Annotated[tuple[_Count, _Count], BeforeValidator(_ends), AfterValidator(_ordered)]
if TYPE_CHECKING:
    CountsOrAuto = tuple[int, int] | Literal["auto"]
else:  # a union would report a bad range twice, once as not being `auto`
    CountsOrAuto = Annotated[Counts, WrapValidator(_auto_or), PlainSerializer(lambda value: value)]

_Length = Annotated[int, Field(ge=1, le=MAX_LINE)]
Lengths = Annotated[tuple[_Length, _Length], BeforeValidator(_ends), AfterValidator(_ordered)]

_Width = Annotated[float, Field(ge=0.25, le=2)]
Widths = Annotated[tuple[_Width, _Width], BeforeValidator(_ends), AfterValidator(_ordered)]

_ObjectSize = Annotated[float, WrapValidator(_object_size), PlainSerializer(with_unit)]
ObjectSizes = Annotated[tuple[_ObjectSize, _ObjectSize], BeforeValidator(_same_unit), AfterValidator(_ordered)]

_Angle = Annotated[float, Field(ge=-360, le=360), AfterValidator(lambda degrees: degrees + 0.0)]  # -0.0 becomes 0.0
Angles = Annotated[tuple[_Angle, _Angle], BeforeValidator(_either_way), AfterValidator(_ordered)]

_Side = Annotated[int, Field(ge=LEAST_CANVAS_SIDE, le=MAX_CANVAS_SIDE)]
Size = Annotated[tuple[_Side, _Side], BeforeValidator(sides), PlainSerializer(lambda size: f"{size[0]}x{size[1]}")]

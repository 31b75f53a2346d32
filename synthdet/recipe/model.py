"""Every recipe key, with its limits. The defaults are the `plain` preset; docs/recipes.md explains each key."""

import math
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from synthdet.core.system.files import nfc
from synthdet.recipe.characters import Chars, Pattern
from synthdet.recipe.values import (
    SIZE_LIMITS,
    Angles,
    Colour,
    Counts,
    CountsOrAuto,
    InPixels,
    Lengths,
    Name,
    ObjectSizes,
    Share,
    Size,
    Weight,
    Widths,
)

# `objects: auto` gives small objects these counts. Large ones get fewer, or they would bury each other.
AUTO_COUNTS = 4, 11
AUTO_COVERAGE = 1.4  # at the most objects: the sum of their squared sizes, over the canvas's area
NEAR_UPRIGHT = 8  # degrees, for `pose.upright`
MAX_IMAGES = 10**8  # their names have eight digits


def is_off(value: object) -> bool:
    return value is False or (isinstance(value, str) and value.lower() in ("off", "false"))


def _fault_of(key: str, cause: str) -> ValueError:
    """For a check of a whole group, to name the key in it that is wrong."""
    return PydanticCustomError("recipe", cause, {"key": key})


class Section(BaseModel):
    """A group of keys. An empty value, or `off` for a whole group, means the default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if is_off(given):
            return {}
        if isinstance(given, cls):
            return given
        if not isinstance(given, dict):
            raise ValueError(f"this is a group: set one of {', '.join(cls.model_fields)} in it, or turn it `off`")
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key `{key}`. Did you mean `{cls._nearest(str(key))}`?")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def _nearest(cls, key: str) -> str:
        """The closest key here or one group down, since a key is as often misplaced as mistyped."""
        paths = {name: name for name in cls.model_fields}
        for name, info in cls.model_fields.items():
            if isinstance(info.default, Section):
                paths = {inner: f"{name}.{inner}" for inner in type(info.default).model_fields} | paths
        return paths[get_close_matches(key.lower(), paths, n=1, cutoff=0)[0]]


class EffectConfig(Section):
    """An effect's probability, and a factor on its usual range."""

    chance: Share = 0
    strength: float = Field(default=1, gt=0, le=2)


def _chance_alone(given: Any) -> Any:
    switches = {"off": 0, "false": 0, "on": 1, "true": 1}
    return given if isinstance(given, dict | EffectConfig) else {"chance": switches.get(str(given).lower(), given)}


Effect = Annotated[EffectConfig, BeforeValidator(_chance_alone)]


class BackgroundConfig(Section):
    kind: Literal["colour", "texture", "interface", "paper"] = "colour"
    colour: Colour | None = None
    photos: Share = 1
    whole: bool = False
    count_objects: bool = False
    calm: Share = 0
    shapes: Counts = (0, 0)
    text: Counts = (0, 0)


class PoseConfig(Section):
    upright: Share = 0
    perspective: float = Field(default=0, ge=0, le=70)
    stretch: float = Field(default=0, ge=0, le=1)
    mirror: bool = False


class LayoutConfig(Section):
    scatter: Weight = 1
    cluster: Weight = 0
    grid: Weight = 0
    row: Weight = 0
    side_by_side: Weight = 0
    close: Share = 0
    overlap: bool = False
    crop: bool = False
    min_visible: float = Field(default=0.5, gt=0, le=1)
    region: tuple[Share, Share, Share, Share] = (0, 0, 1, 1)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        left, top, right, bottom = self.region
        if left >= right or top >= bottom:
            raise _fault_of("region", "it is [left, top, right, bottom] as shares of the canvas, and must have an area")
        if not self.scatter + self.cluster + self.grid + self.row + self.side_by_side:
            raise _fault_of("scatter", "give one of scatter, cluster, grid, row and side_by_side a weight above 0")
        return self


class TextConfig(Section):
    length: Lengths | None = None
    label: Annotated[str, Field(min_length=2, pattern=r"^[^\p{C}]+$"), AfterValidator(nfc)] = "line"
    width: Widths = (0.85, 1.1)
    ink: Colour | None = None
    ground: Colour | None = None
    plate_fonts: bool = False
    plate_formats: Share = 0
    panels: Share | None = None
    separators: Share = 0
    emblems: Share = 0
    bolts: Share = 0
    bands: Share = 0
    small_print: Share = 0
    pictures: Share = 0


class NegativesConfig(Section):
    distractors: Counts = (1, 3)
    decoys: Counts = (0, 0)
    lookalikes: Counts = (0, 0)
    occluders: Share = 0
    badges: Share = 0
    lines: Share = 0

    @property
    def covers_objects(self) -> bool:
        return bool(self.occluders or self.badges or self.lines)


class AppearanceConfig(Section):
    markings: Effect = EffectConfig()
    bloom: Effect = EffectConfig()
    edges: Effect = EffectConfig()
    tint: Effect = EffectConfig()
    haze: Effect = EffectConfig()
    shading: Effect = EffectConfig()
    glare: Effect = EffectConfig()
    light: Effect = EffectConfig()
    translucency: Effect = EffectConfig()
    glow: Effect = EffectConfig()
    shadow: Effect = EffectConfig()


class CameraConfig(Section):
    uneven_light: Effect = EffectConfig()
    white_balance: Effect = EffectConfig()
    exposure: Effect = EffectConfig()
    gamma: Effect = EffectConfig()
    defocus: Effect = EffectConfig()
    motion: Effect = EffectConfig()
    low_resolution: Effect = EffectConfig()
    sharpen: Effect = EffectConfig()
    noise: Effect = EffectConfig()
    compression: Effect = EffectConfig()


@dataclass(frozen=True)
class Choices:
    """Which keys the user set, as against a preset or a default. It is no part of a recipe's value."""

    changed: frozenset[str] = field(default=frozenset(), compare=False)
    """Dotted keys to which they gave a new value."""
    over_like: frozenset[str] = field(default=frozenset(), compare=False)
    """Top-level keys that they gave together with `like` or after it, and that it must not fit."""


class Recipe(Section):
    sprites: Path | None = None
    backgrounds: Path | None = None
    distractors: Path | None = None
    like: Path | None = None
    cutout: bool = False
    chars: Chars | None = None
    fonts: tuple[Path, ...] | None = None
    pattern: Pattern | None = None
    words: Path | None = None
    templates: Path | None = None

    per_class: int | None = Field(default=None, ge=1, le=MAX_IMAGES)
    count: int | None = Field(default=None, ge=1, le=MAX_IMAGES)
    seed: int = Field(default=0, ge=0, lt=2**64)

    size: Size = (1024, 800)
    format: Literal["jpg", "png"] = "jpg"
    quality: int = Field(default=90, ge=1, le=100)

    classes: tuple[Name, ...] = ()
    class_weights: dict[Name, Weight] = {}
    empty: float = Field(default=0, ge=0, le=0.99)

    objects: CountsOrAuto = (1, 10)
    object_size: ObjectSizes = (0.1, 0.3)
    rotation: Angles = (0, 0)
    class_sizes: dict[Name, ObjectSizes] = {}
    class_rotations: dict[Name, Angles] = {}
    boxes: Literal["visible", "whole"] = "visible"

    text: TextConfig = TextConfig()
    background: BackgroundConfig = BackgroundConfig()
    pose: PoseConfig = PoseConfig()
    layout: LayoutConfig = LayoutConfig()
    negatives: NegativesConfig = NegativesConfig()
    appearance: AppearanceConfig = AppearanceConfig()
    camera: CameraConfig = CameraConfig()

    _choices: Choices = Choices()

    @field_validator("format", mode="before")
    @classmethod
    def _any_spelling(cls, name: Any) -> str:
        return str(name).lower().replace("jpeg", "jpg")

    @field_validator("objects")
    @classmethod
    def _starts_from_one(cls, objects: CountsOrAuto) -> CountsOrAuto:
        if objects != "auto" and objects[0] < 1:
            raise ValueError("start from 1; for images without objects, set `empty` to their share")
        return objects

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if self.count and self.per_class:
            raise ValueError("give count or per_class, not both")
        if self.pattern and self.words:
            raise ValueError("give pattern or words, not both")
        if self.is_text and self.sprites:
            raise ValueError(
                f"{self.sprites} is taken for sprites, and a dataset has sprites or characters, not both. "
                "For several fonts, repeat --fonts; for unlabelled pictures, use --distractors."
            )
        if self.is_text and self.pose.mirror:
            raise _fault_of("pose.mirror", "a mirrored character is another or none; turn it off")
        if self.size_range[1] > SIZE_LIMITS[1]:
            raise _fault_of(
                "object_size", "a size in pixels is over twice the canvas's short side; give a larger --size"
            )
        return self

    @property
    def is_text(self) -> bool:
        """Whether the classes are characters."""
        return bool(self.chars or self.fonts or self.pattern or self.words or self.templates or self.text.length)

    @property
    def has_lines(self) -> bool:
        """Whether its characters come in lines, and not singly."""
        if self.pattern or self.words:
            return True
        return self.text.length[1] > 1 if self.text.length else bool(self.templates)

    @property
    def is_for_reader(self) -> bool:
        """Whether every image is a close crop of one line."""
        return self.has_lines and self.layout.close == 1

    def sizes_of(self, name: str | None = None) -> tuple[float, float]:
        """The least and the greatest size of a class, or of any other object, as shares of the canvas's short side."""
        least, most = self.class_sizes.get(name or "", self.object_size)
        unit = min(self.size) if isinstance(most, InPixels) else 1
        return least / unit, most / unit

    @property
    def sizes_are_pixels(self) -> bool:
        """If so, objects are that large in real images too, whatever the size of those."""
        return any(isinstance(most, InPixels) for _, most in (self.object_size, *self.class_sizes.values()))

    @property
    def size_range(self) -> tuple[float, float]:
        """As `sizes_of`, over all classes."""
        lows, highs = zip(self.sizes_of(), *map(self.sizes_of, self.class_sizes), strict=True)
        return min(lows), max(highs)

    @property
    def object_counts(self) -> tuple[int, int]:
        """`objects`, with `auto` worked out."""
        if self.objects != "auto":
            return self.objects
        (low, high), (fewest, most) = self.sizes_of(), AUTO_COUNTS
        mean_area = (low**2 + low * high + high**2) / 3 * min(self.size) / max(self.size)
        fitting = min(math.ceil(AUTO_COVERAGE / mean_area), most)
        return max(1, fitting * fewest // most), fitting

    @property
    def choices(self) -> Choices:
        return self._choices

    def with_choices(self, choices: Choices) -> Self:
        copy = self.model_copy()
        copy._choices = choices
        return copy

"""Options that several commands share. A group is a class, which a command takes as one parameter."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from synthdet.errors import UsageError

Folder = Annotated[Path, Argument(metavar="DIR", help="A generated dataset, or any CreateML or YOLO folder.")]
Weights = Annotated[Path, Argument(metavar="MODEL", help="Trained weights, a .pt file.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what synthdet generated there.")]
Train = Annotated[bool, Option("--train", help="Then train a detector, as `synthdet train` does.")]
Imgsz = Annotated[int | None, Option(metavar="N", min=32, help="The size in pixels at which the model sees images.")]
Device = Annotated[str | None, Option(metavar="NAME", help="cpu, mps, or a GPU's number.")]
Classes = Annotated[Path | None, Option(metavar="FILE", help="Names for YOLO labels, one a line.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any recipe key; repeatable.")]


def _option(metavar: str, text: str, **more: Any) -> Any:
    return Option(metavar=metavar, help=text, **more)


@dataclass
class Group:
    def given(self) -> dict[str, Any]:
        """As keyword arguments for the package's functions."""
        return {key: value for key, value in vars(self).items() if value is not None and value is not False}


@dataclass
class Recipe(Group):
    per_class: Annotated[int | None, _option("N", "Make N images for each class.  [default: 20]")] = None
    count: Annotated[int | None, _option("N", "Make N images in all.")] = None
    config: Annotated[str | None, _option("PRESET|FILE", "plain (default), photo, screen, glyphs or plates.")] = None
    settings: Settings = None
    seed: Annotated[int | None, _option("N", "Another seed gives other images.")] = None
    size: Annotated[str | None, _option("WxH", "The canvas, such as 1024x800.")] = None
    objects: Annotated[str | None, _option("MIN:MAX", "Objects in an image.")] = None
    object_size: Annotated[str | None, _option("MIN:MAX", "An object's long side over the canvas's short.")] = None
    rotation: Annotated[str | None, _option("DEGREES", "15 turns objects by -15 to 15 degrees.")] = None
    backgrounds: Annotated[Path | None, _option("DIR", "Photos or screenshots to paste on.")] = None
    distractors: Annotated[Path | None, _option("DIR", "Cut-outs to draw without a label.")] = None
    cutout: Annotated[bool, Option("--cutout", help="Lift opaque sprites off their plain backdrop.")] = False
    chars: Annotated[str | None, _option("0-9A-Z", "Make these characters the classes, in place of sprites.")] = None
    fonts: Annotated[list[Path] | None, _option("FILE|DIR", "Repeatable.  [default: installed fonts]")] = None
    pattern: Annotated[str | None, _option("REGEX", "Write lines that match, such as '[A-Z]{2}-[0-9]{4}'.")] = None
    words: Annotated[Path | None, _option("FILE", "Write lines from this list, one string a line.")] = None
    templates: Annotated[Path | None, _option("FILE|DIR", "Blank plates or cards to write the lines on.")] = None

    def given(self) -> dict[str, Any]:
        from synthdet.recipe import parse_setting

        return super().given() | ({"settings": dict(map(parse_setting, self.settings))} if self.settings else {})


@dataclass
class Reading(Group):
    anchor: Annotated[str | None, _option("centre|corner", "What x, y mean in a CreateML file.")] = None
    units: Annotated[str | None, _option("pixels|fractions", "The unit in a CreateML file.")] = None
    classes: Classes = None


@dataclass
class Exporting(Group):
    out: Annotated[Path | None, _option("DIR", "The folder to write.  [default: in DIR]")] = None
    split: Annotated[str | None, _option("85/10/5", "Shares of train, valid and test.")] = None


@dataclass
class Training(Group):
    arguments: Annotated[list[str] | None, Argument(metavar="KEY=VALUE", help="For Ultralytics.")] = None
    model: Annotated[str | None, _option("NAME|FILE", "Weights, or a .yaml for none.  [default: yolo11n.pt]")] = None
    epochs: Annotated[int | None, _option("N", "Passes over the training images.  [default: 50]", min=1)] = None
    imgsz: Imgsz = None
    batch: Annotated[int | None, _option("N", "Images in a training step.  [default: 16]")] = None
    device: Device = None
    resume: Annotated[bool, Option("--resume", help="Carry on with the latest unfinished training run.")] = False
    real: Annotated[Path | None, _option("DIR", "Your own labelled images, to score on.")] = None
    mix: Annotated[Path | None, _option("DIR", "Your own labelled images, to train on as well.")] = None

    def given(self) -> dict[str, Any]:
        if stray := next((word for word in self.arguments or [] if "=" not in word), None):
            raise UsageError(f"Unexpected argument `{stray}`. Give one folder, and Ultralytics arguments as KEY=VALUE.")
        pairs = dict(word.split("=", 1) for word in self.arguments or [])
        return super().given() | ({"arguments": pairs} if pairs else {})

    def refuse(self) -> None:
        """For a command that was not asked to train."""
        if given := self.given():
            stray = self.arguments[0] if self.arguments else f"--{next(iter(given))}"
            raise UsageError(f"`{stray}` is for training. Add --train, or leave it out. Recipe keys take --set.")

    def reclaim(self, sprites: str | None) -> str | None:
        """With no sprites named, the first KEY=VALUE lands in their place."""
        if sprites and "=" in sprites and not Path(sprites).exists():
            self.arguments = [sprites, *(self.arguments or [])]
            return None
        return sprites


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each group in place of the group."""
    own = inspect.signature(command).parameters
    groups = {name: kind for name, each in own.items() if (kind := each.annotation) in Group.__subclasses__()}

    @wraps(command)
    def call(**given: Any) -> None:
        made = {name: kind(*(given.pop(field.name) for field in fields(kind))) for name, kind in groups.items()}
        command(**given, **made)

    flat = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, parameter in own.items()
        for each in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]
    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in flat}
    return call

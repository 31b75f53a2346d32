"""Options that several commands share, and their translation into keyword arguments."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from synthdet.errors import UsageError

Folder = Annotated[Path, Argument(metavar="DIR", help="A generated dataset, or any CreateML or YOLO folder.")]
Weights = Annotated[Path, Argument(metavar="MODEL", help="Trained weights, a .pt file.")]

PerClass = Annotated[int | None, Option(metavar="N", help="Make N images for each class.  [default: 20]")]
Count = Annotated[int | None, Option(metavar="N", help="Make N images in all.")]
Config = Annotated[
    str | None, Option(metavar="PRESET|FILE", help="plain (default), photo, screen, glyphs, plates or a file.")
]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set any recipe key; repeatable.")]
Seed = Annotated[int | None, Option(metavar="N", help="Another seed gives other images.")]
Size = Annotated[str | None, Option(metavar="WxH", help="The canvas, such as 1024x800.")]
Objects = Annotated[str | None, Option(metavar="MIN:MAX", help="Objects in an image.")]
ObjectSize = Annotated[str | None, Option(metavar="MIN:MAX", help="An object's long side over the canvas's short.")]
Rotation = Annotated[str | None, Option(metavar="DEGREES", help="15 turns objects by -15 to 15 degrees.")]
Backgrounds = Annotated[Path | None, Option(metavar="DIR", help="Photos or screenshots to paste on.")]
Distractors = Annotated[Path | None, Option(metavar="DIR", help="Cut-outs to draw without a label.")]
Cutout = Annotated[bool, Option("--cutout", help="Lift opaque sprites off their plain backdrop.")]
Chars = Annotated[str | None, Option(metavar="0-9A-Z", help="Make these characters the classes, in place of sprites.")]
Fonts = Annotated[list[Path] | None, Option(metavar="FILE|DIR", help="Repeatable.  [default: installed fonts]")]
Pattern = Annotated[
    str | None, Option(metavar="REGEX", help="Write lines that match this, such as '[A-Z]{2}-[0-9]{4}'.")
]
Words = Annotated[Path | None, Option(metavar="FILE", help="Write lines from this list, one string a line.")]
Templates = Annotated[Path | None, Option(metavar="FILE|DIR", help="Blank plates or cards to write the lines on.")]

ExportTo = Annotated[Path | None, Option("--out", metavar="DIR", help="The folder to write.  [default: in DIR]")]
Split = Annotated[str | None, Option(metavar="85/10/5", help="Shares of train, valid and test.")]
Anchor = Annotated[str | None, Option(metavar="centre|corner", help="What x, y mean in a CreateML file.")]
Units = Annotated[str | None, Option(metavar="pixels|fractions", help="The unit in a CreateML file.")]
Classes = Annotated[Path | None, Option(metavar="FILE", help="Names for YOLO labels, one a line.")]

Train = Annotated[bool, Option("--train", help="Then train a detector, as `synthdet train` does.")]
Model = Annotated[
    str | None, Option(metavar="NAME|FILE", help="Weights to start from, or a .yaml for none.  [default: yolo11n.pt]")
]
Epochs = Annotated[int | None, Option(metavar="N", min=1, help="Passes over the training images.  [default: 50]")]
Imgsz = Annotated[int | None, Option(metavar="N", min=32, help="The size in pixels at which the model sees images.")]
Batch = Annotated[int | None, Option(metavar="N", help="Images in a training step.  [default: 16]")]
Device = Annotated[str | None, Option(metavar="NAME", help="cpu, mps, or a GPU's number.")]
Resume = Annotated[bool, Option("--resume", help="Carry on with the latest unfinished training run.")]
Real = Annotated[Path | None, Option(metavar="DIR", help="Your own labelled images, to score on.")]
Mix = Annotated[Path | None, Option(metavar="DIR", help="Your own labelled images, to train on as well.")]
Extra = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Any other Ultralytics arguments.")]

_RECIPE = "config per_class count seed size objects object_size rotation backgrounds distractors"
_TEXT = "chars fonts pattern words templates"
_TRAINING = "model epochs imgsz batch device real mix"


def recipe_options(context: Context) -> dict[str, Any]:
    from synthdet.recipe import parse_setting

    settings = dict(map(parse_setting, context.params["settings"] or []))
    return _given(context, f"{_RECIPE} {_TEXT}") | {"settings": settings, "cutout": context.params["cutout"] or None}


def reading_options(context: Context) -> dict[str, Any]:
    return _given(context, "anchor units classes")


def training_options(context: Context, extra: list[str] | None) -> dict[str, Any]:
    for word in extra or []:
        if "=" not in word:
            raise UsageError(f"Unexpected argument `{word}`. Give one folder, and Ultralytics arguments as KEY=VALUE.")
    options = _given(context, _TRAINING)
    stray = [*(f"--{name}" for name in options), *(extra or []), *["--resume"] * context.params["resume"]]
    if stray and not context.params.get("train", True):
        raise UsageError(f"`{stray[0]}` is for training. Add --train, or leave it out. Recipe keys take --set.")
    return options | reading_options(context) | {"arguments": dict(word.split("=", 1) for word in extra or [])}


def _given(context: Context, names: str) -> dict[str, Any]:
    return {name: context.params[name] for name in names.split() if context.params.get(name) not in (None, (), [])}

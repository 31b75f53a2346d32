"""The flags for training."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from synthdet.cli.groups import Group, option
from synthdet.cli.help import TRAINING
from synthdet.core.errors import UsageError

IMGSZ_HELP = "The long side that images are scaled to."
DEVICE_HELP = "cpu, mps, 0 or 0,1.  [default: a GPU, if any]"
MODEL_HELP = (
    "dinov2 (best on real images, minutes on a CPU, no AGPL), mobilenet (small and fast), reader (close crops of "
    "plates and codes), a YOLO name, a .yaml, or your own weights.  [default: yolo11n.pt]"
)
ARGUMENTS_HELP = "With training: seed=1, name=FOLDER, or one of Ultralytics'."

Train = Annotated[bool, Option("--train", help="Then train, as `synthdet train` does.")]
Resume = Annotated[bool, Option("--resume", help="Carry on with the latest unfinished run.", rich_help_panel=TRAINING)]
Imgsz = Annotated[int | None, option("N", IMGSZ_HELP, min=32)]
Device = Annotated[str | None, option("NAME", DEVICE_HELP)]
_flag = partial(option, section=TRAINING)


@dataclass
class Training(Group):
    arguments: Annotated[list[str] | None, Argument(metavar="KEY=VALUE", help=ARGUMENTS_HELP)] = None
    model: Annotated[str | None, _flag("NAME|FILE", MODEL_HELP)] = None
    epochs: Annotated[int | None, _flag("N", "Passes over the images.  [default: the model's]", min=1)] = None
    imgsz: Annotated[int | None, _flag("N", IMGSZ_HELP, min=32)] = None
    batch: Annotated[int | None, _flag("N", "How many images each training step takes.")] = None
    device: Annotated[str | None, _flag("NAME", DEVICE_HELP)] = None
    resume: Resume = False
    real: Annotated[Path | None, _flag("DIR", "Labelled real images to score on.")] = None
    mix: Annotated[Path | None, _flag("DIR", "Labelled real images to train on as well.")] = None
    unlabelled: Annotated[Path | None, _flag("DIR|VIDEO", "The real scene, with no labels, for self-training.")] = None

    def given(self) -> dict[str, Any]:
        if stray := next((word for word in self.arguments or [] if "=" not in word), None):
            raise UsageError(f"Unexpected argument `{stray}`. Give one folder, and Ultralytics arguments as KEY=VALUE.")
        pairs = dict(word.split("=", 1) for word in self.arguments or [])
        options = super().given()
        if pairs:
            options["arguments"] = pairs
        return options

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

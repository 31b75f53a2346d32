"""The flags for training."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from synthdet.cli.groups import Group, option
from synthdet.core.errors import UsageError

Train = Annotated[bool, Option("--train", help="Then train a detector, as `synthdet train` does.")]
Imgsz = Annotated[int | None, Option(metavar="N", min=32, help="The size in pixels at which the model sees images.")]
Device = Annotated[str | None, Option(metavar="NAME", help="cpu, mps, or a GPU's number.")]


@dataclass
class Training(Group):
    arguments: Annotated[list[str] | None, Argument(metavar="KEY=VALUE", help="For Ultralytics.")] = None
    model: Annotated[str | None, option("NAME|FILE", "Weights, or a .yaml for none.  [default: yolo11n.pt]")] = None
    epochs: Annotated[int | None, option("N", "Passes over the training images.  [default: 50]", min=1)] = None
    imgsz: Imgsz = None
    batch: Annotated[int | None, option("N", "Images in a training step.  [default: 16]")] = None
    device: Device = None
    resume: Annotated[bool, Option("--resume", help="Carry on with the latest unfinished training run.")] = False
    real: Annotated[Path | None, option("DIR", "Your own labelled images, to score on.")] = None
    mix: Annotated[Path | None, option("DIR", "Your own labelled images, to train on as well.")] = None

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

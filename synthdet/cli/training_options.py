"""The flags for training."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from synthdet.cli.groups import Group, option
from synthdet.cli.help import TRAINING
from synthdet.core.errors import UsageError

IMGSZ_HELP = "The long side, in pixels, that images are scaled to for the model."
DEVICE_HELP = "cpu, mps, a GPU's number, or to train on several, 0,1.  [default: a GPU, if any]"
Train = Annotated[
    bool, Option("--train", help="Then train a detector, as `synthdet train` does.", rich_help_panel=TRAINING)
]
Imgsz = Annotated[int | None, option("N", IMGSZ_HELP, min=32)]
Device = Annotated[str | None, option("NAME", DEVICE_HELP)]
MODEL_HELP = (
    "The model to start from: dinov2 (best on real images, minutes on a CPU, no AGPL), mobilenet (small and fast), "
    "the name of pretrained YOLO weights, your own weights, or a .yaml to train from scratch.  [default: yolo11n.pt]"
)
EPOCHS_HELP = "Passes over the training images.  [default: 50; for dinov2 and mobilenet, what fits in a few minutes]"
ARGUMENTS_HELP = "seed=1, name=FOLDER, or any other Ultralytics argument, such as lr0=0.005."


@dataclass
class Training(Group):
    arguments: Annotated[list[str] | None, Argument(metavar="KEY=VALUE", help=ARGUMENTS_HELP)] = None
    model: Annotated[str | None, option("NAME|FILE", MODEL_HELP, TRAINING)] = None
    epochs: Annotated[int | None, option("N", EPOCHS_HELP, TRAINING, min=1)] = None
    imgsz: Annotated[int | None, option("N", IMGSZ_HELP, TRAINING, min=32)] = None
    batch: Annotated[
        int | None, option("N", "How many images each training step takes.  [default: up to 16]", TRAINING)
    ] = None
    device: Annotated[str | None, option("NAME", DEVICE_HELP, TRAINING)] = None
    resume: Annotated[
        bool, Option("--resume", help="Carry on with the latest unfinished training run.", rich_help_panel=TRAINING)
    ] = False
    real: Annotated[Path | None, option("DIR", "Labelled real images to score the trained detector on.", TRAINING)] = (
        None
    )
    mix: Annotated[
        Path | None,
        option("DIR", "Labelled real images to train on as well. Their valid and test splits are left out.", TRAINING),
    ] = None
    unlabelled: Annotated[
        Path | None,
        option(
            "DIR|VIDEO", "Photos or videos of the real scene, without labels, to learn from by self-training.", TRAINING
        ),
    ] = None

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

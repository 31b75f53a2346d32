"""The command that opens the local page: studio."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import synthdet
from synthdet.cli.extracting import Model
from synthdet.cli.recipe_options import Recipe
from synthdet.cli.training_options import Device

Sprites = Annotated[
    str | None, Argument(metavar="SPRITES", help="A folder of cut-outs. It may be empty or new.  [default: sprites]")
]


def studio(
    *,
    sprites: Sprites = None,
    real: Annotated[Path | None, Option(metavar="DIR", help="Your own images, to show beside the generated.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Print the address, and open no browser.")] = False,
    recipe: Recipe,
    model: Model = None,
    device: Device = None,
) -> None:
    """Tune a recipe and cut out sprites by hand, on a local page."""
    synthdet.studio(sprites, real=real, no_browser=no_browser, model=model, device=device, **recipe.given())

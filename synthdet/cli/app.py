"""The table of commands. Each calls the package's function of the same name."""

from typing import Annotated

from typer import Exit, Option, Typer, echo

import synthdet
from synthdet.cli import auto, exporting, extracting, generating, inference, studio, training
from synthdet.cli.groups import Command, with_groups
from synthdet.cli.help import SectionedCommand, SectionedGroup

COMMANDS: dict[str, list[Command]] = {
    "Do it all": list[Command]([auto.auto]),
    "Make a dataset": [extracting.extract, studio.studio, generating.preview, generating.generate, generating.report],
    "Export it": [exporting.to_yolo, exporting.to_coco, exporting.to_voc, exporting.to_createml, exporting.to_crops],
    "Train and use a detector": [training.train, inference.evaluate, inference.predict, inference.export],
}

app = Typer(cls=SectionedGroup, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for purpose, commands in COMMANDS.items():
    for command in commands:
        app.command(cls=SectionedCommand, rich_help_panel=purpose)(with_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        echo(f"synthdet {synthdet.__version__}")
        raise Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Turn a few pictures of objects into a labelled object-detection dataset, and then into a detector."""

"""The table of commands. Each calls the package's function of the same name."""

from typing import Annotated

from typer import Exit, Option, Typer, echo

import synthdet
from synthdet.cli import exporting, extracting, generating, inference, studio, training
from synthdet.cli.groups import with_groups

app = Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (extracting, generating, studio, exporting, training, inference):
    for command in module.COMMANDS:
        app.command()(with_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        echo(f"synthdet {synthdet.__version__}")
        raise Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Turn a few pictures of objects into a labelled object-detection dataset, and then into a detector."""

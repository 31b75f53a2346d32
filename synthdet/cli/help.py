"""`--help` in sections, as plain text. Typer itself makes them only with Rich, which is slow to import."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

# The sections of options that several modules add to.
RECIPE, SOURCES, TEXT = "Recipe", "Source pictures", "Text in place of sprites"
TRAINING, READING = "Training", "Reading other people's labels"


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                title = getattr(parameter, "rich_help_panel", None)
                sections.setdefault(title if isinstance(title, str) else usual, []).append(row)
        _write(sections, formatter)


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            sections[vars(command)["rich_help_panel"]].append(
                (name.ljust(width), (command.help or "").partition("\n")[0])
            )
        _write(sections, formatter)


def _write(sections: dict[str, list[tuple[str, str]]], formatter: Any) -> None:
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows)

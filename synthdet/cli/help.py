"""`--help` in sections, as plain text. Typer itself makes them only with Rich, which is slow to import."""

import re
import textwrap
from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

# The sections of options that several modules add to.
RECIPE, TRAINING, READING = "Recipe", "Training", "Reading other people's labels"
# The command whose help explains a section. Any other only lists its flags, so that each help fits a screen.
HOMES = {RECIPE: ("generate", "preview"), TRAINING: ("train",), READING: ("to-yolo", "evaluate", "extract", "report")}
_TYPE_OR_RANGE = re.compile(r" <[^ ]*>$|\s+\[x>=\d+]")


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                title = getattr(parameter, "rich_help_panel", None)
                flag, text = (_TYPE_OR_RANGE.sub("", cell) for cell in row)
                sections.setdefault(title if isinstance(title, str) else usual, []).append((flag, text))
        folded = [title for title in sections if title in HOMES and self.name not in HOMES[title]]
        _write({title: rows for title, rows in sections.items() if title not in folded}, formatter)
        for title in folded:
            with formatter.section(f"{title} (see `synthdet {HOMES[title][0]} --help`)"):
                flags = " ".join(flag.split()[0] for flag, _ in sections[title])
                lines = textwrap.wrap(flags, formatter.width - formatter.current_indent, break_on_hyphens=False)
                formatter.write("".join(f"  {line}\n" for line in lines))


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

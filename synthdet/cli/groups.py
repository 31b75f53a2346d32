"""What commands share. A group of options is a dataclass, which a command takes as one parameter."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

from typer import Exit, Option, echo

Command = Callable[..., None]


def option(metavar: str, text: str, section: str | None = None, **more: Any) -> Any:
    """`section` is its heading in --help."""
    return Option(metavar=metavar, help=text, rich_help_panel=section, **more)


@dataclass
class Group:
    def given(self) -> dict[str, Any]:
        """As keyword arguments for the package's functions."""
        return {key: value for key, value in vars(self).items() if value is not None and value is not False}


def with_groups(command: Command) -> Command:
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


@contextmanager
def if_interrupted(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        echo(f"\nInterrupted. {advice}", err=True)
        raise Exit(130) from None

"""Speaking to the person at the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from typer import Exit, echo

from synthdet.core.shell import command_line


def typed(path: Path) -> str:
    """As it must be typed in a shell."""
    return command_line([str(path)])


@contextmanager
def if_interrupted(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        echo(f"\nInterrupted. {advice}", err=True)
        raise Exit(130) from None

"""Speaking to the person at the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from typer import Exit, echo


@contextmanager
def if_interrupted(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        echo(f"\nInterrupted. {advice}", err=True)
        raise Exit(130) from None

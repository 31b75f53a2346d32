"""The command line: arguments in, messages out."""

import logging
import signal
import sys
import warnings

from synthdet.cli.app import app
from synthdet.core.errors import SynthdetError, UsageError, explained
from synthdet.core.system.opencv import require_opencv
from synthdet.core.system.scratch import remove_abandoned


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm  # slow to import

        tqdm.write(f"Note: {record.getMessage()}", sys.stderr)  # above any progress bar


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.getLogger("synthdet").addHandler(_Notes())
    warnings.filterwarnings("ignore", ".*decompression bomb")  # synthdet has a limit of its own
    _exit_on_termination()
    try:
        remove_abandoned()
        _run_command()
    except SynthdetError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        print(f"Error: {explained(error)}, then run the same command.", file=sys.stderr)
        sys.exit(1)


def _exit_on_termination() -> None:
    """By default these signals end Python with no clean-up, which would leave its temporary folders behind."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP, and that must hold
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def _run_command() -> None:
    try:
        app(prog_name="synthdet")
    except (ImportError, AttributeError):
        require_opencv()  # the usual cause; it is not checked beforehand, so that --help loads nothing heavy
        raise

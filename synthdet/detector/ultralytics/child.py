"""The child process that Ultralytics runs in."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import ParamSpec, TypeVar

from synthdet.core.errors import SynthdetError
from synthdet.core.system.extras import require
from synthdet.core.system.files import cache_folder
from synthdet.core.system.processes import awaited, child_processes, cores

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

MOST_THREADS = 8  # torch gains little from more on models this small


class Child:
    def __init__(self, process: Executor) -> None:
        self._process = process

    def call(
        self, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        return awaited(self.submit(function, *args, **kwargs))

    def submit(
        self, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Future[Result]:
        return self._process.submit(_with_plain_errors, partial(function, *args, **kwargs))


_open_child: ContextVar[Child] = ContextVar("open_child")


@contextmanager
def open_child() -> Iterator[Child]:
    """It takes seconds to start, so one that is open already is used again."""
    if already_open := _open_child.get(None):
        yield already_open
        return
    require("train")
    try:
        with child_processes(1, _start) as process:
            token = _open_child.set(Child(process))
            try:
                yield _open_child.get()
            finally:
                _open_child.reset(token)
    except BrokenExecutor:
        raise SynthdetError("Ultralytics died, perhaps for lack of memory. Try a smaller --batch or --imgsz.") from None


def send_output_to(file: Path | str) -> None:
    """From now on, all that this process and its own children print."""
    with Path(file).open("ab") as target:
        for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
            if stream:
                stream.flush()
            os.dup2(target.fileno(), descriptor)


def _start() -> None:
    # A spawned process spawns its own children, so each loader worker would import torch anew, even on Linux.
    multiprocessing.set_start_method(None, force=True)
    send_output_to(os.devnull)
    os.environ.pop("ULTRALYTICS_API_KEY", None)
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(cache_folder()))
    os.environ.update(ORT_DISABLE_TELEMETRY="1", NO_ALBUMENTATIONS_UPDATE="1", HF_HUB_OFFLINE="1")
    os.environ.setdefault("OMP_NUM_THREADS", str(min(cores(), MOST_THREADS)))


def _with_plain_errors(call: Callable[[], Result]) -> Result:
    try:
        return call()
    except SynthdetError:
        raise
    except Exception as error:  # the parent cannot unpickle torch's errors, and users need no traceback
        raise SynthdetError(f"Ultralytics stopped: {type(error).__name__}: {str(error).strip()}") from None

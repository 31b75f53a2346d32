"""Child processes that end when their parent stops, however it stops."""

import multiprocessing
import os
import pickle
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from tqdm import TMonitor

from synthdet.core.system.scratch import ScratchFolder

T = TypeVar("T")
POLLING_SECONDS = 0.2

before_abandoning: list[Callable[[], None]] = []
"""What a child does last if its parent stops, such as ending the processes that it started itself."""


class _SavedResult:
    """A result that waits in a file, and turns back into itself when the parent unpickles it.

    The pool would wait for ever on a child that died halfway through a long message. A path is sent in one piece.
    """

    def __init__(self, folder: Path, call: Callable[[], object]) -> None:
        self._file = folder / secrets.token_hex(8)
        self._file.write_bytes(pickle.dumps(call()))

    def __reduce__(self) -> tuple[Callable[[Path], object], tuple[Path]]:
        return _load_result, (self._file,)


def _load_result(file: Path) -> object:
    result = pickle.loads(file.read_bytes())
    file.unlink()
    return result


def awaited(future: Future[T]) -> T:
    """Its result. On Windows before Python 3.14, Ctrl-C cannot interrupt a wait that has no timeout."""
    while wait([future], POLLING_SECONDS).not_done:
        pass
    return future.result()


class _Pool(ProcessPoolExecutor):
    def __init__(self, results: Path, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._results = results

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """Children start here. Hide the caller's script, which each would run again, `__main__` guard or not."""
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        # A child inherits the blocked signal, so Ctrl-C cannot catch it while it is still importing.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]) if sys.platform != "win32" else None
        try:
            return cast("Future[T]", super().submit(_SavedResult, self._results, partial(fn, *args, **kwargs)))
        finally:
            sys.modules["__main__"] = main
            if mask is not None:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def child_processes(
    count: int, start: Callable[..., None] | None = None, *arguments: object, may_fork: bool = False
) -> Iterator[Executor]:
    """Children that each call `start(*arguments)` first.

    With `may_fork` they are copies of this process where that is safe, which spares their imports and their memory.
    """
    forks = may_fork and _is_safe_to_fork()
    context = multiprocessing.get_context("fork" if forks else "spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    inherited = our_end if forks else None
    with (
        lifeline,
        our_end,
        ScratchFolder() as results,
        _Pool(results, count, context, _begin, (lifeline, inherited, start, arguments)) as pool,
    ):
        try:
            yield pool
        except BaseException:
            our_end.close()
            raise


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def usable_processes() -> int:
    """One for each core, except in a worker of `multiprocessing.Pool`, which may have no children."""
    return 1 if multiprocessing.current_process().daemon else cores()


def _is_safe_to_fork() -> bool:
    """Another thread, as a notebook has, might hold a lock that the child would wait on for ever."""
    threads = [thread for thread in threading.enumerate() if not isinstance(thread, TMonitor)]  # tqdm's is harmless
    return sys.platform == "linux" and len(threads) == 1


def _begin(lifeline: Any, parents_end: Any, start: Callable[..., None] | None, arguments: tuple[object, ...]) -> None:
    if parents_end:
        parents_end.close()  # or the pipe would stay open when the parent stops
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
    if start:
        start(*arguments)


def _end_with(lifeline: Any) -> None:
    """An orphan would go on writing in a folder that is no longer locked."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    try:
        for step in before_abandoning:
            step()
    finally:
        os._exit(1)

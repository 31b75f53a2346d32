"""Child processes that end when their parent stops, however it stops."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any, TypeVar

from tqdm import TMonitor

T = TypeVar("T")

before_abandoning: list[Callable[[], None]] = []
"""What a child does last if its parent stops, such as ending the processes that it started itself."""


class _Pool(ProcessPoolExecutor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """Children start here. Hide the caller's script, which each would run again, `__main__` guard or not."""
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        # A child inherits the blocked signal, so Ctrl-C cannot catch it while it is still importing.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]) if sys.platform != "win32" else None
        try:
            return super().submit(fn, *args, **kwargs)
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
    with lifeline, our_end, _Pool(count, context, _begin, (lifeline, inherited, start, arguments)) as pool:
        try:
            yield pool
        except BaseException:
            our_end.close()
            raise


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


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

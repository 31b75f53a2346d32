"""Sharing a job on images among worker processes."""

import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import cv2

from synthdet.core.errors import SynthdetError
from synthdet.core.system.processes import awaited, child_processes

Task = TypeVar("Task")
Result = TypeVar("Result")
MOST_WORKERS = 61 if sys.platform == "win32" else 1024
QUEUED_PER_WORKER = 3
KEPT_BYTES = 30 << 20

_work: Callable[[Any], Any]


@contextmanager
def worker_map(
    work: Callable[[Task], Result], workers: int, may_fork: bool = True, advice: str = "Run the same command again."
) -> Iterator[Callable[[Iterable[Task]], Iterator[Result]]]:
    """A function like `map` over `work`, which each worker is sent only once. A single worker is this process.

    `advice` is for the user if a worker dies.
    """
    workers = min(workers, MOST_WORKERS)
    if workers <= 1:
        yield partial(map, work)
        return
    try:
        with child_processes(workers, _start, work, may_fork=may_fork) as pool:
            yield partial(in_order, pool, _do, queue=QUEUED_PER_WORKER * workers)
    except (BrokenExecutor, BrokenPipeError):
        raise SynthdetError(f"A worker process died, perhaps for lack of memory. {advice}") from None


def in_order(pool: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], queue: int) -> Iterator[Result]:
    """At most `queue` tasks wait at once, so memory does not grow with the job."""
    pending: deque[Future[Result]] = deque()
    for task in tasks:
        pending.append(pool.submit(work, task))
        if len(pending) >= queue:
            yield awaited(pending.popleft())
    yield from map(awaited, pending)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    cv2.setNumThreads(0)  # not 1, which would wait for a pool of threads that did not survive the fork
    bytes(KEPT_BYTES)  # once it has freed this much, glibc keeps the memory of each image for the next
    gc.freeze()  # or the collector would touch, and so copy, all that the parent has made


def _do(task: Any) -> Any:
    return _work(task)

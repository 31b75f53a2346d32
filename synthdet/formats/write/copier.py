"""Copying a large export's images in a second process, while this one writes the labels."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager

from synthdet.core.errors import SynthdetError
from synthdet.core.system.copying import copy_file
from synthdet.core.system.processes import child_processes, usable_processes

FILES_WORTH_A_PROCESS = 2000  # a thread would gain nothing, as each small file makes it wait for the GIL
BATCH_FILES, QUEUED_BATCHES = 250, 8

Copy = Callable[[str, str], object]


@contextmanager
def copier(count: int) -> Iterator[Copy]:
    """A function like `copy_file`, for `count` files. Its copies may not be there until the block ends."""
    if count < FILES_WORTH_A_PROCESS or usable_processes() == 1:
        yield copy_file
        return
    batch: list[tuple[str, str]] = []
    queued: deque[Future[None]] = deque()

    def copy(source: str, target: str) -> None:
        batch.append((source, target))
        if len(batch) == BATCH_FILES:
            queued.append(child.submit(_copy_all, batch.copy()))
            batch.clear()
            if len(queued) > QUEUED_BATCHES:
                queued.popleft().result()

    try:
        with child_processes(1, may_fork=True) as child:
            yield copy
            _copy_all(batch)
            for each in queued:
                each.result()
    except BrokenExecutor:
        raise SynthdetError("The process that copies the images died. Run the same command again.") from None


def _copy_all(pairs: list[tuple[str, str]]) -> None:
    for source, target in pairs:
        copy_file(source, target)

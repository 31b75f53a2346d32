"""Making ranges of images, here or in worker processes. Workers write their own files: no pixels cross over."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from typing import NamedTuple

import cv2

from synthdet.compose.sample import Sample
from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError
from synthdet.core.system.processes import child_processes, in_order, usable_processes
from synthdet.dataset.manifest import Totals, totals_of
from synthdet.dataset.store import Store
from synthdet.formats.write.createml import entry_of
from synthdet.generator import Generator
from synthdet.recipe import Recipe
from synthdet.run.jpeg import encode_jpeg

IMAGES_WORTH_A_POOL = 200
KEPT_BYTES = 30 << 20
MOST_WORKERS = 61 if sys.platform == "win32" else 1024
_job: tuple[Generator, Store]


def encoded(sample: Sample, recipe: Recipe) -> bytes:
    if recipe.format == "png":
        return cv2.imencode(".png", sample.bgr)[1].tobytes()
    return encode_jpeg(sample.bgr, recipe.quality, sample.drawn_in)


class RangeResult(NamedTuple):
    """What the parent needs of a range, so that it does not read the shard again."""

    entries: list[str]
    """For annotations.json."""
    totals: Totals


def result_of(annotations: list[Annotation]) -> RangeResult:
    return RangeResult(list(map(entry_of, annotations)), totals_of(annotations))


def make_range(
    generator: Generator, store: Store, indices: range, check: Callable[[], None] = lambda: None
) -> RangeResult:
    """Write the images and then their shard. `check` may raise before each write."""
    annotations, size = [], 0
    for sample in generator.samples(indices):
        data = encoded(sample, generator.recipe)
        check()
        size += (store.images / sample.annotation.image).write_bytes(data)
        annotations.append(sample.annotation)
    check()
    store.write_shard(indices, annotations, size)
    return result_of(annotations)


class Workers(NamedTuple):
    executor: Executor | None
    """None for this process."""
    make_range: Callable[[range], RangeResult]
    queue: int = 0

    def make(self, ranges: Iterable[range]) -> Iterator[RangeResult]:
        """In order."""
        if not self.executor:
            return map(self.make_range, ranges)
        return (result for _, result in in_order(self.executor, self.make_range, ranges, self.queue))


@contextmanager
def local_workers(generator: Generator, store: Store, ranges: list[range], workers: int | None) -> Iterator[Workers]:
    """With `workers` unset, use every core, unless the job is so small that starting them would take longer."""
    is_tiny = sum(map(len, ranges)) < IMAGES_WORTH_A_POOL
    workers = min(workers or (1 if is_tiny else usable_processes()), len(ranges), MOST_WORKERS)
    if workers <= 1:
        yield Workers(None, lambda indices: make_range(generator, store, indices))
        return
    try:
        with child_processes(workers, _start_worker, generator, store, may_fork=True) as pool:
            yield Workers(pool, _work, 3 * workers)
    except (BrokenExecutor, BrokenPipeError):
        raise SynthdetError(
            "A worker process died, perhaps for lack of memory. "
            "Run the same command to carry on, with fewer --workers if it happens again."
        ) from None


def _start_worker(generator: Generator, store: Store) -> None:
    global _job
    _job = generator, store
    cv2.setNumThreads(0)  # not 1, which would wait for a pool of threads that did not survive the fork
    bytes(KEPT_BYTES)  # once it has freed this much, glibc keeps the memory of each image for the next
    gc.freeze()  # the collector need not keep looking at what the imports made


def _work(indices: range) -> RangeResult:
    return make_range(*_job, indices)

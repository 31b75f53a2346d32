"""Making ranges of images, here or in worker processes. Workers write their own files: no pixels cross over."""

import gc
import sys
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait

import cv2

from synthdet.compose.generator import Generator
from synthdet.errors import SynthdetError
from synthdet.run.jpeg import encode_jpeg
from synthdet.run.processes import child_processes, cores
from synthdet.run.store import Store

IMAGES_WORTH_A_POOL = 200
MOST_WORKERS = 61 if sys.platform == "win32" else 1024
_job: tuple[Generator, Store]


def make_range(generator: Generator, store: Store, indices: range) -> int:
    recipe = generator.recipe
    annotations, size = [], 0
    for sample in generator.samples(indices):
        if recipe.format == "png":
            encoded = cv2.imencode(".png", sample.bgr)[1].tobytes()
        else:
            encoded = encode_jpeg(sample.bgr, recipe.quality, sample.drawn_in)
        size += (store.images / sample.annotation.image).write_bytes(encoded)
        annotations.append(sample.annotation)
    store.write_shard(indices, annotations, size)
    return len(indices)


def make_ranges(
    generator: Generator, store: Store, ranges: list[range], workers: int | None, on_done: Callable[[int], object]
) -> None:
    """With `workers` unset, use every core, unless the job is so small that starting them would take longer."""
    is_tiny = sum(map(len, ranges)) < IMAGES_WORTH_A_POOL
    workers = min(workers or (1 if is_tiny else cores()), len(ranges), MOST_WORKERS)
    if workers <= 1:
        for indices in ranges:
            on_done(make_range(generator, store, indices))
        return
    try:
        with child_processes(workers, _start_worker, generator, store) as pool:
            _feed(pool, ranges, 2 * workers, on_done)
    except (BrokenExecutor, BrokenPipeError):
        raise SynthdetError(
            "A worker process died, perhaps for lack of memory. "
            "Run the same command to carry on, with fewer --workers if it happens again."
        ) from None


def _feed(executor: Executor, ranges: list[range], queue: int, on_done: Callable[[int], object]) -> None:
    pending: set[Future[int]] = set()
    for number, indices in enumerate(ranges, 1):
        pending.add(executor.submit(_work, indices))
        while len(pending) >= (queue if number < len(ranges) else 1):
            finished, pending = wait(pending, return_when=FIRST_COMPLETED)
            for future in finished:
                on_done(future.result())


def _start_worker(generator: Generator, store: Store) -> None:
    global _job
    _job = generator, store
    cv2.setNumThreads(1)
    gc.freeze()  # the collector need not keep looking at what the imports made


def _work(indices: range) -> int:
    return make_range(*_job, indices)

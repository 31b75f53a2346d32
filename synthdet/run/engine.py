"""Making ranges of images, here or in worker processes. Workers write their own files: no pixels cross over."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait

import cv2

from synthdet.annotations import Annotation
from synthdet.compose.generator import Generator, Sample
from synthdet.errors import SynthdetError
from synthdet.run.processes import child_processes, cores
from synthdet.run.store import Store

SECONDS_WORTH_A_POOL = 1.5
_job: tuple[Generator, Store]


def make_range(generator: Generator, store: Store, indices: range) -> int:
    recipe = generator.recipe
    encoding = [cv2.IMWRITE_JPEG_QUALITY, recipe.quality] if recipe.format == "jpg" else []

    def save(sample: Sample) -> Annotation:
        encoded = cv2.imencode(f".{recipe.format}", sample.bgr, encoding)[1]
        (store.images / sample.annotation.image).write_bytes(encoded.data)
        return sample.annotation

    store.write_shard(indices, [save(sample) for sample in generator.samples(indices)])
    return len(indices)


def make_ranges(
    generator: Generator, store: Store, ranges: list[range], workers: int | None, on_done: Callable[[int], object]
) -> None:
    """With `workers` unset, use every core, unless the job is so small that starting them would take longer."""
    workers = min(workers or _cores_worth_using(generator, ranges), len(ranges))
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


def _cores_worth_using(generator: Generator, ranges: list[range]) -> int:
    images = sum(map(len, ranges))
    if len(ranges) > 1 and images < 1000:
        generator[0]  # warms the caches
        started = time.perf_counter()
        cv2.imencode(f".{generator.recipe.format}", generator[0].bgr)
        if (time.perf_counter() - started) * images < SECONDS_WORTH_A_POOL:
            return 1
    return min(cores(), 60)  # Windows cannot wait on more


def _start_worker(generator: Generator, store: Store) -> None:
    global _job
    _job = generator, store
    cv2.setNumThreads(1)


def _work(indices: range) -> int:
    return make_range(*_job, indices)

"""Making ranges of images, here or in worker processes. Workers write their own files: no pixels cross over."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

import cv2

from synthdet.compose.sample import Sample
from synthdet.core.annotations import Annotation
from synthdet.core.system.processes import usable_processes
from synthdet.core.system.workers import worker_map
from synthdet.dataset.manifest import Totals, totals_of
from synthdet.dataset.store import Store
from synthdet.formats.write.createml import entry_of
from synthdet.generator import Generator
from synthdet.recipe import Recipe
from synthdet.run.jpeg import encode_jpeg

IMAGES_WORTH_A_POOL = 200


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


Workers = Callable[[Iterable[range]], Iterator[RangeResult]]
"""Makes the ranges, and gives their results in order."""


def local_workers(
    generator: Generator, store: Store, ranges: list[range], workers: int | None
) -> AbstractContextManager[Workers]:
    """With `workers` unset, use every core, unless the job is so small that starting them would take longer."""
    is_tiny = sum(map(len, ranges)) < IMAGES_WORTH_A_POOL
    workers = min(workers or (1 if is_tiny else usable_processes()), len(ranges))
    advice = "Run the same command to carry on, with fewer --workers if it happens again."
    return worker_map(partial(make_range, generator, store), workers, advice=advice)

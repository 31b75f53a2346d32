"""A worker of a user's own `multiprocessing.Pool` may start no processes."""

import multiprocessing
from pathlib import Path

import synthdet
from synthdet.formats.write.exporting import IMAGES_WORTH_WORKERS


def test_a_pool_worker_can_generate_and_export(sprites):
    options = {"count": IMAGES_WORTH_WORKERS, "size": "32x32", "objects": 1, "object_size": 0.5}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(synthdet.generate, [sprites], options)
        pool.apply(synthdet.to_yolo, ["output"])
    assert len(list(Path("output/yolo").glob("*/images/*"))) == IMAGES_WORTH_WORKERS

"""A worker of a user's own `multiprocessing.Pool` may start no processes."""

import multiprocessing
from pathlib import Path

from synthdet.formats.write.copier import FILES_WORTH_A_PROCESS

import synthdet


def test_a_pool_worker_can_generate_and_export(sprites):
    options = {"count": FILES_WORTH_A_PROCESS, "size": "32x32", "objects": 1, "object_size": 0.5}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(synthdet.generate, [sprites], options)
        pool.apply(synthdet.to_yolo, ["output"])
    assert len(list(Path("output/yolo").glob("*/images/*"))) == FILES_WORTH_A_PROCESS

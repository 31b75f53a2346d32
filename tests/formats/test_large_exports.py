"""Exports that are large enough to be shared among workers."""

from pathlib import Path

import pytest
from helpers import box, createml, tree

import synthdet
from synthdet.formats.write import exporting


@pytest.fixture
def use_workers(monkeypatch):
    def switch_on():
        monkeypatch.setattr(exporting, "IMAGES_WORTH_WORKERS", 1)
        monkeypatch.setattr(exporting, "BATCH_IMAGES", 3)
        monkeypatch.setattr(exporting, "usable_processes", lambda: 2)

    return switch_on


@pytest.mark.parametrize(("command", "options"), [("to_yolo", {"task": "segment"}), ("to_coco", {})])
def test_workers_write_what_one_process_does(dataset, use_workers, command, options):
    export = getattr(synthdet, command)
    alone = tree(export(dataset, "alone", **options).folder)
    use_workers()
    for _ in range(2):  # the second would refuse to replace a file that the first had recorded half written
        assert tree(export(dataset, "shared", **options).folder) == alone


def test_an_image_that_a_worker_cannot_read_is_named_and_nothing_is_left(use_workers):
    folder = createml(Path("data"), {f"{number}.bmp": [box(9, 9, 8, 8)] for number in range(9)})
    damaged = folder / "7.bmp"
    damaged.write_bytes(damaged.read_bytes()[:-900])  # its header is whole, so only converting it fails
    use_workers()
    with pytest.raises(synthdet.SynthdetError, match=damaged.name):
        synthdet.to_coco(folder, "out")
    assert not Path("out").exists()

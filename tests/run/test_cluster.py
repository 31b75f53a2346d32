"""A real Dask cluster on 127.0.0.1, started as a user starts one."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client
from helpers import cli, start, tree

import synthdet

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
JOB = {"config": "photo", "count": 640, "size": "96x80", "objects": "1:3"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    shared = [*LOCAL, "--scheduler-file", folder / "address.json"]
    commands = [["scheduler", *shared, "--port", "0"], *[["worker", *shared, "--no-nanny", "--nthreads", "2"]] * 2]
    processes = [subprocess.Popen([*DASK, *each], cwd=folder, stderr=subprocess.DEVNULL) for each in commands]
    try:
        with Client(scheduler_file=folder / "address.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_worker_with_other_versions_is_named_and_nothing_is_replaced(cluster, dataset):
    client, before = cluster[0], tree(dataset)
    worker = min(client.nthreads())
    client.run(exec, "import numpy; numpy.was, numpy.__version__ = numpy.__version__, '0.1'", {}, workers=[worker])
    try:
        with pytest.raises(synthdet.SynthdetError, match=f"{worker}: .*numpy"):
            synthdet.generate(out=dataset, cluster=client.scheduler.address, overwrite=True, **JOB)
    finally:
        client.run(exec, "import numpy; numpy.__version__ = numpy.was", {}, workers=[worker])
    assert tree(dataset) == before


def test_a_worker_must_see_the_folder(cluster, monkeypatch):
    run = Client.run

    def unmounted(*arguments, **options):
        shutil.rmtree("output")
        return run(*arguments, **options)

    monkeypatch.setattr(Client, "run", unmounted)
    with pytest.raises(synthdet.SynthdetError, match="does not see"):
        synthdet.generate(cluster=cluster[0].scheduler.address, **JOB)


def test_workers_draw_with_the_fonts_that_the_client_picked(cluster, fonts, tmp_path):
    (tmp_path / ".fonts").mkdir()
    shutil.copy(fonts[0], tmp_path / ".fonts")
    job, home = ["generate", "--config=glyphs", "--chars=0-9", "--count=2"], os.environ | {"HOME": str(tmp_path)}
    cli(*job, "--cluster", cluster[0].scheduler.address, env=home)
    cli(*job, "--out", "local", env=home)
    assert tree("output") == tree("local")


def test_losing_the_client_and_then_a_worker_gives_the_bytes_of_a_local_run(cluster):
    client, workers = cluster
    command = ["generate", "--cluster", client.scheduler.address, *(f"--{key}={value}" for key, value in JOB.items())]

    def wait_for_a_shard(process):
        shards = Path("output/.synthdet/shards")
        before = len(list(shards.glob("*.jsonl")))
        while len(list(shards.glob("*.jsonl"))) == before:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)

    wait_for_a_shard(first := start(*command))
    first.kill()
    first.communicate()
    wait_for_a_shard(second := start(*command))
    workers[0].kill()
    assert (second.communicate(timeout=120)[1], second.returncode)[1] == 0
    synthdet.generate(out="local", workers=1, **JOB)
    assert tree("output") == tree("local")


def test_a_worker_that_outlives_its_client_cannot_spoil_the_next_dataset(cluster):
    client = cluster[0]
    first = start("generate", "--cluster", client.scheduler.address, "--config=photo", "--count=640")
    while not any(Path("output/createml").glob("*.jpg")):
        assert first.poll() is None, first.stderr.read()
        time.sleep(0.005)
    first.kill()
    first.communicate()
    for out in ("output", "local"):
        synthdet.generate(out=out, count=130, size="32x32", workers=1, overwrite=True)
    while any(client.run(lambda dask_worker: len(dask_worker.active_keys)).values()):
        time.sleep(0.05)
    assert tree("output") == tree("local")


def test_a_wrong_address_is_one_message():
    assert "No Dask scheduler answers" in cli("generate", "--cluster", "nonsense://127.0.0.1", status=1)

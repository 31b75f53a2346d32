"""Real processes, stopped in real ways."""

import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from helpers import cli, start, tree

import synthdet

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
JOB = ["generate", "--count", "700", "--size", "160x128", "--workers", "2"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    synthdet.generate(out=folder, count=700, size="160x128", workers=1)
    return tree(folder)


@contextmanager
def frozen_midway():
    """The job and its workers. The parent is stopped, so its bounded queue keeps the job unfinished."""
    process = start(*JOB)
    try:
        while not any(Path("output/.synthdet/shards").glob("*.jsonl")):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGSTOP)
        yield (
            process,
            [each for each in psutil.Process(process.pid).children() if "resource_tracker" not in str(each.cmdline())],
        )
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def kill_once_waiting(process, workers):
    """By then they have sent what they can of their results, and the stopped parent has read none."""
    while any(worker.cpu_percent(0.2) or worker.status() != psutil.STATUS_SLEEPING for worker in workers):
        pass
    for worker in workers:
        worker.kill()


@pytest.mark.parametrize(
    ("stop", "status", "message"),
    [
        (lambda process, workers: os.killpg(process.pid, signal.SIGINT), 130, "Run the same command"),
        (lambda process, workers: process.kill(), -9, ""),
        (lambda process, workers: workers[0].kill(), 1, "A worker process died"),
        (kill_once_waiting, 1, "A worker process died"),
    ],
    ids=["ctrl-c", "sigkill", "dead worker", "dead workers with unread results"],
)
def test_the_same_command_finishes_the_job(undisturbed, stop, status, message):
    with frozen_midway() as (process, workers):
        stop(process, workers)
        process.send_signal(signal.SIGCONT)
        said = process.communicate(timeout=60)[1]  # the pipe closes only when every worker has gone too
    assert (process.returncode, message in said, "Traceback" in said) == (status, True, False), said
    with pytest.raises(synthdet.SynthdetError, match="unfinished"):
        synthdet.to_yolo("output")
    assert "there already" in cli(*JOB)
    assert tree("output") == undisturbed


def test_a_second_run_on_the_folder_is_refused():
    with frozen_midway():
        assert "Another synthdet run" in cli(*JOB, status=1)


def test_a_full_disk_is_one_message_and_can_be_resumed(undisturbed):
    import resource

    said = cli(*JOB, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert "Free some space" in said
    cli(*JOB)
    assert tree("output") == undisturbed

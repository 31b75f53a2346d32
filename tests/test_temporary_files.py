import errno
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
from helpers import cli, start

import synthdet
from synthdet.core.errors import explained


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_copy_of_a_picture_outlasts_the_next_run(sprites, dataset, tmp_path, name):
    (temporary := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    job = "--count", "99999", "--size", "64", "--workers", "1", "--out", "big"
    process = start("generate", sprites, *job, env=environment)
    try:
        while not any(Path("big/createml").glob("*.jpg")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        cli("to-yolo", dataset, env=environment)
        assert any(temporary.glob("*/*")), "a living run keeps its own"
    finally:
        process.send_signal(getattr(signal, name))
        process.send_signal(signal.SIGCONT)
        process.communicate()
    cli("to-yolo", dataset, env=environment)
    assert not any(temporary.iterdir())


def test_a_full_temporary_folder_is_named(dataset, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    usage = shutil.disk_usage(".")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(
        shutil, "disk_usage", lambda place: usage._replace(free=0) if "synthdet-" in place.name else usage
    )
    monkeypatch.setattr("sqlite3.connect", fail)
    with pytest.raises(OSError, match="No space") as raised:
        synthdet.to_yolo(dataset)
    assert explained(raised.value).startswith(f"{tmp_path}: No space left")

"""Kill generate and the exports at random moments, run the same command again, and compare with undisturbed bytes."""

import argparse
import hashlib
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from timings.clock import COMMAND

GENERATE = "generate --config photo --count 1500 --size 96x80 --objects 1:3 --workers 2"
STEPS = [GENERATE, "to-yolo output", f"{GENERATE} --overwrite", "to-coco output", "to-yolo output --task segment"]


def digests(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "lock")
    return {file.relative_to(folder): hashlib.sha256(file.read_bytes()).digest() for file in files}


def start(step, folder):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*COMMAND, *step.split()], cwd=folder, start_new_session=True, **quiet)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills, rng, faults = parser.parse_args().kills, random.Random(0), 0
    with tempfile.TemporaryDirectory() as name:
        folder, expected = Path(name), []
        for step in STEPS:
            started = time.perf_counter()
            assert start(step, folder).wait() == 0
            expected.append((time.perf_counter() - started, digests(folder)))
        while kills:
            shutil.rmtree(folder / "output")
            for step, (seconds, wanted) in zip(STEPS, expected, strict=True):
                process, moment = (
                    start(step, folder),
                    seconds * rng.uniform(0.3, 1),
                )  # before that it is still importing
                time.sleep(moment)
                if not kills or process.poll() is not None:
                    process.wait()
                    continue
                rng.choice((os.kill, os.killpg))(process.pid, signal.SIGKILL)
                process.wait()
                is_same = start(step, folder).wait() == 0 and digests(folder) == wanted
                kills, faults = kills - 1, faults + (not is_same)
                print(
                    f"{'same' if is_same else 'DIFFERENT':10} killed at {moment / seconds:4.0%} of {step}", flush=True
                )
    raise SystemExit(faults)


if __name__ == "__main__":
    main()

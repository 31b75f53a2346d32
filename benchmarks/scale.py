"""Time and peak memory of each command on small images, at several dataset sizes. Run it on a quiet machine."""

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress

import psutil
from timings.clock import COMMAND, WORKERS

SMALL = f"--size 32x32 --objects 1:2 --object-size 0.3:0.4 --workers {WORKERS}"


def time_command(*arguments):
    """Seconds for the whole process, and the most megabytes that it or any child held."""
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    family = [parent := psutil.Process(process.pid)]
    while process.poll() is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            family = family if len(family) > WORKERS + 1 else [parent, *parent.children()]
            peak = max(peak, *(each.memory_info().rss for each in family))
            process.wait(0.2)  # seldom, as watching takes time from the workers
    if process.returncode:
        raise SystemExit("synthdet failed")
    return time.perf_counter() - started, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--commands", nargs="+", default=["to-yolo", "to-coco", "report"], help="to run after generate")
    arguments, figures = parser.parse_args(), {}
    counts = arguments.counts
    for count in counts:
        with tempfile.TemporaryDirectory() as out:
            generate = "generate", "--out", out, "--count", count, *SMALL.split()
            commands = {"generate": generate, "generate again": generate}
            commands |= {name: (name, out) for name in arguments.commands}
            for name, command in commands.items():
                seconds, megabytes = time_command(*command)
                first = figures.setdefault(name, (seconds, megabytes))
                ratios = f"{seconds / first[0]:6.1f} x time {megabytes / first[1]:5.2f} x memory" * (count != counts[0])
                print(f"{count:>10,} {name:15}{seconds:8.1f} s{megabytes:6.0f} MB {ratios}", flush=True)


if __name__ == "__main__":
    main()

"""Timing a function or a process."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import synthdet
from synthdet.dataset.split_record import RECORD

WORKERS = 2
COMMAND = [sys.executable, "-m", "synthdet"]


class Timing(NamedTuple):
    """In seconds."""

    floor_name: str
    floor: float
    command: float | None
    python: float | None = None


def time_call(function, *arguments, **options):
    if hasattr(os, "sync"):
        os.sync()  # or it would pay for writing out the files of the job before
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr)


def time_script(script, *arguments, **options):
    return time_call(run, sys.executable, "-c", script, *arguments, **options)


def time_command(command, *arguments, **options):
    """With each keyword as a flag."""
    flags = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
    return time_call(run, *COMMAND, command, *arguments, *flags)


def forget_split(arguments):
    """So that the next export of a dataset among these makes its split anew."""
    for folder in arguments:
        if Path(folder).is_dir():
            Path(folder, RECORD).unlink(missing_ok=True)


def time_both(command, *arguments, out, **options):
    """The command, and then its function with the imports done. Each writes to its own name beside `out`."""
    function = getattr(synthdet, command.replace("-", "_"))
    forget_split(arguments)
    by_command = time_command(command, *arguments, out=out, **options)
    forget_split(arguments)
    return by_command, time_call(function, *arguments, out=out.with_stem("python"), **options)

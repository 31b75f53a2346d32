"""A run of `generate` and then `report`. It is the command that the page shows, in a process of its own."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from synthdet.core.errors import SynthdetError
from synthdet.dataset.manifest import Manifest
from synthdet.dataset.store import Store
from synthdet.web.wording import for_page

SYNTHDET = sys.executable, "-P", "-m", "synthdet"  # -P: a user's own random.py must not hide Python's
State = Literal["generating", "reporting", "done", "stopped", "failed"]


class Order(NamedTuple):
    generate: Sequence[str]
    report: Sequence[str]
    """Both are the words after `synthdet`."""
    folder: Path
    out: str
    """The folder as the user typed it."""
    wanted: Manifest


class Job:
    def __init__(self, order: Order, overwrite: bool) -> None:
        self._order, self._overwrite, self._store = order, overwrite, Store(order.folder)
        self._made = 0
        self._left: Manifest | None = None  # in the folder, when it was stopped
        self._state: State = "generating"
        self._message = ""
        self._has_report = False
        self._lock = threading.Lock()
        self._process = _start([*order.generate, "--overwrite"] if overwrite else order.generate)
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def status(self) -> dict[str, Any]:
        state = self._state
        if state == "generating":
            self._count_images()
        total = self._order.wanted.count
        return {
            "state": state,
            "out": self._order.out,
            "made": total if state in ("reporting", "done") else self._made,
            "total": total,
            "message": for_page(self._message),
            "hasReport": self._has_report,
            "mayOverwrite": state == "failed" and "--overwrite" in self._message,
        }

    def stop(self) -> None:
        """As after Ctrl-C, the same command finishes the dataset later."""
        with self._lock:
            if self._state == "generating":
                self._state = "stopped"
            self._process.terminate()
        self._thread.join()

    def was_replacing(self, order: Order) -> bool:
        """Whether this same order was stopped while it had leave to replace what the folder still holds."""
        is_same = order == self._order and self._state == "stopped"
        return is_same and self._overwrite and self._left == self._manifest()

    def _count_images(self) -> None:
        """Until the run has written its own manifest, the shards are those of the dataset that it replaces."""
        if self._manifest() == self._order.wanted:
            with suppress(OSError):
                self._made = sum(map(len, self._store.shards()))

    def _manifest(self) -> Manifest | None:
        try:
            return self._store.read_manifest()
        except (SynthdetError, OSError):  # the run will say what is wrong
            return None

    def _follow(self) -> None:
        summary, notes = self._process.communicate()
        with self._lock:
            if self._state == "stopped":
                self._count_images()
                self._left = self._manifest()
                return
            if self._process.returncode:
                self._message, self._state = _error_in(notes), "failed"
                return
            self._message, self._state = summary.strip(), "reporting"
            self._process = _start(self._order.report)
        _, notes = self._process.communicate()
        if self._process.returncode:
            self._message += f"\nThere is no report. {_error_in(notes)}"
        else:
            self._has_report = True
        self._state = "done"


def _start(words: Sequence[str]) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [*SYNTHDET, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
    )


def _error_in(stderr: str) -> str:
    """Without the notices that came before it."""
    _, found, error = f"\n{stderr}".partition("\nError: ")
    return error.strip() if found else "The command ended early. Generate again to finish."

"""A run of `generate` and then `report`. It is the command that the page shows, in a process of its own."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from synthdet.core.errors import SynthdetError
from synthdet.dataset.store import Store

SYNTHDET = sys.executable, "-P", "-m", "synthdet"  # -P: a user's own random.py must not hide Python's
State = Literal["generating", "reporting", "done", "stopped", "failed"]


class Job:
    def __init__(self, generate: Sequence[str], report: Sequence[str], folder: Path, out: str, total: int) -> None:
        """`generate` and `report` are the words after `synthdet`. `out` is `folder` as the user typed it."""
        self._out, self._store = out, Store(folder)
        self._total, self._made = total, 0
        self._state: State = "generating"
        self._message = ""
        self.report_file: Path | None = None
        self._lock = threading.Lock()
        self._process = _start(generate)
        self._thread = threading.Thread(target=self._follow, args=[report], daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def status(self) -> dict[str, Any]:
        state = self._state
        if state == "generating":
            self._count_images()
        made = self._total if state in ("reporting", "done") else self._made
        return {
            "state": state,
            "out": self._out,
            "made": made,
            "total": self._total,
            "message": self._message,
            "hasReport": self.report_file is not None,
            "mayOverwrite": state == "failed" and "--overwrite" in self._message,
        }

    def stop(self) -> None:
        """As after Ctrl-C, the same command finishes the dataset later."""
        with self._lock:
            if self._state == "generating":
                self._state = "stopped"
            self._process.terminate()
        self._thread.join()

    def _count_images(self) -> None:
        with suppress(SynthdetError, OSError):  # the run will say what is wrong
            manifest = self._store.read_manifest()
            if manifest and not manifest.listing:  # or the shards are those of an earlier, finished run
                self._made = min(sum(map(len, self._store.shards())), self._total)

    def _follow(self, report: Sequence[str]) -> None:
        summary, notes = self._process.communicate()
        with self._lock:
            if self._state == "stopped":
                return
            if self._process.returncode:
                self._message, self._state = _error_in(notes), "failed"
                return
            self._message, self._state = summary.strip(), "reporting"
            self._process = _start(report)
        _, notes = self._process.communicate()
        if self._process.returncode:
            self._message += f"\nThere is no report. {_error_in(notes)}"
        else:
            self.report_file = self._store.root / "report.html"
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

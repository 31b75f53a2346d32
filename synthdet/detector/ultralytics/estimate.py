"""Telling the user, early in a run on a CPU, how long it will take."""

import time
from collections.abc import Callable
from typing import Any

from synthdet.core.errors import counted

TIMED_BATCHES = 4  # after the first, which is slow
MINUTES_BEFORE_HOURS = 90


class TimeEstimate:
    """An Ultralytics callback for the end of each batch."""

    def __init__(self, tell: Callable[[str], None], suggest_mobilenet: bool) -> None:
        self._tell = tell
        self._suggest_mobilenet = suggest_mobilenet
        self._batches = 0
        self._started = 0.0

    def __call__(self, trainer: Any) -> None:
        self._batches += 1
        if self._batches == 1:
            self._started = time.monotonic()
        elif self._batches == 1 + TIMED_BATCHES:
            seconds_each = (time.monotonic() - self._started) / TIMED_BATCHES
            batches = len(trainer.train_loader) * (trainer.epochs - trainer.start_epoch)
            message = f"Note: On this CPU, training will take about {_duration(seconds_each * batches)}."
            if self._suggest_mobilenet:
                message += " Without a GPU, --model mobilenet trains a smaller detector in minutes."
            self._tell(f"\n{message}")  # on a line of its own, below the progress bar


def _duration(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return counted(minutes, "minute") if minutes < MINUTES_BEFORE_HOURS else f"{minutes / 60:,.1f} hours"

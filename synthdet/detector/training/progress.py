"""The progress bar of a training run, and the early estimate of its time."""

import math
import time
from typing import Never, Self

from tqdm import tqdm

from synthdet.core.errors import counted, notice

TIMED_SECONDS = 5  # from the first step, which is slow
MINUTES_BEFORE_ADVICE, MINUTES_BEFORE_HOURS = 30, 90
BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


class ProgressBar:
    """A `Report`. `advice` follows the estimate if the run will be long. No run outlasts `most_seconds`."""

    def __init__(self, title: str = "Training", advice: str = "", most_seconds: float = math.inf) -> None:
        self._title, self._advice, self._most_seconds = title, advice, most_seconds
        self._bar: tqdm[Never] | None = None
        self._first_time = self._first_share = 0.0
        self._has_estimated = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, share: float) -> None:
        if self._bar is None:
            self._first_time, self._first_share = time.monotonic(), share
            self._bar = tqdm(
                desc=self._title, total=1, initial=share, bar_format=BAR, smoothing=0, leave=False, disable=None
            )
        self._bar.update(min(share, 1) - self._bar.n)
        seconds = time.monotonic() - self._first_time
        if not self._has_estimated and seconds >= TIMED_SECONDS and self._first_share < share < 1:
            self._has_estimated = True
            expected = seconds * (1 - self._first_share) / (share - self._first_share)
            self._estimate(min(expected, self._most_seconds) / 60)

    def _estimate(self, minutes: float) -> None:
        if minutes < 1:
            notice(f"{self._title} will take less than a minute.")
            return
        is_hours = minutes >= MINUTES_BEFORE_HOURS
        duration = f"{minutes / 60:,.1f} hours" if is_hours else counted(round(minutes), "minute")
        advice = self._advice if minutes >= MINUTES_BEFORE_ADVICE else ""
        notice(f"{self._title} will take about {duration}. {advice}".strip())

"""Tallies as the numbers that the report's charts draw. Each chart holds this dataset, and perhaps the real one."""

import math
from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from synthdet.show.stats import PLACES, Survey, quantile

BINS = 20


class Histogram(NamedTuple):
    title: str
    unit: str
    names: list[str]
    """One for each bin."""
    ticks: list[str]
    shares: list[list[float]]
    """For each survey, a share for each bin."""


def histograms(surveys: list[Survey]) -> list[Histogram]:
    largest = max((quantile(each.sizes, 0.995) for each in surveys if each.sizes), default=1)
    step = math.ceil((max(max(each.crowds) for each in surveys) + 1) / BINS)
    crowds = np.arange(0, max(max(each.crowds) for each in surveys) + step + 1, step)
    sizes = np.linspace(0, max(math.ceil(largest * 10), 1) / 10, BINS + 1)
    charts = [
        _histogram("Object size", "box's long side ÷ image's short side", sizes, [each.sizes for each in surveys]),
        _histogram("Objects in an image", "objects", crowds, [each.crowds for each in surveys]),
    ]
    if step == 1:
        names = [str(count) for count in crowds[:-1]]
        charts[1] = charts[1]._replace(names=names, ticks=names)
    if surveys[0].visibility:
        edges = np.linspace(0, 1, BINS + 1)
        charts.append(_histogram("Visibility", "share uncovered and in frame", edges, [surveys[0].visibility]))
    return charts


def position_map(survey: Survey) -> list[float]:
    """By rows, from 0 to 1."""
    most = max(survey.places.values(), default=1)
    return [survey.places[x, y] / most for y in range(PLACES) for x in range(PLACES)]


def _histogram(title: str, unit: str, edges: Any, tallies: list[Counter[Any]]) -> Histogram:
    shares = [
        (
            np.histogram(np.clip(list(tally), 0, edges[-1]), edges, weights=list(tally.values()))[0]
            / (tally.total() or 1)
        )
        for tally in tallies
    ]
    names = [f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges)]
    ticks = [f"{edge:.3g}" if number % 4 == 0 else "" for number, edge in enumerate(edges[:-1])]
    return Histogram(title, unit, names, ticks, [each.tolist() for each in shares])

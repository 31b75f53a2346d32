"""Tallies as the numbers that the report's charts draw. Each chart holds this dataset, and perhaps the real one."""

import math
from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from synthdet.show.stats import POSITION_CELLS, DatasetStats, quantile

BINS = 20


class Histogram(NamedTuple):
    title: str
    unit: str
    names: list[str]
    """One for each bin."""
    ticks: list[str]
    shares: list[list[float]]
    """For each stats, a share for each bin."""


def histograms(all_stats: list[DatasetStats]) -> list[Histogram]:
    largest = max((quantile(each.sizes, 0.995) for each in all_stats if each.sizes), default=1)
    step = math.ceil((max(max(each.object_counts) for each in all_stats) + 1) / BINS)
    object_counts = np.arange(0, max(max(each.object_counts) for each in all_stats) + step + 1, step)
    sizes = np.linspace(0, max(math.ceil(largest * 10), 1) / 10, BINS + 1)
    charts = [
        _histogram("Object size", "box's long side ÷ image's short side", sizes, [each.sizes for each in all_stats]),
        _histogram("Objects in an image", "objects", object_counts, [each.object_counts for each in all_stats]),
    ]
    if step == 1:
        names = [str(count) for count in object_counts[:-1]]
        charts[1] = charts[1]._replace(names=names, ticks=names)
    if all_stats[0].visibility:
        edges = np.linspace(0, 1, BINS + 1)
        charts.append(_histogram("Visibility", "share uncovered and in frame", edges, [all_stats[0].visibility]))
    return charts


def position_map(stats: DatasetStats) -> list[float]:
    """By rows, from 0 to 1."""
    most = max(stats.positions.values(), default=1)
    return [stats.positions[x, y] / most for y in range(POSITION_CELLS) for x in range(POSITION_CELLS)]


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

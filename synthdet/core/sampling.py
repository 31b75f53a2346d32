"""Taking a few of many."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def evenly_spaced(items: Sequence[Item], most: int) -> list[Item]:
    count = min(most, len(items))
    return [items[number * len(items) // count] for number in range(count)]


def picked(items: Iterable[Item], indices: Sequence[int]) -> list[Item]:
    """The items at these indices, in that order, from one pass that keeps no others."""
    wanted = set(indices)
    found = {index: item for index, item in enumerate(items) if index in wanted}
    return [found[index] for index in indices]

"""Which classes image `i` holds. They balance over any prefix of the sequence, and any image can be asked first."""

import math
from bisect import bisect
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

from synthdet.compose.randomness import stream
from synthdet.core.errors import SynthdetError
from synthdet.recipe import Recipe

LEAST_DECK = 16  # so that an image can hold several of one class, however few classes there are


class Dealer:
    def __init__(self, recipe: Recipe, classes: tuple[str, ...]) -> None:
        self._seed, self._objects, self._classes = recipe.seed, recipe.objects, classes
        self._empty = Fraction(str(recipe.empty))
        self._weights = tuple(recipe.class_weights.get(name, 1.0) for name in classes)
        self._latest: dict[int, list[int]] = {}
        if not any(self._weights):
            raise SynthdetError("class_weights: every class has weight 0. Give one a weight above 0.")

    def count_for(self, per_class: int) -> int:
        """The shortest prefix in which every class leads `per_class` images."""
        return math.floor((per_class * len(self._classes) - 1) / (1 - self._empty)) + 1

    def hand(self, index: int) -> tuple[int, list[str]]:
        """How many images the lead class has led before, and the classes, lead first; none for an empty image."""
        empties, of = self._empty.as_integer_ratio()
        if (index + 1) * empties // of > index * empties // of:
            return 0, []
        turn = index - index * empties // of
        lap, lead = divmod(turn, len(self._classes))

        # Each block of images takes each count once, so every block uses up the same number of cards.
        block, place = divmod(turn, self._objects[1] - self._objects[0] + 1)
        dealt = _cards_dealt(self._seed, self._objects, block)
        cards = range(block * dealt[-1] + dealt[place], block * dealt[-1] + dealt[place + 1])
        size = len(self._classes) * math.ceil(LEAST_DECK / len(self._classes))
        others = [self._deck(card // size, size)[card % size] for card in cards]
        return lap, [self._classes[number] for number in (lead, *others)]

    def _deck(self, number: int, size: int) -> list[int]:
        """Each class as often as its weight says, to within one card, shuffled."""
        if cards := self._latest.get(number):
            return cards
        rng = stream(self._seed, "classes", number)
        *edges, total = accumulate(self._weights)
        offset = rng.random()
        cards = [bisect(edges, (card + offset) * total / size) for card in range(size)]
        rng.shuffle(cards)
        self._latest = {number: cards}
        return cards


@lru_cache(4)
def _cards_dealt(seed: int, objects: tuple[int, int], block: int) -> list[int]:
    others = list(range(objects[0] - 1, objects[1]))
    stream(seed, "counts", block).shuffle(others)
    return list(accumulate(others, initial=0))

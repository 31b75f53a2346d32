"""Which classes image `i` holds. They balance over any prefix of the sequence, and any image can be asked first.

Each image has one *guaranteed class*, and the classes take that role in turn. Its other objects are read off an endless
sequence of shuffled batches, each of which holds every class as often as its weight says.
"""

import math
from bisect import bisect
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

from synthdet.compose.randomness import stream
from synthdet.core.errors import SynthdetError
from synthdet.recipe import Recipe

LEAST_BATCH = 16  # so that an image can hold several of one class, however few classes there are


class ClassSampler:
    def __init__(self, recipe: Recipe, classes: Sequence[str]) -> None:
        self._seed, self._objects, self._classes = recipe.seed, recipe.object_counts, classes
        self._empty = Fraction(str(recipe.empty))
        self._weights = tuple(recipe.class_weights.get(name, 1.0) for name in classes)
        self._batch_size = len(classes) * math.ceil(LEAST_BATCH / len(classes))
        self._latest_batch: dict[int, list[int]] = {}
        if not any(self._weights):
            raise SynthdetError("class_weights: every class has weight 0. Give one a weight above 0.", "class_weights")

    def count_for(self, per_class: int) -> int:
        """The fewest images in which every class is guaranteed `per_class` times."""
        return math.floor((per_class * len(self._classes) - 1) / (1 - self._empty)) + 1

    def sample(self, index: int) -> tuple[int, list[str]]:
        """The cycle, and the classes with the guaranteed one first. An empty image has none.

        In one cycle, every class is guaranteed once.
        """
        if self._empty_images_before(index + 1) > self._empty_images_before(index):
            return 0, []
        turn = index - self._empty_images_before(index)
        cycle, guaranteed = divmod(turn, len(self._classes))

        # Each block of images takes each object count once, so every block reads equally far along the batches.
        least, most = self._objects
        block, place = divmod(turn, most - least + 1)
        offsets = _offsets_in_block(self._seed, self._objects, block)
        start = block * offsets[-1]
        others = [self._class_at(start + offset) for offset in range(offsets[place], offsets[place + 1])]
        return cycle, [self._classes[number] for number in (guaranteed, *others)]

    def _empty_images_before(self, index: int) -> int:
        return index * self._empty.numerator // self._empty.denominator

    def _class_at(self, position: int) -> int:
        number, place = divmod(position, self._batch_size)
        batch = self._latest_batch.get(number)
        if batch is None:
            batch = self._batch(number)
            self._latest_batch = {number: batch}
        return batch[place]

    def _batch(self, number: int) -> list[int]:
        """Systematic sampling: each class as often as its weight says, to within one."""
        rng = stream(self._seed, "classes", number)
        *edges, total = accumulate(self._weights)
        offset = rng.random()
        batch = [bisect(edges, (place + offset) * total / self._batch_size) for place in range(self._batch_size)]
        rng.shuffle(batch)
        return batch


@lru_cache(4)
def _offsets_in_block(seed: int, objects: tuple[int, int], block: int) -> list[int]:
    """Where each image's other objects start, and where the last image's end."""
    counts = list(range(objects[0] - 1, objects[1]))
    stream(seed, "counts", block).shuffle(counts)
    return list(accumulate(counts, initial=0))

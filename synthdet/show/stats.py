"""One pass over a dataset, into tallies whose size does not depend on the dataset's."""

import random
from collections import Counter, defaultdict
from typing import TypeVar

from synthdet.core.annotations import Annotation
from synthdet.dataset.dataset import Dataset

K = TypeVar("K", int, float)
POSITION_CELLS = 12  # cells along each side of the position map
TRAINING_SIDE, TINY = 640, 8  # Ultralytics' usual image size, and its finest grid, in pixels
GALLERY = 96


class DatasetStats:
    def __init__(self, dataset: Dataset) -> None:
        self.images = dataset.count
        self.classes = Counter(dict.fromkeys(dataset.classes, 0))
        self.shapes: Counter[tuple[int, int]] = Counter()
        self.object_counts: Counter[int] = Counter()
        self.sizes: Counter[float] = Counter()
        """A box's long side over its image's short side."""
        self.class_sizes: dict[str, Counter[float]] = defaultdict(Counter)
        """The same by class, over the image's long side."""
        self.positions: Counter[tuple[int, int]] = Counter()
        self.visibility: Counter[float] = Counter()
        self.tiny = self.shrunk = self.left_out = 0
        self._firsts: dict[str, Annotation] = {}
        self._drawn: list[Annotation] = []
        rng = random.Random(0)
        for number, annotation in enumerate(dataset.annotations()):
            self._add(annotation)
            if number < GALLERY:
                self._drawn.append(annotation)
            elif (slot := rng.randrange(number + 1)) < GALLERY:
                self._drawn[slot] = annotation

    @property
    def objects(self) -> int:
        return self.classes.total()

    @property
    def gallery(self) -> list[Annotation]:
        """An image of each class, as far as there is room, and a fair sample of the rest."""
        return list(dict.fromkeys([*self._firsts.values(), *self._drawn]))[:GALLERY]

    def _add(self, annotation: Annotation) -> None:
        width, height = annotation.width, annotation.height
        self.shapes[width, height] += 1
        self.object_counts[len(annotation.objects)] += 1
        self.shrunk += annotation.shrunk
        self.left_out += annotation.left_out
        for each in annotation.objects:
            label, box = each.label, each.box
            side, (x, y) = max(box.width, box.height), box.centre
            self.classes[label] += 1
            self.sizes[round(side / min(width, height), 3)] += 1
            self.class_sizes[label][round(side / max(width, height), 3)] += 1
            self.positions[int(POSITION_CELLS * x / width), int(POSITION_CELLS * y / height)] += 1
            if side * TRAINING_SIDE / max(width, height) < TINY:
                self.tiny += 1
            if each.mask:
                self.visibility[round(each.visible, 2)] += 1
            if len(self._firsts) < GALLERY:
                self._firsts.setdefault(label, annotation)


def quantile(tally: Counter[K], share: float) -> K:
    remaining = share * tally.total()
    for value in sorted(tally):
        if (remaining := remaining - tally[value]) <= 0:
            return value
    return max(tally)

"""Sharing images among train, valid and test. Each choice looks only at earlier images, so growth moves none."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from synthdet.core.annotations import Annotation
from synthdet.core.errors import UsageError, a_few, notice
from synthdet.dataset.dataset import Dataset

SPLITS = ("train", "valid", "test")
Shares = tuple[float, ...]
DEFAULT_SHARES = (0.85, 0.1, 0.05)


def parse_shares(split: str | Sequence[float]) -> Shares:
    try:
        parts = [float(part) for part in (split.replace("%", "").split("/") if isinstance(split, str) else split)]
    except ValueError:
        parts = []
    total = sum(parts)
    if len(parts) not in (2, 3) or min(parts) < 0 or not parts[0] or not any(math.isclose(total, n) for n in (1, 100)):
        raise UsageError(f"--split takes train/valid/test shares that add up to 100, such as 85/10/5, not `{split}`.")
    return tuple(round(part / total, 9) for part in [*parts, 0][:3])


class _Tally:
    def __init__(self, shares: Shares) -> None:
        self._shares = {split: share for split, share in zip(SPLITS, shares, strict=True) if share}
        self.images: Counter[str] = Counter()
        self.holding: dict[str, Counter[str]] = defaultdict(Counter)

    def choose(self, labels: set[str], size: int) -> str:
        """The split that is furthest behind its share, overall and in these classes."""
        if not self.images["train"] or not all(self.holding[label]["train"] for label in labels):
            return "train"
        if "valid" in self._shares and not self.images["valid"]:
            return "valid"

        def behind(split: str, counts: Counter[str]) -> float:
            return self._shares[split] * (counts.total() + size) - counts[split]

        def need(split: str) -> float:
            by_class = math.fsum(behind(split, self.holding[label]) for label in labels)
            return behind(split, self.images) + 2 * by_class / max(len(labels), 1)

        return max((split for split in self._shares if behind(split, self.images) > -0.5), key=need)

    def add(self, split: str, labels: set[str], size: int) -> None:
        self.images[split] += size
        for label in labels:
            self.holding[label][split] += size


def split_dataset(dataset: Dataset, shares: Shares | None) -> Iterator[tuple[Annotation, str]]:
    """Each image with its split. Without `shares`, splits that the dataset came with are kept."""
    tally = _Tally(shares or DEFAULT_SHARES)
    if dataset.is_generated:
        for annotation in dataset.annotations():  # the seed has shuffled them already
            labels = _labels([annotation])
            tally.add(split := tally.choose(labels, 1), labels, 1)
            yield annotation, split
    else:
        for group, split in _split_foreign(dataset, shares):
            tally.add(split, _labels(group), len(group))
            yield from ((annotation, split) for annotation in group)

    if absent := [name for name in dataset.classes if not tally.holding[name]["train"]]:
        notice(f"No training image holds {a_few(absent)}. Add images, or those classes cannot be learnt.")
    if not tally.images["valid"]:
        notice("valid is empty: no image could be spared, or its share is 0. Training needs some; add images.")


def held_out_images(dataset: Dataset) -> frozenset[str]:
    """The images that are in valid or test. Empty if the dataset was never split. This writes nothing."""
    return frozenset(image for image, split in dataset.given_splits.items() if split != "train")


def _split_foreign(dataset: Dataset, shares: Shares | None) -> Iterator[tuple[list[Annotation], str]]:
    given = {} if shares else dict(dataset.given_splits)
    if given and "valid" not in given.values():
        given = {image: split for image, split in given.items() if split == "test"}
        shares = (0.9, 0.1, 0) if given else None
        notice("The dataset has no validation split, so one is taken from its training images.")
    groups = defaultdict(list)
    for annotation in sorted(dataset.annotations(), key=lambda annotation: annotation.image):
        if annotation.image in given:
            yield [annotation], given[annotation.image]
        else:  # Roboflow names the augmented copies of one original alike, up to ".rf."
            groups[annotation.image.partition(".rf.")[0]].append(annotation)

    # Class by class, the rarest first; and before all, the groups that bring most classes into train.
    rarity = Counter(label for group in groups.values() for label in _labels(group))
    order = random.Random(0).sample(list(groups.values()), len(groups))
    order.sort(key=lambda group: min(((rarity[label], label) for label in _labels(group)), default=(math.inf, "")))
    if len(order) < 10:
        order.sort(key=lambda group: -len(_labels(group)))
    tally = _Tally(shares or DEFAULT_SHARES)
    for group in order:
        tally.add(split := tally.choose(_labels(group), len(group)), _labels(group), len(group))
        yield group, split


def _labels(annotations: list[Annotation]) -> set[str]:
    return {each.label for annotation in annotations for each in annotation.objects}

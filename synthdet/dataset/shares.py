"""The shares of train, valid and test, and keeping to them in every class."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence, Set

from synthdet.core.errors import UsageError

SPLITS = ("train", "valid", "test")
Shares = tuple[float, ...]
DEFAULT_SHARES = (0.85, 0.1, 0.05)
CLASS_WEIGHT = 2  # keeping a class's shares counts double, as its scores rest on far fewer images
MOST_AHEAD = 0.5  # images; a split that is further ahead of its share gets none, whatever a class needs


def parse_shares(split: str | Sequence[float]) -> Shares:
    try:
        parts = [float(part) for part in (split.replace("%", "").split("/") if isinstance(split, str) else split)]
    except (ValueError, TypeError):
        parts = []
    total = sum(parts)
    adds_up = math.isclose(total, 1) or math.isclose(total, 100)
    if len(parts) not in (2, 3) or min(parts) < 0 or not parts[0] or not adds_up:
        raise UsageError(f"--split takes train/valid/test shares that add up to 100, such as 85/10/5, not `{split}`.")
    return tuple(round(part / total, 9) for part in [*parts, 0][:3])


def shares_text(shares: Shares) -> str:
    return "/".join(f"{100 * share:g}" for share in shares)


class Tally:
    """How many images each split has, overall and of each class.

    The split of a generated dataset is not stored but worked out again, so what `choose` returns must never change.
    """

    def __init__(self, shares: Shares) -> None:
        self.shares = {split: share for split, share in zip(SPLITS, shares, strict=True) if share}
        self.images: Counter[str] = Counter()
        self.holding: dict[str, Counter[str]] = defaultdict(Counter)

    def train_needs(self, labels: Set[str]) -> bool:
        return not self.images["train"] or not all(self.holding[label]["train"] for label in labels)

    def choose(self, labels: Set[str], size: int) -> str:
        """For `size` images with these classes: the split that is furthest behind its share."""
        if self.train_needs(labels):
            return "train"
        if "valid" in self.shares and not self.images["valid"]:
            return "valid"

        def behind(split: str, counts: Counter[str]) -> float:
            return self.shares[split] * (sum(counts.values()) + size) - counts[split]

        def need(split: str) -> float:
            by_class = math.fsum(behind(split, self.holding[label]) for label in labels)
            return behind(split, self.images) + CLASS_WEIGHT * by_class / max(len(labels), 1)

        open_splits = [split for split in self.shares if behind(split, self.images) > -MOST_AHEAD]
        return open_splits[0] if len(open_splits) == 1 else max(open_splits, key=need)

    def add(self, split: str, labels: Set[str], size: int) -> None:
        self.images[split] += size
        for label in labels:
            self.holding[label][split] += size

"""Choosing a split for images that have none yet."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from synthdet.core.annotations import BACKGROUND_GROUP, IMAGES_PER_BACKGROUND, Annotation
from synthdet.core.errors import notice
from synthdet.dataset.frames import group_images
from synthdet.dataset.shares import SPLITS, Shares, Tally

LARGE_GROUP = 0.1  # of the dataset; such a group could overfill valid or test by itself
FEW_GROUPS = 10  # with fewer, the order decides whether any can be spared for valid

Group = list[Annotation]


def labels_in(annotations: Iterable[Annotation]) -> set[str]:
    return {each.label for annotation in annotations for each in annotation.objects}


def place_generated(annotations: Iterable[Annotation], shares: Shares) -> Iterator[tuple[Annotation, str]]:
    """Each choice looks only at earlier images, so growth moves none, and nothing needs to be stored."""
    tally, recurring_tally = Tally(shares), Tally(shares)
    backgrounds: dict[str, str] = {}
    recurring: dict[str, str] = {}
    for index, annotation in enumerate(annotations):  # the seed has shuffled them already
        if index % IMAGES_PER_BACKGROUND == 0:
            backgrounds.clear()
        labels, group = labels_in([annotation]), annotation.group
        if group and not group.startswith(BACKGROUND_GROUP):
            if group not in recurring:  # such groups end up about equal in size, so each counts as one
                recurring[group] = recurring_tally.choose(set(), 1)
                recurring_tally.add(recurring[group], set(), 1)
            split = recurring[group]
        elif group:
            split = backgrounds[group] = backgrounds.get(group) or tally.choose(labels, 1)
        else:
            split = tally.choose(labels, 1)
        tally.add(split, labels, 1)
        yield annotation, split


def place_others(
    folder: Path, annotations: Sequence[Annotation], settled: Mapping[str, str], shares: Shares
) -> dict[str, str]:
    """The split of each image that is not `settled`. One that is like a settled image follows that."""
    by_image = {each.image: each for each in annotations}
    grouping = group_images(folder, by_image)
    for text in grouping.notices:
        notice(text)
    splits, tally, free = dict(settled), Tally(shares), []
    for images in grouping.groups:
        group = [by_image[image] for image in images]
        taken = {splits[image] for image in images if image in splits}
        if taken:
            split = max(taken, key=SPLITS.index)  # what is like a held-out image never goes to train
            for each in group:
                tally.add(splits.setdefault(each.image, split), labels_in([each]), 1)
        else:
            free.append(group)
    for group, split in _shared_out(free, tally, len(by_image)):
        splits |= dict.fromkeys((each.image for each in group), split)
    return {image: split for image, split in splits.items() if image not in settled}


def _shared_out(groups: list[Group], tally: Tally, total: int) -> list[tuple[Group, str]]:
    def is_large(group: Group) -> bool:
        return len(group) > max(LARGE_GROUP * total, 1)

    ordered = _rarest_first(groups)
    ordered.sort(key=lambda group: -len(group) if is_large(group) else 0)
    chosen = []
    for group, labels in zip(ordered, map(labels_in, ordered), strict=True):
        if is_large(group) and not tally.train_needs(labels):
            split = max(tally.shares, key=lambda split: tally.shares[split] * total - tally.images[split])
        else:
            split = tally.choose(labels, len(group))
        tally.add(split, labels, len(group))
        chosen.append((group, split))
    if "valid" in tally.shares and not tally.images["valid"]:  # large groups have all gone to train
        for place, (group, split) in reversed(list(enumerate(chosen))):
            held = [tally.images, *(tally.holding[label] for label in labels_in(group))]
            if split != "train" or all(counts["train"] > len(group) for counts in held):
                chosen[place] = group, "valid"
                break
    return chosen


def _rarest_first(groups: list[Group]) -> list[Group]:
    """Class by class. Among few groups, those that bring most classes into train go before all."""
    groups = sorted(groups, key=lambda group: min(each.image for each in group))
    labelled = [(group, labels_in(group)) for group in random.Random(0).sample(groups, len(groups))]
    rarity = Counter(label for _, labels in labelled for label in labels)
    labelled.sort(key=lambda pair: min(((rarity[label], label) for label in pair[1]), default=(math.inf, "")))
    if len(labelled) < FEW_GROUPS:
        labelled.sort(key=lambda pair: -len(pair[1]))
    return [group for group, _ in labelled]

"""The names that people and tools give to train, valid and test."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

TRAIN_AND_VALID = "trainval"
HELD_OUT = ("valid", "test")
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "eval", "evaluation", "dev"), "valid"),
    **dict.fromkeys(("test", "testing", "holdout", "heldout", "testdev"), "test"),
    "trainval": TRAIN_AND_VALID,
}
# As in obj_train_data or instances_val2017. Any other word may make it a class, such as test_tube.
_FILLERS = {
    *("obj", "data", "dataset", "set", "split", "autosplit", "list", "coco", "createml", "instances"),
    *("image", "images", "img", "imgs", "label", "labels", "annotation", "annotations"),
}
_TWO_WORDS = re.compile(r"\b(hold|held|test) (out|dev)\b")
_RUN_TOGETHER = re.compile(rf"\b({'|'.join(_SPLITS)})({'|'.join(sorted(_FILLERS))})\b")  # as in testset


@lru_cache(4096)
def split_in(name: str) -> tuple[str, frozenset[str]] | None:
    """The split that a file or folder name mentions, and the name's other words of any meaning."""
    spaced = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]+", name)).lower()
    words = _RUN_TOGETHER.sub(r"\1", _TWO_WORDS.sub(r"\1\2", spaced)).split()
    splits = {_SPLITS[word] for word in words if word in _SPLITS}
    if len(splits) != 1:
        return None
    return splits.pop(), frozenset(words).difference(_SPLITS, _FILLERS)


def split_named(name: str) -> str | None:
    """The split, if the name says nothing else."""
    found = split_in(name)
    return found[0] if found and not found[1] else None


def splits_among(names: Collection[str], may_be_classes: bool = True) -> dict[str, str]:
    """Those of these sibling folders that are splits, each with its split.

    `toy_train` may be a class; but with `toy_val` beside it, it is a split. So is `test_real` beside a plain `train`.
    Where folders may be classes, even `test` is one, unless another split lies beside it. `train` alone is a split.
    """
    found = {name: parts for name, parts in zip(names, map(split_in, names), strict=True) if parts}
    splits_with = defaultdict(set)
    for split, other_words in found.values():
        splits_with[other_words].add(split)
    has_train = "train" in splits_with[frozenset()]
    splits = {
        name: split
        for name, (split, words) in found.items()
        if not words or len(splits_with[words]) > 1 or (has_train and split in HELD_OUT)
    }
    is_only_train = len(names) == 1 and has_train
    if may_be_classes and len(set(splits.values())) == 1 and not is_only_train:
        return {}
    return splits


def split_of_path(path: str) -> str | None:
    """The split that one of its folders is named for."""
    return next(filter(None, map(split_named, path.split("/")[:-1])), None)

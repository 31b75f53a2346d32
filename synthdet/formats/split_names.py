"""The names that people and tools give to train, valid and test."""

import re
from functools import lru_cache

TRAIN_AND_VALID = "trainval"
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
    "trainval": TRAIN_AND_VALID,
}
# As in obj_train_data, instances_val2017 or test-dev. Any other word may make it a class, such as test_tube.
_FILLERS = {
    *("obj", "data", "dataset", "set", "split", "autosplit", "list", "dev", "coco", "createml", "instances"),
    *("image", "images", "img", "imgs", "label", "labels", "annotation", "annotations"),
}


@lru_cache(4096)
def split_in(name: str) -> tuple[str, frozenset[str]] | None:
    """The split that a file or folder name mentions, and the name's other words of any meaning."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]+", name)]
    splits = [_SPLITS[word] for word in words if word in _SPLITS]
    if len(splits) != 1:
        return None
    return splits[0], frozenset(words).difference(_SPLITS, _FILLERS)


def split_named(name: str) -> str | None:
    """The split, if the name says nothing else."""
    found = split_in(name)
    return found[0] if found and not found[1] else None


def split_of_path(path: str) -> str | None:
    """The split that one of its folders is named for."""
    return next(filter(None, map(split_named, path.split("/")[:-1])), None)

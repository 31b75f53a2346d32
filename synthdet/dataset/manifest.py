"""What a dataset folder holds, and whether another run may carry on in it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self, TypedDict

from synthdet.core.annotations import Annotation
from synthdet.core.errors import a_few
from synthdet.recipe import Recipe
from synthdet.recipe.layers import PATH_KEYS

FORMAT = 3
_STORED_KEYS = {"annotations_digest": "listing"}


class Totals(TypedDict):
    labels: dict[str, int]
    shrunk: int
    left_out: int


def totals_of(annotations: Iterable[Annotation]) -> Totals:
    totals = Totals(labels={}, shrunk=0, left_out=0)
    for annotation in annotations:
        for each in annotation.objects:
            totals["labels"][each.label] = totals["labels"].get(each.label, 0) + 1
        totals["shrunk"] += annotation.shrunk
        totals["left_out"] += annotation.left_out
    return totals


def add_to(totals: Totals, more: Totals) -> None:
    for label, count in more["labels"].items():
        totals["labels"][label] = totals["labels"].get(label, 0) + count
    totals["shrunk"] += more["shrunk"]
    totals["left_out"] += more["left_out"]


@dataclass(frozen=True)
class Manifest:
    format: int
    count: int
    classes: list[str]
    recipe: dict[str, Any]
    """Without its paths, length and classes: sources count by content, and a dataset may grow."""
    sources: dict[str, str]
    versions: dict[str, str]
    annotations_digest: str | None = None
    """The digest of annotations.json; None until the run has finished."""
    totals: Totals | None = None
    """Of a finished run, so that it need not be read again. Format 1 has none."""

    def as_stored(self) -> dict[str, Any]:
        return {_STORED_KEYS.get(name, name): value for name, value in asdict(self).items()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        names = {key: name for name, key in _STORED_KEYS.items()}
        return cls(**{names.get(key, key): value for key, value in stored.items()})

    @property
    def fingerprint(self) -> str:
        """Exports and training runs store this to tell whether they are up to date, so its text must never change."""
        stored = self.as_stored()
        keys = "format", "count", "classes", "recipe", "sources", "versions", "listing"
        fields = ", ".join(f"{key}={stored[key]!r}" for key in keys)
        return hashlib.sha256(f"Manifest({fields})".encode()).hexdigest()[:20]

    def conflicts(self, wanted: Self, is_whole: bool) -> list[str]:
        """Why `wanted` is not this dataset, or more of it."""
        found = list(_changes(settings_of(Recipe.model_validate(self.recipe)), wanted.recipe))
        old, new = self.sources, wanted.sources
        for how, names in {
            "added": new.keys() - old.keys(),
            "removed": old.keys() - new.keys(),
            "changed": {name for name in old.keys() & new.keys() if old[name] != new[name]},
        }.items():
            if names:
                found.append(f"{how}: {a_few(sorted(names))}")
        if any(name.endswith("(font)") for name in old.keys() ^ new.keys()):
            found.append("to carry on with the fonts that it began with, give --config its recipe.yaml")
        if old.keys() == new.keys() and list(old) != list(new):
            found.append("the source files come in another order: a folder was renamed")
        if self.classes != wanted.classes and set(self.classes) == set(wanted.classes):
            found.append(f"classes: the order was {a_few(self.classes)}, now {a_few(wanted.classes)}")
        if wanted.count < self.count:
            found.append(f"count: it has {self.count} images, and this run asks for only {wanted.count}")
        if wanted.count > self.count or not is_whole:
            found += _changes(self.versions, wanted.versions)
        return found


def settings_of(recipe: Recipe) -> dict[str, Any]:
    return recipe.model_dump(mode="json", exclude={*PATH_KEYS, "count", "per_class", "classes"})


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if isinstance(was, dict) and isinstance(now, dict):
            yield from _changes(was, now, f"{prefix}{key}.")
        elif was != now:
            yield f"{prefix}{key}: was {_as_typed(was)}, now {_as_typed(now)}"


def _as_typed(value: object) -> str:
    if isinstance(value, list) and len(value) == 2 and str(value[0]).lstrip("-")[:1].isdigit():
        return "{}:{}".format(*value)
    if value is None:
        return "not set"
    return str(value).lower() if isinstance(value, bool) else str(value)

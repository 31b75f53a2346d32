"""Laying changes over a recipe, and keeping track of which keys the user chose."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError
from synthdet.recipe.ignored import ignored_keys
from synthdet.recipe.model import Choices, Recipe, Section

PATH_KEYS = ("sprites", "backgrounds", "distractors", "like", "fonts", "words", "templates")
RIVALS = ("count", "per_class"), ("pattern", "words")  # giving one takes back the other


def laid_over(base: Recipe, changes: dict[str, Any], folder: Path) -> Recipe:
    """`base` with the changes, and a note of which keys the user has chosen."""
    if not changes:
        return base
    recipe = _changed(base, changes, folder)
    before, after, defaults = flattened(base), flattened(recipe), flattened(Recipe())
    # An earlier choice that this layer overrules is not ignored in silence: the later word counts.
    overruled = ignored_keys(recipe, True).keys() - ignored_keys(base, True).keys()
    chosen = (base.choices.changed - overruled) | {key for key in after if after[key] != before[key]}
    chosen = frozenset(key for key in chosen if after[key] != defaults[key])
    given = frozenset(key for key, value in changes.items() if value is not None)
    return recipe.with_choices(Choices(chosen, given if "like" in given else base.choices.over_like | given))


def flattened(section: Section, prefix: str = "") -> dict[str, Any]:
    """Every value by its dotted key."""
    values: dict[str, Any] = {}
    for name, value in section:
        values |= flattened(value, f"{prefix}{name}.") if isinstance(value, Section) else {prefix + name: value}
    return values


def _changed(recipe: Recipe, changes: dict[str, Any], folder: Path) -> Recipe:
    for key in PATH_KEYS:
        given = changes.get(key)
        if key == "fonts" and isinstance(given, str | Path):
            given = [given]
        if isinstance(given, str | Path):
            changes[key] = path_in(folder, str(given)).resolve()
        elif key == "fonts" and isinstance(given, list | tuple):
            changes[key] = [path_in(folder, str(each)).resolve() for each in given] or None
    for rivals in RIVALS:
        if any(map(changes.get, rivals)):
            changes = dict.fromkeys(rivals) | changes
    keys = recipe.model_dump()
    for general, by_class in (("object_size", "class_sizes"), ("rotation", "class_rotations")):
        if general in changes:  # a flag means what it says, for every class
            keys[by_class] = {}
    return Recipe.model_validate(merged(keys, changes))


def path_in(folder: Path, name: str) -> Path:
    if "\0" in name:
        raise SynthdetError(f"{name!r} is no path. In YAML, put a path with backslashes in single quotes.")
    name = name.replace("\\", "/")
    return Path.home() / name[2:] if name.startswith("~/") else folder / name


def merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, Mapping)):
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}

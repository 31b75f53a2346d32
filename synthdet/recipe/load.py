"""Building a recipe in layers: a preset, the files that extend it, then the caller's settings."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypedDict, Unpack

import yaml
from pydantic import ValidationError

from synthdet.core.bundled import PRESETS
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import StrPath
from synthdet.core.yaml_text import MAX_BYTES, MAX_DEPTH, parse_yaml
from synthdet.recipe.model import Recipe

RecipeSource = Recipe | Mapping[str, Any] | StrPath | None
PATH_KEYS = ("sprites", "backgrounds", "distractors", "fonts", "words", "templates")


class RecipeOptions(TypedDict, total=False):
    """The recipe keys that have a flag. `settings` reaches any key, as in `{"pose.mirror": True}`."""

    recipe: RecipeSource
    """Another name for `config`."""
    per_class: int | None
    count: int | None
    seed: int | None
    size: str | tuple[int, int] | None
    objects: str | int | tuple[int, int] | None
    object_size: str | float | tuple[float, float] | None
    rotation: str | float | tuple[float, float] | None
    backgrounds: StrPath | None
    distractors: StrPath | None
    cutout: bool | None
    chars: str | None
    fonts: StrPath | Sequence[StrPath] | None
    pattern: str | None
    words: StrPath | None
    templates: StrPath | None
    settings: Mapping[str, Any] | None


def load_recipe(
    config: RecipeSource = None, sprites: StrPath | None = None, **options: Unpack[RecipeOptions]
) -> Recipe:
    """The recipe `config` (a preset's name, a file, or its keys as a mapping) with the options laid over it."""
    if unknown := options.keys() - RecipeOptions.__annotations__.keys():
        raise UsageError(f"`{min(unknown)}` is not a recipe option. Give any other recipe key in `settings`.")
    if (named := options.pop("recipe", None)) is not None:
        if config is not None:
            raise UsageError("`recipe` is another name for `config`. Give one of them.")
        config = named

    if isinstance(config, Recipe):
        recipe = config
    elif isinstance(config, Mapping) or config is None:
        recipe = _from_keys(dict(config or {}), Path(), "the recipe", ())
    else:
        recipe = _from_file(str(config), Path(), ())

    changes: dict[str, Any] = {}
    for key, value in (options.pop("settings", None) or {}).items():
        # A class name may hold dots.
        for part in reversed(key.split(".", 1 if key.startswith("class_weights.") else MAX_DEPTH)):
            value = {part: value}
        changes = _merged(changes, value)
    changes |= {key: value for key, value in {"sprites": sprites, **options}.items() if value is not None}
    try:
        return _changed(recipe, changes, Path())
    except ValidationError as error:
        raise UsageError(_explained(error)) from None


def parse_setting(setting: str) -> tuple[str, Any]:
    """KEY=VALUE from the command line."""
    key, equals, value = setting.partition("=")
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, such as pose.mirror=true, not `{setting}`.")
    is_yaml = value.startswith(("[", "{")) and key.strip() not in ("pattern", "chars")
    try:
        return key.strip(), parse_yaml(value, f"--set {key}") if is_yaml else value or None
    except SynthdetError as error:
        raise UsageError(str(error)) from None


def recipe_text(recipe: Recipe) -> str:
    """YAML that `load_recipe` reads back to the same recipe."""
    keys = recipe.model_dump(mode="json", exclude_none=True)
    return yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _from_file(name: str, folder: Path, extended_by: tuple[Path, ...]) -> Recipe:
    file = PRESETS.get(name, _place(folder, name))
    if not file.is_file():
        where = f"{extended_by[-1]}: extends: " if extended_by else ""
        guess = "".join(f" Did you mean `{preset}`?" for preset in get_close_matches(name.lower(), PRESETS, n=1))
        raise SynthdetError(f"{where}`{name}` is neither a file nor a preset ({', '.join(PRESETS)}).{guess}")
    if len(extended_by) >= MAX_DEPTH:
        raise SynthdetError(f"{file}: `extends` goes round in a circle, or through more than {MAX_DEPTH} files.")
    with file.open("rb") as stream:
        keys = parse_yaml(stream.read(MAX_BYTES + 1), file) or {}
    if not isinstance(keys, dict):
        raise SynthdetError(f"{file} is not a recipe. Write one `key: value` a line, with a space after the colon.")
    return _from_keys(keys, file.parent, str(file), (*extended_by, file))


def _from_keys(keys: dict[str, Any], folder: Path, origin: str, chain: tuple[Path, ...]) -> Recipe:
    parent = keys.pop("extends", None)
    base = _from_file(str(parent), folder, chain) if parent else Recipe()
    try:
        return _changed(base, keys, folder)
    except ValidationError as error:
        raise SynthdetError(f"{origin}: {_explained(error)}") from None


def _changed(recipe: Recipe, changes: dict[str, Any], folder: Path) -> Recipe:
    for key in PATH_KEYS:
        given = changes.get(key)
        if key == "fonts" and isinstance(given, str | Path):
            given = [given]
        if isinstance(given, str | Path):
            changes[key] = _place(folder, str(given)).resolve()
        elif key == "fonts" and isinstance(given, list | tuple):
            changes[key] = [_place(folder, str(each)).resolve() for each in given] or None
    for rivals in (("count", "per_class"), ("pattern", "words")):  # giving one takes back the other
        if any(map(changes.get, rivals)):
            changes = dict.fromkeys(rivals) | changes
    return Recipe.model_validate(_merged(recipe.model_dump(), changes))


def _place(folder: Path, name: str) -> Path:
    if "\0" in name:
        raise SynthdetError(f"{name!r} is no path. In YAML, put a path with backslashes in single quotes.")
    name = name.replace("\\", "/")
    return Path.home() / name[2:] if name.startswith("~/") else folder / name


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, Mapping)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _explained(error: ValidationError) -> str:
    lines = {}
    for problem in error.errors():
        key = ".".join(part for part in problem["loc"] if isinstance(part, str))
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        cause = cause.split(", unable to parse")[0].replace("a valid tuple", "a list, such as [a, b]")
        cause = cause.replace("a valid string", "text; in YAML, put it in single quotes")
        given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r})"
        lines[key] = f"{key}: {cause}{given}" if key else cause
    return "\n".join(lines.values())

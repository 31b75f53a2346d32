"""Building a recipe in layers: a preset, the files that extend it, then the caller's settings."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypedDict, Unpack

import yaml
from pydantic import ValidationError

from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, notice
from synthdet.core.system.files import DATASET_MARK, PRESETS, StrPath
from synthdet.core.yaml_text import MAX_BYTES, MAX_DEPTH, parse_yaml
from synthdet.recipe.ignored import ignored_keys
from synthdet.recipe.layers import flattened, laid_over, merged, path_in
from synthdet.recipe.model import Choices, Recipe, Section, is_off

RecipeSource = Recipe | Mapping[str, Any] | StrPath | None
DEFAULT_PRESET = "plain"
_ALWAYS_SAVED = {"cutout", "seed", "format", "quality", "classes", "class_weights", "boxes", "appearance", "camera"}


class RecipeOptions(TypedDict, total=False):
    """The recipe keys that have a flag. `settings` reaches any key, as in `{"pose.mirror": True}`."""

    recipe: RecipeSource
    """Another name for `config`."""
    per_class: int | None
    count: int | None
    seed: int | None
    size: str | int | tuple[int, int] | None
    objects: str | int | tuple[int, int] | None
    object_size: str | float | tuple[float, float] | None
    rotation: str | float | tuple[float, float] | None
    backgrounds: StrPath | None
    distractors: StrPath | None
    like: StrPath | None
    cutout: bool | None
    chars: str | None
    fonts: StrPath | Iterable[StrPath] | None
    pattern: str | None
    words: StrPath | None
    templates: StrPath | None
    settings: Mapping[str, Any] | None


@checked
def load_recipe(
    config: RecipeSource = None, sprites: StrPath | None = None, **options: Unpack[RecipeOptions]
) -> Recipe:
    """The recipe `config` (a preset's name, a file, or its keys as a mapping) with the options laid over it."""
    named = options.pop("recipe", None)
    if named is not None:
        if config is not None:
            raise UsageError("`recipe` is another name for `config`. Give one of them.")
        config = named

    if isinstance(config, Recipe):
        recipe = config
    elif isinstance(config, Mapping) or config is None:
        recipe = _from_keys(config or {}, Path(), "the recipe", ())
    else:
        recipe = _from_file(str(config), Path(), ())

    changes: dict[str, Any] = {}
    for key, value in (options.pop("settings", None) or {}).items():
        group = getattr(recipe, key, None)
        if isinstance(group, Section) and is_off(value):  # spelt out, so that a later setting can go on top
            value = type(group)().model_dump()
        changes = merged(changes, nested(key, value))
    changes |= {key: value for key, value in {"sprites": sprites, **options}.items() if value is not None}
    try:
        return laid_over(recipe, changes, Path())
    except ValidationError as error:
        raise UsageError.of_keys(_explained(error)) from None


def nested(key: str, value: Any) -> Any:
    """A dotted key's value as a recipe file holds it."""
    # A class name may hold dots.
    for part in reversed(key.split(".", 1 if key.startswith("class_") else MAX_DEPTH)):
        value = {part: value}
    return value


def parse_setting(setting: str) -> tuple[str, Any]:
    """KEY=VALUE from the command line."""
    key, equals, value = setting.partition("=")
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, such as pose.mirror=true, not `{setting}`.")
    key = key.strip()
    is_yaml = value.startswith(("[", "{")) and key not in ("pattern", "chars")
    try:
        return key, parse_yaml(value, key) if is_yaml else value or None
    except SynthdetError:
        fix = "Write one as [a, b] or {cat: 1, dog: 2}, with each name once, and a Windows path in single quotes"
        raise UsageError(f"{key}: `{value}` is not a list or a mapping. {fix}.", key) from None


def recipe_text(recipe: Recipe) -> str:
    """YAML that `load_recipe` reads back to the same recipe."""
    keys = recipe.model_dump(mode="json", exclude_none=True)
    return yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None)


def preset_under(config: RecipeSource, folder: Path = Path()) -> str:
    """The preset that a valid recipe extends, through however many files."""
    if isinstance(config, Mapping):
        return preset_under(config.get("extends"), folder)
    if not config or isinstance(config, Recipe):
        return DEFAULT_PRESET
    if str(config) in PRESETS:
        return str(config)
    file = path_in(folder, str(config))
    return preset_under(parse_yaml(file.read_bytes(), file), file.parent)


def _from_file(name: str, folder: Path, extended_by: tuple[Path, ...]) -> Recipe:
    file = PRESETS.get(name, path_in(folder, name))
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
    recipe = _from_keys(keys, file.parent, str(file), (*extended_by, file))
    if name in PRESETS:
        return recipe.with_choices(Choices())
    # A saved recipe lists every key, in use or not, so its values are not taken for choices.
    if "extends" not in keys and keys.keys() >= _ALWAYS_SAVED:
        _notice_ignored_edits(recipe, file)
        if not (recipe.classes or recipe.is_text):
            recipe = recipe.model_copy(update={"classes": _classes_of_dataset(file)})
        return recipe.with_choices(Choices())
    return recipe.with_choices(replace(recipe.choices, changed=recipe.choices.changed - _copied_from_preset(keys)))


def _classes_of_dataset(saved: Path) -> tuple[str, ...]:
    """Synthdet 0.5 and earlier left them out of a dataset's recipe, and they fix the class numbers."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if saved.name == "recipe.yaml":
            return tuple(json.loads((saved.parent / DATASET_MARK / "manifest.json").read_bytes())["classes"])
    return ()


def _copied_from_preset(keys: dict[str, Any]) -> set[str]:
    """If the file began as a copy of a preset, the keys that still have its values. The user chose none."""
    given, copied = _leaves(keys), set[str]()
    for file in PRESETS.values():
        usual = _leaves(parse_yaml(file.read_bytes(), file))
        same = {key for key in usual if given.get(key) == usual[key]}
        if len(same) > len(usual) / 2:
            copied |= same
    return copied | {f"{key}.chance" for key in copied}  # an effect may be given as its chance alone


def _leaves(keys: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Each value of a recipe file, by its dotted key."""
    values: dict[str, Any] = {}
    for key, value in keys.items():
        values |= _leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return values


def _notice_ignored_edits(recipe: Recipe, file: Path) -> None:
    """Such a file opens whatever it holds, since an earlier release may have saved it so."""
    suspects = {key: rule for key, rule in ignored_keys(recipe, True).items() if key in recipe.choices.changed}
    values = flattened(recipe)
    for preset in PRESETS:
        if suspects:
            usual = flattened(_from_file(preset, Path(), ()))
            suspects = {key: rule for key, rule in suspects.items() if values[key] != usual[key]}
    for key, rule in suspects.items():
        notice(f"{file}: {key} is ignored, because {rule.cause}. {rule.fix}.")


def _from_keys(given: Mapping[str, Any], folder: Path, origin: str, chain: tuple[Path, ...]) -> Recipe:
    keys = dict(given)
    parent = keys.pop("extends", None)
    base = _from_file(str(parent), folder, chain) if parent else Recipe()
    try:
        return laid_over(base, keys, folder)
    except ValidationError as error:
        lines = {key: f"{origin}: {line}" for key, line in _explained(error).items()}
        raise SynthdetError.of_keys(lines) from None


def _explained(error: ValidationError) -> dict[str, str]:
    """A line for each dotted key."""
    lines = {}
    for problem in error.errors():
        path = [*problem["loc"], problem.get("ctx", {}).get("key")]
        key = ".".join(part for part in path if isinstance(part, str))
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        cause = cause.split(", unable to parse")[0].replace("a valid tuple", "a list, such as [a, b]")
        cause = cause.replace("a valid string", "text; in YAML, put it in single quotes")
        cause = cause.replace("a valid dictionary", "names with their values, as in {cat: 1, dog: 2}")
        given = "" if isinstance(problem["input"], dict) else f" (got {_as_typed(problem['input'])})"
        lines[key] = f"{key}: {cause}{given}" if key else cause
    return lines


def _as_typed(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(str, value))}]"
    return repr(value)

"""A recipe's values, its command and its file, as a person would write them."""

import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from synthdet.core.system.files import SIGNATURE
from synthdet.recipe import RecipeOptions
from synthdet.recipe.layers import merged
from synthdet.recipe.load import DEFAULT_PRESET, nested
from synthdet.recipe.values import InPixels, with_unit

SpellPath = Callable[[Path], str]


def arguments(preset: str, changes: dict[str, Any], spell_path: SpellPath) -> Iterator[str]:
    """The words that give `generate` this recipe: a flag for each key that has one, and `--set` for the others."""
    sprites = changes.get("sprites")
    if sprites:
        yield spell_path(sprites)
    if preset != DEFAULT_PRESET:
        yield from ("--config", preset)
    for key, value in changes.items():
        flag = f"--{key.replace('_', '-')}"
        if key == "sprites":
            continue
        if key not in RecipeOptions.__annotations__ or value is None or value is False:
            yield from ("--set", f"{key}={setting_text(key, value, spell_path)}")
        elif value is True:
            yield flag
        elif key == "fonts":
            yield from (word for font in value for word in (flag, spell_path(font)))
        else:
            yield from (flag, setting_text(key, value, spell_path))


def file_text(preset: str, changes: dict[str, Any], file: Path, project: Path) -> str:
    """A recipe file. Its paths inside `project` are relative, so that the two can move together."""

    def spell_path(path: Path) -> str:
        text = Path(os.path.relpath(path, file.parent) if path.is_relative_to(project) else path).as_posix()
        return f"./{text}" if text.startswith("~") else text

    keys = {"extends": preset}
    for key, value in changes.items():
        keys = merged(keys, nested(key, _plain(key, value, spell_path)))
    return f"# {SIGNATURE.decode()} studio\n" + yaml.safe_dump(keys, sort_keys=False, allow_unicode=True)


def setting_text(key: str, value: Any, spell_path: SpellPath) -> str:
    """A value as `--set` takes it."""
    value = _plain(key, value, spell_path)
    if value in (None, [], {}):
        return ""
    if isinstance(value, list | dict):
        return yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, width=math.inf).strip()
    return str(value).lower() if isinstance(value, bool) else str(value)


def _plain(key: str, value: Any, spell_path: SpellPath) -> Any:
    """A value as YAML's own types, in its shortest spelling."""
    match value:
        case Path():
            return spell_path(value)
        case InPixels():
            return with_unit(value)
        case float() if value.is_integer():
            return int(value)
        case dict():
            return {name: _plain(key, each, spell_path) for name, each in value.items()}
        case (width, height) if key == "size":
            return f"{width}x{height}"
        case (int() | float(), int() | float()):
            low, high = (_plain(key, end, spell_path) for end in value)
            is_angle = "rotation" in key  # for which one number means either way
            return high if low == (-high if is_angle else high) else f"{low}:{high}"
        case tuple():
            return [_plain(key, each, spell_path) for each in value]
    return value

"""The recipe as the page holds it: a preset, and settings in the spelling of `--set`."""

from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from synthdet.core.errors import UsageError
from synthdet.core.system.files import PRESETS
from synthdet.recipe import Recipe, load_recipe, parse_setting
from synthdet.recipe.ignored import ignored_keys
from synthdet.recipe.layers import flattened
from synthdet.sources.like import FITTED_KEYS, fitted
from synthdet.web.recipe_view.spelling import SpellPath, setting_text

DEFAULT_OUT = "output"


class Draft(BaseModel):
    preset: str
    settings: dict[str, str] = {}
    """By dotted key."""
    out: str = DEFAULT_OUT
    """The dataset's folder."""

    @classmethod
    def of(cls, recipe: Recipe, preset: str, spell_path: SpellPath) -> Self:
        """The recipe as one layer over the preset, however many files and flags it came from."""
        keys = differences(recipe, preset).keys() - {"sprites"}
        keys -= ignored_keys(recipe, True).keys() - recipe.choices.changed  # a dataset's recipe.yaml lists these too
        values = flattened(recipe)
        if recipe.like:  # in one layer with `like`, these would overrule it
            fitted_keys = keys & (FITTED_KEYS - recipe.choices.over_like)
            if "size" in fitted_keys:  # it still limits the fitted size
                values["size"] = fitted(recipe, ()).size
            keys -= fitted_keys - {"size"}
        settings = {key: setting_text(key, value, spell_path) for key, value in values.items() if key in keys}
        return cls(preset=preset, settings=settings)

    def recipe(self, sprites: Path | None) -> Recipe:
        """A recipe for characters takes no sprites."""
        base = preset_recipe(self.preset)
        unknown = self.settings.keys() - (flattened(base).keys() - {"sprites"})
        if unknown:
            raise UsageError(f"`{min(unknown)}` is not a key that the studio sets.")
        settings = dict(parse_setting(f"{key}={text}") for key, text in self.settings.items())
        recipe = load_recipe(base, settings=settings)
        return recipe if recipe.is_text else load_recipe(recipe, sprites)


@cache
def preset_recipe(name: str) -> Recipe:
    if name not in PRESETS:
        raise UsageError(f"`{name}` is not a preset ({', '.join(PRESETS)}).")
    return load_recipe(name)


def differences(recipe: Recipe, preset: str) -> dict[str, Any]:
    """The values to lay over the preset, by dotted key."""
    usual = flattened(preset_recipe(preset))
    # Beside `like`, the preset's own value still says something: do not fit this.
    pinned = FITTED_KEYS & recipe.choices.over_like if recipe.like else set()
    return {key: value for key, value in flattened(recipe).items() if value != usual[key] or key in pinned}

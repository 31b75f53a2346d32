"""The settings that, with the source files, decide every image."""

from synthdet.recipe.load import RecipeOptions, RecipeSource, load_recipe, parse_setting, recipe_text
from synthdet.recipe.model import Recipe

__all__ = ["Recipe", "RecipeOptions", "RecipeSource", "load_recipe", "parse_setting", "recipe_text"]

"""The folders that the studio was given. No name that comes from the page leads outside them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.system.files import PRESETS, StrPath, is_junk, is_signed, unused
from synthdet.extraction.store.sprite_folder import may_hold_sprites
from synthdet.recipe import Recipe, RecipeSource
from synthdet.recipe.layers import PATH_KEYS, path_in

DEFAULT_SPRITES = "sprites"
DEFAULT_RECIPE = "recipe.yaml"


class OutsideError(SynthdetError):
    """A path that the page may not use."""


@dataclass(frozen=True)
class Folders:
    """Every path here is resolved."""

    working: Path
    """Where the studio was started. Recipes and datasets are written in it."""
    sprites: Path
    real: Path | None
    sources: tuple[Path, ...]
    """Those that the first recipe names, such as its backgrounds."""

    @classmethod
    def of(cls, recipe: Recipe, real: StrPath | None) -> Self:
        sprites = recipe.sprites or Path(DEFAULT_SPRITES).resolve()
        if not may_hold_sprites(sprites):
            raise UsageError(f"{sprites} is a file or a dataset, not a sprites folder. Name another folder.")
        sources = tuple(path for _, path in _paths_in(recipe))
        return cls(Path().resolve(), sprites, Path(real).resolve() if real else None, sources)

    def check_sources(self, recipe: Recipe) -> None:
        readable = [self.working, self.sprites, *self.sources, *filter(None, [self.real])]
        for key, path in _paths_in(recipe):
            if not any(map(path.is_relative_to, readable)):
                fix = f"Copy it into {self.working}, or name it in the command that starts the studio"
                raise OutsideError(f"{key}: {path} is outside the studio's folders. {fix}.", key)

    def writable(self, name: str) -> Path:
        """Where to write a file or folder that the user has named."""
        path = path_in(self.working, name).resolve()
        if self.working not in path.parents or any(map(is_junk, path.relative_to(self.working).parts)):
            raise OutsideError(f"The studio cannot write to `{name}`. Give a plain name inside {self.working}.")
        return path

    def name_for_recipe(self, opened: RecipeSource) -> str:
        """That of the file that was opened; or one like it, if the studio may not replace that."""
        if not isinstance(opened, str | PathLike) or str(opened) in PRESETS:
            return DEFAULT_RECIPE
        with suppress(OutsideError):
            file = self.writable(str(opened))
            if is_signed(file):
                return self.spelled(file)
        return self.spelled(unused(self.working / f"{Path(opened).stem}.yaml"))

    def spelled(self, path: Path) -> str:
        """As one would type it in the working folder."""
        text = (path.relative_to(self.working) if path.is_relative_to(self.working) else path).as_posix()
        return f"./{text}" if text.startswith(("-", "~", "[", "{")) else text  # or it would be a flag, home or YAML


def _paths_in(recipe: Recipe) -> Iterator[tuple[str, Path]]:
    for key in PATH_KEYS:
        value = getattr(recipe, key) or ()
        yield from ((key, path) for path in (value if isinstance(value, tuple) else [value]))

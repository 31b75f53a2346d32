"""Text as a `Source`: all that the rest of synthdet sees of this package."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from synthdet.compose.drawable import Drawable, Placement
from synthdet.core.errors import blaming
from synthdet.recipe import Recipe, load_recipe
from synthdet.sources.folders import pictures_in
from synthdet.sources.loader import Loader, read_all, refuse_problems
from synthdet.text.line import TextLine
from synthdet.text.strings import Strings
from synthdet.text.template import template_of
from synthdet.text.typefaces import Typefaces
from synthdet.text.typesetter import Typesetter


class TextSource:
    """Each character is a class. So is the carrier of a line, but not that of a single character."""

    def __init__(self, recipe: Recipe, loader: Loader) -> None:
        self._style = recipe.text
        with blaming("words" if recipe.words else "pattern" if recipe.pattern else "chars"):
            self._strings = Strings(recipe)
        with blaming("fonts"):
            self._typefaces = Typefaces(recipe, self._strings)

        with blaming("templates"):
            template_files = pictures_in(recipe.templates, "templates") if recipe.templates else []
            problems: list[str] = []
            templates = read_all(lambda file: template_of(loader.sprite(file, recipe)), template_files, problems)
            refuse_problems(problems)
        self._templates = list(templates.values())

        carriers = [self._style.label] if self._strings.are_lines else []
        self.classes: Sequence[str] = sorted([*self._strings.characters, *carriers])
        self.sampled_classes: Sequence[str] = self._strings.characters
        files = [(file, f"sprite of {self._style.label}") for file in template_files]
        files += [(font, "font") for font in self._typefaces.fonts if font]
        if recipe.words:
            files.append((recipe.words, "words"))
        self.files: Sequence[tuple[Path, str]] = files
        self.libraries: Sequence[str] = "fonttools", "rstr"
        self.allows_stray_words = self._strings.are_lines and self._style.panels in (None, 1)

    def pick(
        self, rng: Random, classes: Sequence[str], cycle: int, aspect: float | None
    ) -> Iterator[tuple[Drawable, str]]:
        typesetter = Typesetter(self._style, self._strings, self._typefaces, self._templates, rng)
        for character in classes:
            yield typesetter.line_with(character, aspect), self._style.label

    def elongation(self, label: str) -> float:
        """Lines of text are long, but are not laid out as long objects are."""
        return 1

    def decoy_outline(self, rng: Random) -> None:
        return None

    def blur_unit(self, placements: Sequence[Placement]) -> float:
        lines = [(each.scale, each.drawable) for each in placements if isinstance(each.drawable, TextLine)]
        return min((scale * line.finest_detail for scale, line in lines), default=1)

    def caption_fonts(self, label: str) -> Sequence[Path]:
        return [font for font in self._typefaces.fonts_with.get(label, []) if font]

    def pinned(self, recipe: Recipe) -> Recipe:
        """With the installed fonts that were picked, so that installing another changes nothing."""
        fonts = [font for font in self._typefaces.fonts if font]
        return recipe if recipe.fonts or not fonts else load_recipe(recipe, fonts=fonts)

"""All that a recipe's lettering is made from: its strings, its fonts, and their glyphs."""

from pathlib import Path

from synthdet.recipe import Recipe
from synthdet.text.fonts import fonts_for, opened
from synthdet.text.glyphs import glyph_of
from synthdet.text.strings import Strings

SEPARATORS = "-\N{MIDDLE DOT}"


class Typecase:
    def __init__(self, recipe: Recipe) -> None:
        opened.cache_clear()  # a font file may have changed since an earlier call
        glyph_of.cache_clear()
        self.strings = strings = Strings(recipe)
        self.classes = [*strings.characters, *[recipe.text.label] * strings.are_lines]
        needed = [*strings.characters, *strings.separators]
        spare = [each for each in SEPARATORS if not strings.is_labelled(each)]
        self.fonts = fonts_for(needed, spare, recipe.fonts or ())
        self.fonts_with = {each: [font for font, held in self.fonts.items() if each in held] for each in needed + spare}
        self.separators = [" ", " ", *(each for each in spare if self.fonts_with[each])]
        """Unlabelled, to put between groups."""

        longest = max(recipe.object_size[1] * min(recipe.size), min(recipe.size) * bool(recipe.layout.close))
        self.size = int(min(max(longest * (1 if strings.are_lines else 1.5), 64), 384))
        """At which glyphs are drawn, before they are posed."""
        self.files: list[tuple[Path, str]] = [(font, "font") for font in self.fonts if font]
        self.files += [(recipe.words, "words")] if recipe.words else []

"""A recipe's fonts, indexed by the characters that they have."""

from synthdet.recipe import Recipe
from synthdet.text.fonts import fonts_for, opened
from synthdet.text.glyphs import glyph_of
from synthdet.text.strings import Strings

SEPARATORS = "-\N{MIDDLE DOT}"
GLYPH_SIZES = 64, 384  # pixels
SINGLE_CHARACTER_HEADROOM = 1.5  # a font's size over the height of its characters


class Typefaces:
    def __init__(self, recipe: Recipe, strings: Strings) -> None:
        opened.cache_clear()  # a font file may have changed since an earlier call
        glyph_of.cache_clear()
        needed = [*strings.characters, *strings.separators]
        spare = [each for each in SEPARATORS if not strings.is_labelled(each)]
        self.fonts = fonts_for(needed, spare, recipe.fonts or ())
        self.fonts_with = {each: [font for font, held in self.fonts.items() if each in held] for each in needed + spare}
        self.separators = [" ", " ", *(each for each in spare if self.fonts_with[each])]
        """Unlabelled, to put between groups."""
        self.size = _glyph_size(recipe, strings.are_lines)
        """At which glyphs are drawn, before they are posed."""


def _glyph_size(recipe: Recipe, are_lines: bool) -> int:
    share = max(recipe.object_size[1], 1) if recipe.layout.close else recipe.object_size[1]
    size = share * min(recipe.size)
    if not are_lines:
        size *= SINGLE_CHARACTER_HEADROOM
    return int(min(max(size, GLYPH_SIZES[0]), GLYPH_SIZES[1]))

"""A recipe's fonts, indexed by the characters that they have."""

from random import Random

from synthdet.recipe import Recipe
from synthdet.text.font_search import fonts_for
from synthdet.text.fonts import Font, opened, stem_and_slant
from synthdet.text.glyphs import Glyphs
from synthdet.text.strings import Strings

SEPARATORS = "-\N{MIDDLE DOT}"
GLYPH_SIZES = 64, 384  # pixels; smaller glyphs are coarse, and larger ones crowd the cache
SINGLE_CHARACTER_HEADROOM = 1.5  # a font's size over the height of its characters


class Typefaces:
    def __init__(self, recipe: Recipe, strings: Strings) -> None:
        opened.cache_clear()  # a font file may have changed since an earlier call
        needed = [*strings.characters, *strings.separators]
        marks = [each for each in SEPARATORS if not strings.is_labelled(each)]
        self.fonts = fonts_for(needed, marks, recipe)
        self.fonts_with = {each: [font for font, held in self.fonts.items() if each in held] for each in needed + marks}
        self.separators = [" ", " ", *(each for each in marks if self.fonts_with[each])]
        """Unlabelled, to put between groups. A space is as likely as the two marks together."""
        self._stems = {font: stem_and_slant(font)[0] for font in self.fonts}
        self._in_order = list(self.fonts)
        self._numbers_with = {
            each: {number for number, held in enumerate(self.fonts.values()) if each in held} for each in needed + marks
        }
        self.glyphs = Glyphs(_glyph_size(recipe, strings.are_lines))

    def sample_fonts(self, rng: Random, labelled: set[str], unlabelled: set[str]) -> dict[str, Font]:
        """A font for each character of a line.

        One font sets all the labelled ones if any can. What it lacks comes from the font nearest to it in weight.
        """
        main = self._in_order[rng.choice(self._with_most_of(labelled))]
        characters = labelled | unlabelled
        if characters <= self.fonts[main]:
            return dict.fromkeys(characters, main)
        shuffled = rng.sample(list(self.fonts), len(self.fonts))  # so that fonts of equal weight take turns
        nearest_first = [main, *sorted(shuffled, key=lambda font: abs(self._stems[font] - self._stems[main]))]
        return {each: next(font for font in nearest_first if each in self.fonts[font]) for each in characters}

    def _with_most_of(self, characters: set[str]) -> list[int]:
        holders = [self._numbers_with[each] for each in characters]
        if holders and (with_all := set.intersection(*holders)):
            return sorted(with_all)
        coverage = [len(held & characters) for held in self.fonts.values()]
        return [number for number, count in enumerate(coverage) if count == max(coverage)]


def _glyph_size(recipe: Recipe, are_lines: bool) -> int:
    """At which glyphs are drawn, before they are posed."""
    _, share = recipe.sizes_of()
    if recipe.layout.close:  # a close crop fills the image
        share = max(share, 1)
    size = share * min(recipe.size)
    if not are_lines:
        size *= SINGLE_CHARACTER_HEADROOM
    return int(min(max(size, GLYPH_SIZES[0]), GLYPH_SIZES[1]))

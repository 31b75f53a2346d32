"""Setting a string in one row or two, and fitting it to a carrier. Lengths are in heights of a row."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from synthdet.compose.randomness import new_seed
from synthdet.core.annotations import Box
from synthdet.recipe.model import TextConfig
from synthdet.text.colours import BLACK, WHITE, ground_colour, ink_colour
from synthdet.text.glyphs import WEIGHTS, Glyph
from synthdet.text.line import Letter, TextLine
from synthdet.text.panel import Panel
from synthdet.text.strings import Strings
from synthdet.text.template import Template
from synthdet.text.typefaces import Typefaces

# These ranges span the spacing of licence plates and printed labels. Each line samples its own.
LETTER_GAPS = 0.06, 0.22
SPACE_WIDTHS = 0.15, 0.6
EMBLEM_WIDTHS = 0.35, 0.8
ROW_GAPS = 0.1, 0.4
MONOSPACED_PROBABILITY = 0.6  # most plates give every character a cell of one width
LEAST_CELL = 0.6  # of the widest character, which is squeezed to fit
CELL_OVERFLOW = 1.15  # how much wider than its cell a character may stay
NATURAL_BREAK_PROBABILITY = 0.7  # that separators go where letters and digits meet
SEPARATOR_COUNTS = 1, 1, 2
SHORTEST_GROUPED = 4  # characters; a shorter string gets no separators

# Margins of a panel, and the share of its room that a line fills, so that no character touches an edge.
MARGINS = 0.1, 0.3
HEADER_MARGINS, FOOTER_MARGINS = (0.3, 0.7), (0.12, 0.6)  # with room for small print
HEADERLESS_ONE_IN = 5  # panels with small print
BAND_WIDTHS = 0.25, 0.55
RIGHT_BAND_PROBABILITY = 0.2  # most plates with a band have it on the left alone
PANEL_FILL = 0.88, 1
TEMPLATE_HEIGHT_FILL, TEMPLATE_WIDTH_FILL = (0.7, 0.88), (0.88, 0.96)

_EMBLEM = "\0"  # holds an emblem's place in a string


class SetLine(NamedTuple):
    """With its top left corner at the origin."""

    letters: list[Letter]
    emblems: list[Box[float]]
    width: float
    height: float = 1

    def fitted(self, to: Box[float]) -> "SetLine":
        wide, tall = to.width / self.width, to.height / self.height

        def fit(box: Box[float]) -> Box[float]:
            left, top, right, bottom = box
            return Box(to.left + left * wide, to.top + top * tall, to.left + right * wide, to.top + bottom * tall)

        letters = [Letter(each.character, each.alpha, fit(each.box), each.is_labelled) for each in self.letters]
        return SetLine(letters, [fit(emblem) for emblem in self.emblems], to.width, to.height)


class Typesetter:
    """For one image: all its lines have one kind of carrier, as on a form."""

    def __init__(
        self, style: TextConfig, strings: Strings, typefaces: Typefaces, templates: Sequence[Template], rng: Random
    ) -> None:
        self._style, self._strings, self._typefaces, self._templates = style, strings, typefaces, templates
        self._rng = rng
        panel_probability = style.panels
        if panel_probability is None:
            panel_probability = 1 if strings.are_lines else 0
        self._on_panels = rng.random() < panel_probability
        self._form_seed = new_seed(rng)

    def line_with(self, character: str, aspect: float | None) -> TextLine:
        """A string that holds `character`. A panel is `aspect` times as wide as tall if that is given."""
        rng = self._rng
        rows = self._strings.sample(rng, character)
        if self._templates:
            return self._on_template(self._line(rows), rng.choice(self._templates))
        if self._on_panels:
            return self._on_panel(self._line([self._grouped(row) for row in rows]), aspect)
        line = self._line(rows)
        bounds = _centred(line.width * rng.uniform(*self._style.width), line.height)
        inks = ink_colour(rng, self._style, WHITE), ink_colour(rng, self._style, BLACK)
        return TextLine(None, bounds, tuple(line.fitted(bounds).letters), inks, bounds.height / line.height)

    def _grouped(self, string: str) -> str:
        """With separators and an emblem, by the recipe's probabilities."""
        rng, letters = self._rng, list(string)
        if len(letters) >= SHORTEST_GROUPED and string.isalnum() and rng.random() < self._style.separators:
            places = list(range(1, len(letters) - 1))
            natural_breaks = [place for place in places if string[place].isdigit() != string[place - 1].isdigit()]
            if natural_breaks and rng.random() < NATURAL_BREAK_PROBABILITY:
                places = natural_breaks
            chosen = rng.choices(places, k=rng.choice(SEPARATOR_COUNTS))
            for place in sorted(set(chosen), reverse=True):
                letters.insert(place, rng.choice(self._typefaces.separators))
        if len(letters) > 1 and rng.random() < self._style.emblems:
            breaks = [place for place, letter in enumerate(letters) if letter in self._typefaces.separators]
            if breaks:
                letters[rng.choice(breaks)] = _EMBLEM
            else:
                letters.insert(rng.randrange(1, len(letters)), _EMBLEM)
        return "".join(letters)

    def _line(self, rows: list[str]) -> SetLine:
        """The rows share their font and spacing, and are centred on each other."""
        rng, string = self._rng, "".join(rows)
        weight = rng.choice(WEIGHTS)
        gap = rng.uniform(*LETTER_GAPS)
        is_monospaced = rng.random() < MONOSPACED_PROBABILITY and len(string) > 1
        glyphs = self._glyphs(string, weight)
        first, *others = (self._row(row, glyphs, gap, is_monospaced) for row in rows)
        return _stacked(first, others[0], rng.uniform(*ROW_GAPS)) if others else first

    def _row(self, string: str, glyphs: dict[str, Glyph], gap: float, is_monospaced: bool) -> SetLine:
        rng = self._rng
        top = min([-1, *[each.top for each in glyphs.values()]])
        bottom = max([0, *[each.bottom for each in glyphs.values()]])
        widths = sorted([each.width for each in glyphs.values()])
        cell = max(widths[len(widths) // 2], LEAST_CELL * widths[-1])

        letters, emblems, x = [], [], 0.0
        for character in string:
            if glyph := glyphs.get(character):
                is_labelled = self._strings.is_labelled(character)
                width = room = glyph.width
                if is_monospaced and is_labelled:
                    if character.isascii():
                        width = min(width, CELL_OVERFLOW * cell)
                    room = max(width, cell)
                box = Box(x + (room - width) / 2, glyph.top, x + (room + width) / 2, glyph.bottom)
                letters.append(Letter(character, glyph.alpha, box, is_labelled))
            elif character == _EMBLEM:
                room = rng.uniform(*EMBLEM_WIDTHS)
                emblems.append(Box(x, -1.0, x + room, 0.0))
            else:
                room = rng.uniform(*SPACE_WIDTHS)
            x += room + gap
        # So far the unit was the height of a capital, and y ran down from the baseline.
        length, height = x - gap, bottom - top
        return SetLine(letters, emblems, length).fitted(Box(0, -top / height, length / height, (1 - top) / height))

    def _glyphs(self, string: str, most_weight: float) -> dict[str, Glyph]:
        characters = set(string) - {" ", _EMBLEM}
        labelled = {each for each in characters if self._strings.is_labelled(each)}
        fonts = self._typefaces.sample_fonts(self._rng, labelled, characters - labelled)
        return self._typefaces.glyphs.in_one_weight(fonts, labelled, most_weight)

    def _on_template(self, line: SetLine, template: Template) -> TextLine:
        rng, area = self._rng, template.writing_area
        least_stretch, most_stretch = self._style.width
        row = area.height * rng.uniform(*TEMPLATE_HEIGHT_FILL) / line.height
        width = area.width * rng.uniform(*TEMPLATE_WIDTH_FILL)
        row = min(row, width / (least_stretch * line.width))
        width, height = min(width, most_stretch * line.width * row), row * line.height
        x, y = area.centre
        letters = line.fitted(Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)).letters
        ink = ink_colour(rng, self._style, template.ground)
        return TextLine(template.sprite, template.sprite.shape.bounds, tuple(letters), (ink,), row)

    def _on_panel(self, line: SetLine, aspect: float | None) -> TextLine:
        style = self._style
        rng = self._rng if self._strings.are_lines else Random(self._form_seed)  # a form's cells match
        has_small_print, has_bolts, has_bands, has_picture = (
            rng.random() < chance for chance in (style.small_print, style.bolts, style.bands, style.pictures)
        )
        top, bottom, side = (rng.uniform(*MARGINS) for _ in range(3))
        if has_small_print:
            header = rng.uniform(*HEADER_MARGINS)
            if rng.randrange(HEADERLESS_ONE_IN) > 0:
                top = header
            bottom = rng.uniform(*FOOTER_MARGINS)
        band, has_right_band = rng.uniform(*BAND_WIDTHS), rng.random() < RIGHT_BAND_PROBABILITY
        if not has_bands:
            band = 0
        bands = band, band if has_right_band else 0
        height = top + line.height + bottom
        edges = 2 * side + sum(bands)
        length = line.width * rng.uniform(*style.width)
        if not aspect and not self._strings.are_lines:
            aspect = 1  # a single character's cell is square
        if aspect:
            stretch = (aspect * height - edges) * rng.uniform(*PANEL_FILL) / line.width
            if len(line.letters) > 1:
                # A plate of two rows is squarer, so a close crop of one is stretched to fit the canvas.
                length = line.width * min(max(stretch, style.width[0]), style.width[1] * line.height)
        width = max(length + edges, (aspect or 0) * height)
        left = bands[0] + (width - sum(bands) - length) / 2
        place = Box(left, top, left + length, top + line.height)

        ground = ground_colour(rng, style)
        ink = ink_colour(rng, style, ground)
        emblems = tuple(line.fitted(place).emblems) if line.emblems else ()
        extras = has_bolts, has_small_print, has_picture
        panel = Panel(width, height, place, ground, ink, new_seed(rng), bands, emblems, *extras)
        bounds, unit = _centred(width, height), max(width, height)
        x, y = bounds.left, bounds.top
        in_sprite_units = Box(x + left / unit, y + top / unit, x + place.right / unit, y + place.bottom / unit)
        return TextLine(panel, bounds, tuple(line.fitted(in_sprite_units).letters), (ink,), 1 / unit)


def _stacked(upper: SetLine, lower: SetLine, gap: float) -> SetLine:
    width = max(upper.width, lower.width)
    upper, lower = (
        row.fitted(Box((width - row.width) / 2, top, (width + row.width) / 2, top + 1))
        for row, top in ((upper, 0), (lower, 1 + gap))
    )
    return SetLine(upper.letters + lower.letters, upper.emblems + lower.emblems, width, 2 + gap)


def _centred(width: float, height: float) -> Box[float]:
    """In sprite units."""
    x, y = (side / max(width, height) / 2 for side in (width, height))
    return Box(-x, -y, x, y)

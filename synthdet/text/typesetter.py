"""Setting a string on one baseline, and fitting it to a carrier. Lengths are in heights of the line."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from synthdet.compose.backgrounds.textures import Colour, bgr_of, paper_colour, printed_colour
from synthdet.compose.effects.base import LUMA
from synthdet.compose.randomness import new_seed
from synthdet.core.annotations import Box
from synthdet.recipe.model import TextConfig
from synthdet.text.fonts import Font
from synthdet.text.glyphs import WEIGHTS, glyph_of
from synthdet.text.line import Letter, TextLine
from synthdet.text.panel import Panel
from synthdet.text.strings import Strings
from synthdet.text.template import Template
from synthdet.text.typefaces import Typefaces

LEGIBLE = 100  # levels of brightness between ink and ground
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
_EMBLEM = "\0"  # holds a place in a string


class SetLine(NamedTuple):
    """With its top left corner at the origin, and 1 high."""

    letters: list[Letter]
    emblems: list[Box[float]]
    width: float

    def fitted(self, to: Box[float]) -> "SetLine":
        def fit(box: Box[float]) -> Box[float]:
            left, right = (to.left + x * to.width / self.width for x in (box.left, box.right))
            return Box(left, to.top + box.top * to.height, right, to.top + box.bottom * to.height)

        return SetLine([each._replace(box=fit(each.box)) for each in self.letters], [*map(fit, self.emblems)], to.width)


class Typesetter:
    """For one image: all its lines have one kind of carrier, as on a form."""

    def __init__(
        self, style: TextConfig, strings: Strings, typefaces: Typefaces, templates: Sequence[Template], rng: Random
    ) -> None:
        self._style, self._strings, self._typefaces, self._templates = style, strings, typefaces, templates
        self._rng = rng
        panel_probability = float(strings.are_lines) if style.panels is None else style.panels
        self._on_panels = rng.random() < panel_probability
        self._form_seed = new_seed(rng)

    def line_with(self, character: str, aspect: float | None) -> TextLine:
        """A string that holds `character`. A panel is `aspect` times as wide as tall if that is given."""
        rng = self._rng
        string = self._strings.sample(rng, character)
        if self._templates:
            return self._on_template(self._line(string), rng.choice(self._templates))
        if self._on_panels:
            return self._on_panel(self._line(self._grouped(string)), aspect)
        line = self._line(string)
        width = line.width * rng.uniform(*self._style.width)
        bounds = _centred(width, 1)
        inks = self._ink(rng, WHITE), self._ink(rng, BLACK)
        return TextLine(None, bounds, tuple(line.fitted(bounds).letters), inks, bounds.height)

    def _grouped(self, string: str) -> str:
        """With breaks and an emblem, by the recipe's probabilities."""
        rng, letters = self._rng, list(string)
        if len(letters) > 3 and string.isalnum() and rng.random() < self._style.separators:
            places = range(1, len(letters) - 1)
            turns = [place for place in places if string[place].isdigit() != string[place - 1].isdigit()]
            chosen = rng.choices(turns if turns and rng.random() < 0.7 else places, k=rng.choice((1, 1, 2)))
            for place in sorted(set(chosen), reverse=True):
                letters.insert(place, rng.choice(self._typefaces.separators))
        if len(letters) > 1 and rng.random() < self._style.emblems:
            breaks = [place for place, letter in enumerate(letters) if letter in self._typefaces.separators]
            place = rng.choice(breaks or range(1, len(letters)))
            if breaks:
                letters[place] = _EMBLEM
            else:
                letters.insert(place, _EMBLEM)
        return "".join(letters)

    def _line(self, string: str) -> SetLine:
        rng, letters, emblems, x = self._rng, [], [], 0.0
        weight, gap, is_even = rng.choice(WEIGHTS), rng.uniform(0.06, 0.22), rng.random() < 0.6
        keys = {each: (font, each, weight, self._typefaces.size) for each, font in self._fonts(string)}
        glyphs = {each: glyph_of(*key) for each, key in keys.items()}
        top = min(-1, *(each.top for each in glyphs.values()))
        bottom = max(0, *(each.bottom for each in glyphs.values()))
        widths = sorted(each.width for each in glyphs.values())
        cell = max(widths[len(widths) // 2], 0.6 * widths[-1])
        for character in string.strip():
            if glyph := glyphs.get(character):
                is_labelled, width, room = self._strings.is_labelled(character), glyph.width, glyph.width
                if is_even and is_labelled and len(string) > 1:  # as on a plate: a cell each, and wide letters squeezed
                    if character.isascii():
                        width = min(width, 1.15 * cell)
                    room = max(width, cell)
                box = Box(x + (room - width) / 2, glyph.top, x + (room + width) / 2, glyph.bottom)
                letters.append(Letter(character, keys[character], box, is_labelled))
            elif character == _EMBLEM:
                room = rng.uniform(0.35, 0.8)
                emblems.append(Box(x, -1.0, x + room, 0.0))
            else:
                room = rng.uniform(0.15, 0.6)
            x += room + gap
        height = bottom - top
        return SetLine(letters, emblems, x - gap).fitted(Box(0, -top / height, (x - gap) / height, (1 - top) / height))

    def _fonts(self, string: str) -> Iterator[tuple[str, Font]]:
        """As few as will do: a font is kept for every later character that it has."""
        chosen: list[Font] = []
        for character in dict.fromkeys(string.replace(" ", "").replace(_EMBLEM, "")):
            if not any(character in self._typefaces.fonts[font] for font in chosen):
                chosen.append(self._rng.choice(self._typefaces.fonts_with[character]))
            yield character, next(font for font in reversed(chosen) if character in self._typefaces.fonts[font])

    def _on_template(self, line: SetLine, template: Template) -> TextLine:
        rng, (sprite, area, ground) = self._rng, template
        least, most = self._style.width
        height, width = area.height * rng.uniform(0.7, 0.88), area.width * rng.uniform(0.88, 0.96)
        height = min(height, width / (least * line.width))
        width, (x, y) = min(width, most * line.width * height), area.centre
        letters = line.fitted(Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)).letters
        return TextLine(sprite, sprite.shape.bounds, tuple(letters), (self._ink(rng, ground),), height)

    def _on_panel(self, line: SetLine, aspect: float | None) -> TextLine:
        style = self._style
        rng = self._rng if self._strings.are_lines else Random(self._form_seed)  # a form's cells match
        has_small_print, has_bolts, has_bands, has_picture = (
            rng.random() < chance for chance in (style.small_print, style.bolts, style.bands, style.pictures)
        )
        top, bottom, side = (rng.uniform(0.1, 0.3) for _ in range(3))
        if has_small_print:
            top, bottom = rng.choice((top, *[rng.uniform(0.3, 0.7)] * 4)), rng.uniform(0.12, 0.6)
        band, has_right_band = rng.uniform(0.25, 0.55), rng.random() < 0.2
        bands = (band, band if has_right_band else 0) if has_bands else (0, 0)
        height, edges, length = top + 1 + bottom, 2 * side + sum(bands), line.width * rng.uniform(*style.width)
        if not (aspect or self._strings.are_lines):
            aspect = 1  # a single character's cell is square
        if aspect:
            filling = (aspect * height - edges) * rng.uniform(0.88, 1) / line.width
            if len(line.letters) > 1:
                length = line.width * min(max(filling, style.width[0]), style.width[1])
        width = max(length + edges, (aspect or 0) * height)
        left = bands[0] + (width - sum(bands) - length) / 2
        place = Box(left, top, left + length, top + 1)

        ground = self._ground(rng)
        ink, emblems = self._ink(rng, ground), tuple(line.fitted(place).emblems)
        extras = has_bolts, has_small_print, has_picture
        panel = Panel(width, height, place, ground, ink, new_seed(rng), bands, emblems, *extras)
        bounds, unit = _centred(width, height), max(width, height)
        corners = (start + edge / unit for start, edge in zip(bounds[:2] * 2, place, strict=True))
        return TextLine(panel, bounds, tuple(line.fitted(Box(*corners)).letters), (ink,), 1 / unit)

    def _ground(self, rng: Random) -> Colour:
        if self._style.ground:
            return bgr_of(self._style.ground)
        ground = paper_colour(rng) if rng.random() < 0.7 else printed_colour(rng)
        if self._style.ink and not _is_legible(bgr_of(self._style.ink), ground):
            return _standing_out(rng, bgr_of(self._style.ink))
        return ground

    def _ink(self, rng: Random, ground: Colour) -> Colour:
        return bgr_of(self._style.ink) if self._style.ink else _standing_out(rng, ground)


def _standing_out(rng: Random, other: Colour) -> Colour:
    """Mostly near black or white."""
    shade = rng.randint(0, 40)
    colours_tried = 4 if rng.random() < 0.5 else 0
    for _ in range(colours_tried):
        if _is_legible(colour := printed_colour(rng), other):
            return colour
    level = shade if LUMA @ other > 127 else 255 - shade
    return level, level, level


def _is_legible(ink: Colour, ground: Colour) -> bool:
    return bool(abs(LUMA @ ink - LUMA @ ground) >= LEGIBLE)


def _centred(width: float, height: float) -> Box[float]:
    """In sprite units."""
    x, y = (side / max(width, height) / 2 for side in (width, height))
    return Box(-x, -y, x, y)

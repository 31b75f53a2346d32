"""Setting a string on one baseline, and fitting it to a carrier. Lengths are in heights of the line."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from synthdet.compose.backgrounds.textures import Colour, bgr_of, paper_colour, printed_colour
from synthdet.compose.effects.base import LUMA
from synthdet.core.annotations import Box
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.text.fonts import Font
from synthdet.text.glyphs import WEIGHTS, glyph_of
from synthdet.text.line import Letter, Lettering
from synthdet.text.panel import Panel
from synthdet.text.source import Typecase

LEGIBLE = 100  # levels of brightness between ink and ground
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
_EMBLEM = "\0"  # holds a place in a string


class Line(NamedTuple):
    """With its top left corner at the origin, and 1 high."""

    letters: list[Letter]
    emblems: list[Box[float]]
    width: float

    def fitted(self, to: Box[float]) -> "Line":
        def fit(box: Box[float]) -> Box[float]:
            left, right = (to.left + x * to.width / self.width for x in (box.left, box.right))
            return Box(left, to.top + box.top * to.height, right, to.top + box.bottom * to.height)

        return Line([each._replace(box=fit(each.box)) for each in self.letters], [*map(fit, self.emblems)], to.width)


class Typesetter:
    """For one image: all its lettering has one kind of carrier, as on a form."""

    def __init__(self, recipe: Recipe, catalog: Catalog, case: Typecase, rng: Random) -> None:
        self._style, self._catalog, self._case, self._strings, self._rng = recipe.text, catalog, case, case.strings, rng
        panels = self._strings.are_lines if recipe.text.panels is None else recipe.text.panels
        self._on_panels, self._form = rng.random() < panels, rng.getrandbits(48)

    def set(self, lead: str, aspect: float | None) -> Lettering:
        """A string that holds `lead`. A panel is `aspect` times as wide as tall if that is given."""
        rng, string = self._rng, self._strings.draw(self._rng, lead)
        if self._catalog.templates:
            return self._on_template(self._line(string), rng.choice(list(self._catalog.templates)))
        if self._on_panels:
            return self._on_panel(self._line(self._grouped(string)), aspect)
        line = self._line(string)
        width = line.width * rng.uniform(*self._style.width)
        bounds = _centred(width, 1)
        inks = self._ink(rng, WHITE), self._ink(rng, BLACK)
        return Lettering(None, bounds, tuple(line.fitted(bounds).letters), inks, bounds.height)

    def _grouped(self, string: str) -> str:
        """With breaks and an emblem, by the recipe's chances."""
        rng, letters = self._rng, list(string)
        if len(letters) > 3 and string.isalnum() and rng.random() < self._style.separators:
            places = range(1, len(letters) - 1)
            turns = [place for place in places if string[place].isdigit() != string[place - 1].isdigit()]
            chosen = rng.choices(turns if turns and rng.random() < 0.7 else places, k=rng.choice((1, 1, 2)))
            for place in sorted(set(chosen), reverse=True):
                letters.insert(place, rng.choice(self._case.separators))
        if len(letters) > 1 and rng.random() < self._style.emblems:
            breaks = [place for place, letter in enumerate(letters) if letter in self._case.separators]
            place = rng.choice(breaks or range(1, len(letters)))
            letters[place : place + bool(breaks)] = _EMBLEM
        return "".join(letters)

    def _line(self, string: str) -> Line:
        rng, letters, emblems, x = self._rng, [], [], 0.0
        weight, gap, is_even = rng.choice(WEIGHTS), rng.uniform(0.06, 0.22), rng.random() < 0.6
        keys = {each: (font, each, weight, self._case.size) for each, font in self._fonts(string)}
        glyphs = {each: glyph_of(*key) for each, key in keys.items()}
        top = min(-1, *(each.top for each in glyphs.values()))
        bottom = max(0, *(each.bottom for each in glyphs.values()))
        widths = sorted(each.width for each in glyphs.values())
        cell = max(widths[len(widths) // 2], 0.6 * widths[-1])
        for character in string.strip():
            if glyph := glyphs.get(character):
                is_labelled, width, room = self._strings.is_labelled(character), glyph.width, glyph.width
                if is_even and is_labelled and len(string) > 1:  # as on a plate: a cell each, and wide letters squeezed
                    width = min(width, 1.15 * cell) if character.isascii() else width
                    room = max(width, cell)
                box = Box(x + (room - width) / 2, glyph.top, x + (room + width) / 2, glyph.bottom)
                letters.append(Letter(character, keys[character], box, is_labelled))
            elif character == _EMBLEM:
                emblems.append(Box(x, -1.0, x + (room := rng.uniform(0.35, 0.8)), 0.0))
            else:
                room = rng.uniform(0.15, 0.6)
            x += room + gap
        height = bottom - top
        return Line(letters, emblems, x - gap).fitted(Box(0, -top / height, (x - gap) / height, (1 - top) / height))

    def _fonts(self, string: str) -> Iterator[tuple[str, Font]]:
        """As few as will do: a font is kept for every later character that it has."""
        chosen: list[Font] = []
        for character in dict.fromkeys(string.replace(" ", "").replace(_EMBLEM, "")):
            if not any(character in self._case.fonts[font] for font in chosen):
                chosen.append(self._rng.choice(self._case.fonts_with[character]))
            yield character, next(font for font in reversed(chosen) if character in self._case.fonts[font])

    def _on_template(self, line: Line, sprite: int) -> Lettering:
        rng, (area, ground) = self._rng, self._catalog.templates[sprite]
        least, most = self._style.width
        height, width = area.height * rng.uniform(0.7, 0.88), area.width * rng.uniform(0.88, 0.96)
        height = min(height, width / (least * line.width))
        width, (x, y) = min(width, most * line.width * height), area.centre
        letters = line.fitted(Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)).letters
        return Lettering(
            sprite, self._catalog.sprites[sprite].bounds, tuple(letters), (self._ink(rng, ground),), height
        )

    def _on_panel(self, line: Line, aspect: float | None) -> Lettering:
        rng, style = self._rng if self._strings.are_lines else Random(self._form), self._style  # a form's cells match
        has_small_print, has_bolts, has_bands, has_picture = (
            rng.random() < chance for chance in (style.small_print, style.bolts, style.bands, style.pictures)
        )
        top, bottom, side = (rng.uniform(0.1, 0.3) for _ in range(3))
        if has_small_print:
            top, bottom = rng.choice((top, *[rng.uniform(0.3, 0.7)] * 4)), rng.uniform(0.12, 0.6)
        band = rng.uniform(0.25, 0.55) * has_bands
        bands = band, band * (rng.random() < 0.2)
        height, edges, length = top + 1 + bottom, 2 * side + sum(bands), line.width * rng.uniform(*style.width)
        if aspect := aspect or (None if self._strings.are_lines else 1):
            filling = (aspect * height - edges) * rng.uniform(0.88, 1) / line.width
            length = line.width * min(max(filling, style.width[0]), style.width[1]) if len(line.letters) > 1 else length
        width = max(length + edges, (aspect or 0) * height)
        left = bands[0] + (width - sum(bands) - length) / 2
        place = Box(left, top, left + length, top + 1)

        ground = self._ground(rng)
        ink, emblems = self._ink(rng, ground), tuple(line.fitted(place).emblems)
        extras = has_bolts, has_small_print, has_picture
        panel = Panel(width, height, place, ground, ink, rng.getrandbits(48), bands, emblems, *extras)
        bounds, unit = _centred(width, height), max(width, height)
        corners = (start + edge / unit for start, edge in zip(bounds[:2] * 2, place, strict=True))
        return Lettering(panel, bounds, tuple(line.fitted(Box(*corners)).letters), (ink,), 1 / unit)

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
    for _ in range(4 * (rng.random() < 0.5)):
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

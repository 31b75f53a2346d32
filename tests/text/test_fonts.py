"""Fonts as people give them, and as they are installed."""

import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from helpers import cli

from synthdet import Generator, SynthdetError, generate, load_recipe

DEJAVU = Path(matplotlib.get_data_path(), "fonts/ttf")
BOX, WEDGE, BLANK = [(0, 0), (0, 700), (600, 700), (600, 0)], [(0, 0), (0, 700), (600, 0)], []


def font(name, glyphs, names=None):
    """Its glyph for the unknown is a box."""
    names = {letter: f"uni{ord(letter):04X}" for letter in glyphs} | (names or {})
    outlines = {}
    for glyph, points in {".notdef": BOX, **{names[letter]: points for letter, points in glyphs.items()}}.items():
        pen = TTGlyphPen(None)
        for number, point in enumerate(points):
            (pen.lineTo if number else pen.moveTo)(point)
        if points:
            pen.closePath()
        outlines[glyph] = pen.glyph()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap({ord(letter): glyph for letter, glyph in names.items()})
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(dict.fromkeys(outlines, (700, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Test", "styleName": "Regular"})
    builder.setupPost()
    builder.save(name)
    return Path(name)


def texts(count=8, **keys):
    return [
        each.annotation.objects[0].text
        for each in Generator(recipe=load_recipe("plates", **keys)).samples(range(count))
    ]


def test_a_character_comes_only_from_a_font_that_has_it(fonts):
    generator = Generator(recipe={"chars": "京", "fonts": [*fonts, font("han.ttf", {"京": WEDGE})], "size": "200x200"})
    fills = [each.mask.decode().mean() for sample in generator.samples(range(4)) for each in sample.annotation.objects]
    assert 0.45 < min(fills) <= max(fills) < 0.7


def test_a_line_takes_what_one_font_lacks_from_another(fonts):
    assert set(texts(pattern="京A", fonts=[*fonts, font("han.ttf", {"京": WEDGE})])) == {"京A"}


@pytest.mark.parametrize(
    ("letter", "glyphs", "names"),
    [
        ("x", {"A": WEDGE}, None),
        ("x", {"x": BOX}, {"x": ".notdef"}),
        ("a-h", dict.fromkeys("abcdefgh", BOX), None),
        ("x", {"x": BLANK}, None),
        ("x", {"x": WEDGE, "X": WEDGE}, None),
        ("A", {"A": WEDGE}, {"A": "Alpha"}),
    ],
    ids=["absent", "the box for the unknown", "a placeholder", "blank", "a capital", "a symbol font"],
)
def test_no_font_having_a_character_is_an_error(letter, glyphs, names):
    with pytest.raises(SynthdetError, match=f"No font .* has {letter[0]}"):
        generate(chars=letter, fonts=font("f.ttf", glyphs, names))
    assert not Path("output").exists()


def test_with_no_fonts_given_some_are_found():
    assert generate(chars="0-2", count=3, size="128x128").objects >= 3


def test_a_damaged_font_is_named():
    Path("f.ttf").write_bytes(b"not a font")
    assert "f.ttf: not a font" in cli("generate", "--chars", "A", "--fonts", "f.ttf", status=1)


def test_a_changed_font_is_another_dataset():
    generate(chars="A", fonts=font("f.ttf", {"A": WEDGE}), count=1)
    with pytest.raises(SynthdetError, match=r"changed: f\.ttf"):
        generate(chars="A", fonts=font("f.ttf", {"A": WEDGE[::-1]}), count=2)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The machine's only folder of fonts."""
    (tmp_path / "installed").mkdir()
    monkeypatch.setattr("synthdet.core.imaging.fonts.FONT_FOLDERS", [str(tmp_path / "installed")])
    return tmp_path / "installed"


def renamed(source, target, family, style):
    typeface = TTFont(source)
    typeface["name"].names = []
    for number, name in ((1, family), (2, style)):
        typeface["name"].setName(name, number, 3, 1, 0x409)
    typeface.save(target)


def letter_h(stem):
    inner, bar = 600 - stem, (350 - stem // 2, 350 + stem // 2)
    upper = [(0, 0), (0, 700), (stem, 700), (stem, bar[1]), (inner, bar[1]), (inner, 700), (600, 700)]
    return [*upper, (600, 0), (inner, 0), (inner, bar[0]), (stem, bar[0]), (stem, 0)]


def fonts_used(**keys):
    return {file.name for file in generate(config="plates", count=1, **keys).recipe.fonts}


def test_italic_and_hairline_type_is_used_only_when_named(installed):
    for name in ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSerif-BoldItalic"):
        shutil.copy(DEJAVU / f"{name}.ttf", installed)
    renamed(DEJAVU / "DejaVuSerif-Italic.ttf", installed / "slanting.ttf", "Schrift", "Kursiv")
    renamed(DEJAVU / "DejaVuSansMono.ttf", installed / "said-to-be-thin.ttf", "Mono", "Thin")
    font(installed / "fine.ttf", {"H": letter_h(30)})
    font(installed / "sturdy.ttf", {"H": letter_h(110)})
    assert fonts_used(chars="H") == {"DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "sturdy.ttf"}
    assert set(texts(pattern="HH", fonts=installed / "DejaVuSans-Oblique.ttf")) == {"HH"}
    assert set(texts(pattern="HH", fonts=installed / "fine.ttf")) == {"HH"}


def test_a_large_family_does_not_crowd_out_the_others(installed):
    plain = font("plain.ttf", {"H": letter_h(110)})
    for number in range(100):
        renamed(plain, installed / f"large-{number}.ttf", f"Large Script{number}", "Regular")
    for name in ("One", "Two", "Three"):
        renamed(plain, installed / f"{name}.ttf", name, "Regular")
    assert fonts_used(chars="H") >= {"One.ttf", "Two.ttf", "Three.ttf"}


def test_with_no_font_installed_pillows_is_used(installed):
    (installed / "damaged.ttf").write_bytes(b"not a font")
    assert set(texts(pattern="A1")) == {"A1"}


def stems(pattern, fonts):
    """For each line, the width of the first stem of each letter, over the letter's height."""
    keys = {"pattern": pattern, "fonts": fonts, "size": "900x200", "layout": {"close": 1}, "text": {"width": 1}}
    for sample in Generator(recipe=keys).samples(range(24)):
        masks = [each.mask.decode() for each in sample.annotation.objects[1:]]
        rows = [np.trim_zeros(mask[len(mask) * 4 // 5], "f") for mask in masks]
        yield [np.argmin([*row, 0]) / len(mask) for row, mask in zip(rows, masks, strict=True)]


def test_a_line_has_one_weight_though_one_letter_cannot_be_made_bolder():
    """The N is an H with a lid that stops just short of its left stem; any added ink would close the gap."""
    h = letter_h(100)
    nearly_closed = [*h[:3], (100, 400), (500, 400), (500, 620), (120, 620), (120, 700), *h[6:]]
    typeface = font("gap.ttf", {"H": h, "N": nearly_closed})
    assert np.ptp([line[0] for line in stems("HH", typeface)]) > 0.04
    assert all(np.ptp(line) < 0.02 for line in stems("HN", typeface))


def test_a_line_keeps_to_one_font_or_else_to_one_weight():
    regular, bold = letter_h(100), letter_h(220)
    wide_bold = [(x * 1.02, y) for x, y in bold]
    only_h = font("only-h.ttf", {"H": regular})
    assert all(np.ptp(line) < 0.02 for line in stems("HN", [only_h, font("both.ttf", {"H": bold, "N": wide_bold})]))

    has_n = [font(f"n-{stem}.ttf", {"H": letter_h(stem), "N": letter_h(stem + 2)}) for stem in (100, 220)]
    has_k = [font(f"k-{stem}.ttf", {"H": letter_h(stem), "K": letter_h(stem + 2)}) for stem in (100, 220)]
    assert all(np.ptp(line) < 0.02 for line in stems("NK", has_n + has_k))

"""Fonts, patterns and word lists as people give them."""

import codecs
from pathlib import Path

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from helpers import cli

from synthdet import Generator, SynthdetError, generate, load_recipe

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


@pytest.mark.parametrize(
    ("chars", "classes"), [("0-2A-B", "012AB"), ("a-c-", "-abc"), ("B A B", "AB"), ("e\u0301", "é")]
)
def test_chars(fonts, chars, classes):
    assert Generator(recipe={"chars": chars, "fonts": fonts}).classes == tuple(classes)


@pytest.mark.parametrize("saved", ["ab-1\ncé 2\n", "\ufeffab-1\r\n\r\n ce\u0301\u00a02 "])
def test_a_word_list_however_it_was_saved(fonts, saved):
    Path("words.txt").write_bytes(saved.encode())
    assert set(texts(words="words.txt", fonts=fonts)) == {"ab1", "cé2"}


def test_a_separator_in_chars_is_labelled(fonts):
    assert set(texts(pattern="A-1", chars="A1-", fonts=fonts)) == {"A-1"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"chars": "Z-A"}, "runs backwards"),
        ({"chars": "[0-9]"}, "no brackets or commas"),
        ({"chars": "0-9,A-F"}, "no brackets or commas"),
        ({"pattern": "שלום"}, "right to left"),
        ({"pattern": "A{60}", "size": "200x100", "count": 2}, "No object .* has a label"),
        ({"chars": "\u0301"}, "does not stand alone"),
        ({"chars": "!-\U0002ffff"}, "limit"),
        ({"pattern": "[A-"}, "not a regular expression"),
        ({"pattern": "[^O]{3}"}, "list what may appear"),
        ({"pattern": "A{1000000}"}, "64 characters"),
        ({"pattern": "((A{60}){60}){60}"}, "64 characters"),
        ({"pattern": "[a-z]", "chars": "A-Z"}, "would have no label"),
        ({"pattern": "[0-9]{10,}"}, "upper end"),
        ({"pattern": "[一-龥]"}, "List all with --chars"),
        ({"pattern": "--"}, "no letter or digit"),
        ({"pattern": "A", "words": "wide.txt"}, "not both"),
        ({"words": "wide.txt"}, "Save it as UTF-8"),
        ({"words": "absent.txt"}, "not a file"),
        ({"chars": "A", "fonts": "absent"}, "holds no fonts"),
        ({"chars": "A", "sprites": "."}, "not both"),
        ({"chars": "A", "settings": {"pose.mirror": True}}, "mirrored"),
    ],
)
def test_bad_text_settings_name_the_cause(keys, message):
    Path("wide.txt").write_bytes(codecs.BOM_UTF16_LE + "AB\n".encode("utf-16-le"))
    with pytest.raises(SynthdetError, match=message):
        generate(**keys)

"""Two rows, and what the `plates` preset knows of licence plates."""

import re
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers import drawn, full_mask, save
from hypothesis import given
from hypothesis import strategies as st

from synthdet import Generator, SynthdetError, generate

RED_ON_BLACK = {"text.ink": "#ff0000", "background.colour": "#000000", "layout.close": 1, "size": "240x160"}


@given(st.integers(0, 10**6), st.sampled_from(["panel", "template", "none"]), st.booleans())
def test_a_line_break_sets_two_rows_that_are_labelled_in_order(fonts, index, carrier, is_word):
    save(drawn("rectangle", (0, 0, 199, 129), (0, 0, 0), (200, 130)), Path("blank.png"))
    Path("words.txt").write_text("AB\\n1234\nKL \\n 7050\n")
    strings = {"words": "words.txt"} if is_word else {"pattern": r"[A-H]{2}\n[0-9]{4}"}
    carriers = {"panel": {"text.ground": "#000000"}, "template": {"templates": "blank.png"}, "none": {"text.panels": 0}}
    sample = Generator(fonts=fonts, settings=RED_ON_BLACK | carriers[carrier], **strings)[index]

    line, *letters = sample.annotation.objects
    assert re.fullmatch("[A-Z]{2}[0-9]{4}", line.text)
    assert line.text == "".join(each.label for each in letters)
    upper, lower = letters[:2], letters[2:]
    assert max(each.box.bottom for each in upper) <= min(each.box.top for each in lower) + 1
    assert all(left.box.left < right.box.left for row in (upper, lower) for left, right in pairwise(row))
    for each in letters:
        assert np.median(sample.pixels[full_mask(each, sample.annotation), 0]) > 200


def test_three_rows_are_refused(fonts):
    with pytest.raises(SynthdetError, match=r"pattern: 'A\\nB\\nC' has over 2 rows"):
        Generator(fonts=fonts, pattern=r"A\nB\nC")


def transcripts(**options):
    samples = Generator(config="plates", **options)[:150]
    return [each.annotation.objects[0].text for each in samples if each.annotation.objects]


def test_plates_have_runs_of_letters_and_digits(fonts):
    def share_in_runs(**settings):
        texts = transcripts(fonts=fonts, pattern="[A-Z0-9]{7}", settings=settings)
        return np.mean([bool(re.fullmatch(r"\d{0,2}[A-Z]{1,3}\d{3,5}[A-Z]{0,2}", text)) for text in texts])

    assert share_in_runs() > 0.35
    assert share_in_runs(**{"text.plate_formats": 0}) < 0.15


@pytest.mark.parametrize("pattern", ["[A-C][0-3][A-C][0-3]{3}", "[A-F0-4]{6}", "[0-9]{6}"])
def test_plate_formats_keep_to_the_pattern(fonts, pattern):
    assert all(re.fullmatch(pattern, text) for text in transcripts(fonts=fonts, pattern=pattern))


def test_plates_take_every_plate_like_font_and_name_the_packages_that_are_missing(fonts, monkeypatch, caplog):
    Path("fonts").mkdir()
    for name in ("OSP-DIN", "OCRB", "Dosis-Italic", *(f"Other{number}" for number in range(30))):
        shutil.copy(fonts[0], f"fonts/{name}.ttf")
    monkeypatch.setattr("synthdet.core.imaging.fonts.FONT_FOLDERS", [str(Path("fonts").resolve())])
    chosen = [file.stem for file in generate(config="plates", count=1).recipe.fonts]
    assert chosen[:2] == ["OCRB", "OSP-DIN"]
    assert len(chosen) == 24

    named = set(re.findall(r"fonts-[\w-]+", caplog.text))
    how_to = (Path(__file__).parents[2] / "docs/how-to-text.md").read_text(encoding="utf-8")
    assert named == set(re.findall(r"fonts-[\w-]+", how_to)) - {"fonts-opendin", "fonts-ocr-b"}

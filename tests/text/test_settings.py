"""Characters, patterns and word lists as people give them."""

import codecs
import re
from pathlib import Path

import pytest
from helpers import cli

from synthdet import Generator, SynthdetError, generate, load_recipe


def texts(count=8, **keys):
    return [
        each.annotation.objects[0].text
        for each in Generator(recipe=load_recipe("plates", **keys)).samples(range(count))
    ]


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


@pytest.mark.parametrize(
    "pattern",
    [
        "(A*)*(?=B)",
        "(A|AA){30}(?=B)",
        "(A|[AB]|[AC]{1,2}){28}Z",
        "(" * 20 + "A" + "*)" * 20,
        "(" * 20 + "()" + "+)" * 20 + "A",
        r"(A{60})(\1{60})(\2{60})(\3{60})(\4{60})(\5{60})",
    ],
    ids=["a look-ahead", "overlapping branches", "slow only to fail", "nested", "nested and empty", "back-references"],
)
def test_a_pattern_that_would_never_finish_is_refused(pattern):
    assert "Error: pattern: " in cli("generate", "--pattern", pattern, status=2, timeout=60)
    assert not Path("output").exists()


@pytest.mark.parametrize("pattern", ["(?!O)[A-Z]{3}", r"([A-Z])\1[0-9]", "([A-C]{1,2}[0-9]){1,3}", "([A-C]+){1,2}1"])
def test_a_sound_pattern_gives_strings_that_match(fonts, pattern):
    assert all(re.fullmatch(pattern, text) for text in texts(pattern=pattern, fonts=fonts))

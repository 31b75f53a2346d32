import re
from pathlib import Path

import pytest

from synthdet import Recipe, SynthdetError, UsageError, load_recipe

CLEAN = "size: 640x480\nobjects: [1, 10]\nobject_size: [0.2, 0.2]\nclasses: ['no', '007', 甘雨]\n"


def loaded(text):
    Path("recipe.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_recipe("recipe.yaml")


def test_the_defaults_are_the_plain_preset():
    assert load_recipe("plain") == Recipe()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("640x480", "640X480"),
        CLEAN.replace("640x480", "640 \N{MULTIPLICATION SIGN} 480"),
        CLEAN.replace("640x480", "[640, 480]"),
        CLEAN.replace("[1, 10]", "1:10"),
        CLEAN.replace("[0.2, 0.2]", "0.2"),
        CLEAN.replace("[0.2, 0.2]", "2e-1"),
        CLEAN.replace("'", ""),
        f"---\n# a note\n{CLEAN}camera:\nformat: JPEG\n",
    ],
)
def test_spellings_give_one_recipe(saved):
    recipe = loaded(saved)
    assert recipe == loaded(CLEAN)
    assert (recipe.size, recipe.objects, recipe.classes) == ((640, 480), (1, 10), ("no", "007", "甘雨"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rotaton: 5", "Did you mean `rotation`"),
        ("mirror: true", "Did you mean `pose.mirror`"),
        ("camera: {noize: 1}", "camera: unknown key `noize`. Did you mean `noise`"),
        ("seed: 1\nseed: 2", "line 2: `seed` is given twice"),
        ("objects: 5:2", "objects: the smaller number comes first"),
        ("objects: 0:2", "set `empty`"),
        ("object_size: 0,3", "object_size: it should be a valid number"),
        ("object_size: nan", "object_size"),
        ("size: 100000x100000", "size: it should be less than or equal to 8192"),
        ("count: 5\nper_class: 5", "not both"),
        ("extends: foto", "Did you mean `photo`"),
        ("extends: recipe.yaml", "circle"),
        ("background:\n  colour: #1e90ff", "in quotes"),
        ("objects: 5-10", "MIN:MAX"),
        ("object_size: 10:40", "share"),
        ("seed:1", "space after the colon"),
        ("pose:\n\tmirror: true", "line 2"),
        ("background: {colour: #ffffff}", "not valid YAML"),
        ("classes: [café]".encode("cp1252"), "UTF-8"),
        ("seed: " + "[" * 5000, "nests deeper"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "100,000 values"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_with_its_file(text, message):
    with pytest.raises(SynthdetError, match=re.escape(message)) as caught:
        loaded(text)
    assert "recipe.yaml" in str(caught.value)


def test_flags_override_the_file_which_overrides_its_preset(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/r.yaml").write_text("extends: photo\nseed: 1\ncount: 9\nbackgrounds: ..\\bg\npose: {mirror: yes}")
    recipe = load_recipe("deep/r.yaml", seed=2, per_class=3, rotation=20, settings={"camera": "off"})
    assert (recipe.seed, recipe.count, recipe.per_class, recipe.rotation) == (2, None, 3, (-20, 20))
    assert recipe.backgrounds == tmp_path.resolve() / "bg"
    assert recipe.pose == load_recipe("photo").pose.model_copy(update={"mirror": True})
    assert recipe.camera == Recipe().camera


def test_a_bad_option_is_a_wrong_call():
    with pytest.raises(UsageError, match="WIDTHxHEIGHT"):
        load_recipe(size="1x2x3")


def test_every_key_is_documented():
    text = "".join(
        (Path(__file__).parents[1] / f"docs/{page}.md").read_text(encoding="utf-8") for page in ("recipes", "text")
    )
    for key, value in Recipe().model_dump().items():
        for name in [f"{key}.{inner}" for inner in value] if isinstance(value, dict) and value else [key]:
            assert f"`{name}`" in text

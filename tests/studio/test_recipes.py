"""The recipe between the command line, the page, the shown command and the saved file."""

import base64
import io
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import SMALL, box, createml, drawn, save, tree
from PIL import Image
from typer.testing import CliRunner

import synthdet
from synthdet.cli.app import app
from synthdet.web.fields import form

TINY = {"size": "96x80", "count": "2"}


def image_bytes(client, preview, index, query=""):
    return base64.b64decode(client.call(f"previews/{preview['number']}/{index}{query}")["url"].partition(",")[2])


def shown(client, preview):
    return [image_bytes(client, preview, index) for index in range(preview["shown"])]


def generated(folder):
    return [file.read_bytes() for file in sorted(Path(folder).glob("createml/0*"))]


@pytest.fixture
def project(sprites, fonts):
    shutil.copytree(sprites, "-it's mine")
    shutil.copy(fonts[0], "a font.ttf")
    save(np.random.default_rng(0).integers(0, 255, (90, 120, 3), np.uint8), Path("[walls]/noise.png"))
    createml(Path("real"), {"a.jpg": [box(50, 25, 40, 20, "red")]}, size=(100, 50))
    return "-it's mine"


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("plain", {"format": "png", "background.colour": "#000010", "rotation": "-30:-30", "classes": "[red, blue]"}),
        ("photo", {"backgrounds": "./[walls]", "layout.overlap": "false", "layout.region": "[0, 0.2, 1, 1]"}),
        ("screen", {"like": "real", "object_size": "0.05:0.2", "class_weights": "{red: 3}"}),
        ("screen", {"object_size": "12px:20px", "class_sizes": "{red: 30px}"}),
        ("plates", {"pattern": "[A-C]{2}'\\$[0-9]", "fonts": "a font.ttf", "text.label": "no: #plate"}),
    ],
)
def test_the_command_the_file_and_a_reopened_file_give_the_shown_images(studio, project, preset, settings):
    client, draft = studio(project), {"preset": preset, "settings": TINY | settings}
    preview = client.call("previews", draft)
    images = shown(client, preview)
    assert len(set(images)) == 2

    result = CliRunner().invoke(app, shlex.split(preview["command"])[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert generated("output") == images

    client.call("recipe-file", draft | {"name": "recipes/mine.yaml"})
    assert generated(synthdet.generate(config="recipes/mine.yaml", out="saved").folder) == images

    reopened = studio(config="recipes/mine.yaml")
    again = reopened.call("previews", reopened.call("setup")["draft"])
    assert again["command"] == preview["command"]
    assert shown(reopened, again) == images


@pytest.mark.parametrize("options", [{}, {"like": "real"}, {"settings": {"camera": "off"}}], ids=str)
def test_it_opens_on_the_images_of_its_arguments(studio, project, options):
    Path("base.yaml").write_text("extends: photo\nsize: 80x80\nobjects: 2\ncount: 2\npose: {mirror: true}")
    first = synthdet.generate(project, "first", config="base.yaml", **options).folder
    for client in (studio(project, config="base.yaml", **options), studio(config=first / "recipe.yaml")):
        assert shown(client, client.call("previews", client.call("setup")["draft"])) == generated(first)


def test_a_change_of_size_gives_a_new_generators_images_and_does_not_fill_the_disk(studio, tmp_path, monkeypatch):
    glass = drawn("ellipse", (0, 0, 99, 99), (0, 90, 255, 60))  # which has a mask of its own
    glass.alpha_composite(drawn("rectangle", (30, 30, 69, 69), "red"))
    save(glass, Path("sprites/glass.png"))
    save(drawn("rectangle", (1, 1, 6, 9), "green", size=(12, 12)), Path("sprites/pixel-art.png"))
    Path("temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    client, previews, files = studio(), {}, []
    for size in ("0.1", "0.5", "0.3", "0.6"):
        draft = {"preset": "plain", "settings": TINY | {"objects": "4", "object_size": size}}
        previews[size] = client.call("previews", draft)
        shown(client, previews[size])
        files.append(len(tree("temporary")))
    assert files[1] == files[-1]
    for size, preview in previews.items():
        made = synthdet.generate("sprites", size, objects=4, object_size=size, **TINY)
        assert shown(client, preview) == generated(made.folder)
        boxes = [tuple(each["box"]) for each in client.call(f"previews/{preview['number']}/0")["objects"]]
        assert boxes == [each.box for each in synthdet.Generator(config=made.recipe)[0].annotation.objects]


def test_every_key_has_a_description_in_plain_text():
    entries = [entry for part in form().values() for entry in part]
    for entry in entries:  # which grows, by each group's fields
        entries += entry.get("fields", [])
    # The two keys of an effect are explained once, above all the effects.
    keys = [entry for entry in entries if "." in entry.get("key", "") or entry["kind"] != "group"]
    assert not [entry["key"] for entry in keys if not entry["description"] and entry["key"].count(".") < 2]
    assert not [entry["title"] for entry in entries if "`" in entry["description"]]


def test_a_tile_is_a_smaller_copy_of_the_image(studio, sprites):
    client = studio(sprites)
    preview = client.call("previews", {"preset": "plain", "settings": {"size": "256x192", "object_size": "0.4"}})
    full, tile = (Image.open(io.BytesIO(image_bytes(client, preview, 0, query))) for query in ("", "?width=120"))
    assert tile.size == (128, 96)
    assert np.abs(np.asarray(full.reduce(2), int) - np.asarray(tile)).mean() < 3


def test_the_file_holds_only_the_differences_and_replaces_none_unasked(studio, sprites):
    client = studio(shutil.copytree(sprites, "sprites"))
    settings = {"size": "1024x800", "rotation": "15", "object_size": "0.2:0.4", "pose.mirror": "true"}
    draft = {"preset": "photo", "settings": settings, "name": "recipe.yaml"}
    client.call("recipe-file", draft)
    expected = {"extends": "photo", "sprites": "sprites", "object_size": "0.2:0.4", "pose": {"mirror": True}}
    assert yaml.safe_load(Path("recipe.yaml").read_text()) == expected

    Path("notes.yaml").write_text("mine: 1")
    before, changed = tree("."), draft | {"preset": "screen"}
    client.call("recipe-file", changed, 409)
    assert (
        "did not write" in client.call("recipe-file", changed | {"name": "notes.yaml", "replace": True}, 422)["message"]
    )
    assert tree(".") == before
    client.call("recipe-file", changed | {"replace": True})
    assert yaml.safe_load(Path("recipe.yaml").read_text())["extends"] == "screen"


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        ("size", "big", "Canvas: it should be a valid integer"),
        ("class_sizes", "{red: 9}", "Class sizes of red: give a share"),
        ("class_sizes", "{red: 0.1", "Class sizes: “{red: 0.1” is not a list or a mapping"),
        ("class_weights", "{rde: 2}", "Did you mean “red”?"),
        ("class_weights", "{red: 0, green: 0, blue: 0}", "every class has weight 0"),
        ("classes", "[red, red]", "given twice"),
        ("background.calm", "0.5", "Set Background > Kind to texture"),
        ("background.whole", "true", "Fill in Backgrounds"),
        ("backgrounds", "class_sizes/--out", "class_sizes/--out does not exist"),
        ("distractors", "absent", "does not exist"),
        ("pattern", "(", "Pattern: not a regular expression"),
        ("words", "absent.txt", "is not a file"),
        ("fonts", "absent.ttf", "holds no fonts"),
    ],
)
def test_a_message_goes_to_its_field_in_the_pages_words(studio, sprites, key, text, words):
    refusal = studio(sprites).call("previews", {"preset": "plain", "settings": {key: text}}, 422)
    assert refusal["byKey"] == {key: refusal["message"]}
    assert words in refusal["message"]


def test_a_run_can_be_stopped_and_another_dataset_is_replaced_only_if_asked(studio, sprites):
    client = studio(sprites)
    endless = {"preset": "plain", "settings": SMALL | {"count": "9000"}, "out": "-data"}
    client.call("job", endless)
    assert "Wait for it" in client.call("job", endless, 422)["message"]
    client.job_when(lambda job: job["made"] > 0)
    stopped = client.call("job/stop", {})
    assert (stopped["state"], stopped["total"], stopped["hasReport"]) == ("stopped", 9000, False)
    assert stopped["made"] <= len(generated("-data")) < 9000

    before, other = generated("-data"), endless | {"settings": TINY | {"seed": "1"}}
    client.call("job", other)
    assert client.finished_job()["mayOverwrite"]
    assert generated("-data") == before
    client.call("job", other | {"overwrite": True})
    assert client.finished_job()["message"].startswith("2 images")
    assert generated("-data") == shown(client, client.call("previews", other))
    assert client.request("report?out=-data") == (200, Path("-data/report.html").read_bytes())

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

import synthdet

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(script, *arguments):
    done = subprocess.run([sys.executable, EXAMPLES / script, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_masks():
    runpy.run_path(EXAMPLES / "masks.py")
    assert Image.open("masks.png").size == (2048, 800)


def test_inventory():
    objects = synthdet.Generator(recipe=EXAMPLES / "inventory.yaml")[0].annotation.objects
    assert min(each.box.top for each in objects) >= 0.7 * 720


@pytest.mark.parametrize(("recipe", "label"), [("answer-card", "A"), ("plates-in-scenes", "plate")])
def test_text_recipes(fonts, recipe, label):
    generator = synthdet.Generator(recipe=synthdet.load_recipe(EXAMPLES / f"{recipe}.yaml", fonts=fonts))
    assert generator[0].annotation.objects[0].label == label


def test_the_chinese_plate_has_seven_characters():
    try:
        generator = synthdet.Generator(recipe=EXAMPLES / "chinese-plate.yaml")
    except synthdet.SynthdetError as error:
        assert "No font that is installed" in str(error)
        pytest.skip("needs a font with Chinese")
    assert len(generator.classes) == 31 + 24 + 10 + 1
    for sample in generator.samples(range(20)):
        text = sample.annotation.objects[0].text
        assert (len(text), text[0].isascii(), text[1].isupper(), text[2:].isascii()) == (7, False, True, True)


def crops(name, chars, fonts):
    synthdet.generate(
        out=name, config="glyphs", chars=chars, fonts=fonts, count=24, size="320x320", object_size="0.1:0.14"
    )
    return synthdet.to_crops(name, size=20, margin=0.1, grey=True).folder


def test_maxent_learns_and_then_learns_more(fonts):
    first = json.loads(run("recognisers/maxent.py", crops("digits", "0-4", fonts), "--out", "a")[-1])
    later = json.loads(run("recognisers/maxent.py", crops("more", "0-4AK", fonts), "--start", "a", "--out", "b")[-1])
    assert min(first["accuracy"], later["accuracy"]) > 0.9
    assert 0.7 < later["log_loss_reduction"] < 1
    assert json.loads(Path("b/label_map.json").read_text()) == {label: n for n, label in enumerate("01234AK")}


def test_lvq_reads_a_scanned_page(fonts):
    scan = Image.new("L", (300, 150), 245)
    ImageDraw.Draw(scan).text((20, 20), "40-213\n3 0 4", 20, ImageFont.truetype(fonts[0], 40), spacing=20)
    scan.save("scan.png")
    assert run("recognisers/lvq.py", crops("digits", "0-4", fonts), "scan.png") == ["scan.png\t40213\t304"]


def test_the_fixed_length_reader_learns_from_the_generator(fonts, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "recognisers")
    import cnn

    monkeypatch.setattr(cnn, "REPLAYED", 4)
    monkeypatch.setattr(cnn, "FRESH", 4)
    generator = synthdet.Generator(config="plates", fonts=fonts, pattern="A7B")
    pictures = [each.bgr for each in generator[1000:1008]]
    assert cnn.train(generator, 3, steps=64).read(pictures) == ["A7B"] * 8

import json
from pathlib import Path

import pytest
from PIL import Image

from synthdet import Generator, SynthdetError, generate, to_coco, to_crops


@pytest.fixture
def plates(fonts):
    return generate(config="plates", pattern="[aA]{2}-[0-1]", fonts=fonts, count=12)


def rows(file):
    return [line.split("\t") for line in file.read_text(encoding="utf-8").splitlines()]


def test_line_crops_come_with_their_transcripts(plates):
    lines, generator = to_crops(plates.folder, lines=True).folder, Generator(recipe=plates.recipe)
    assert len(rows(lines / "labels.tsv")) == 12
    for path, text in rows(lines / "labels.tsv"):
        carrier = generator[int(Path(path).name[:8])].annotation.objects[0]
        assert (text, Image.open(lines / path).size) == (carrier.text, (carrier.box.width, carrier.box.height))
        assert [Path(path).name, text] in rows(lines / Path(path).parts[0] / "truth.tsv")


def test_character_crops_leave_out_the_carrier_and_keep_cases_apart(plates):
    crops = to_crops(plates.folder).folder
    assert len(rows(crops / "labels.tsv")) == 36
    folders = {label: path.split("/")[1].casefold() for path, label in rows(crops / "labels.tsv")}
    assert set(folders) == set("01Aa")
    assert len(set(folders.values())) == 4


def test_coco_keeps_the_transcript(plates):
    coco = json.loads((to_coco(plates.folder, split="100/0").folder / "train/_annotations.coco.json").read_text())
    assert [len(each["text"]) for each in coco["annotations"] if "text" in each] == [3] * 12


def test_lines_need_transcripts(dataset):
    with pytest.raises(SynthdetError, match="no transcripts"):
        to_crops(dataset, lines=True)

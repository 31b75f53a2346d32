"""A generated dataset that the user has corrected or added to."""

import json

import pytest
from helpers import SMALL, box, tree
from labelled import PHOTO, folder_of, rows_of, voc

from synthdet import SynthdetError, generate


def test_entries_for_the_users_own_photos_are_exported_and_survive_overwrite(sprites, dataset):
    entries = json.loads((dataset / "createml/annotations.json").read_text())
    entries.append({"image": "mine.jpg", "annotations": [box(30, 30, 40, 20)]})
    folder_of({"mine.jpg": PHOTO, "annotations.json": entries}, dataset / "createml")
    assert rows_of(dataset)["mine"] == ["cat 0.3 0.3 0.4 0.2"]
    before = tree(dataset)
    with pytest.raises(SynthdetError, match=r"your own images.*mine\.jpg"):
        generate(sprites, dataset, count=3, overwrite=True, **SMALL)
    assert tree(dataset) == before


@pytest.mark.parametrize(
    ("files", "label"),
    [
        ({"00000003.txt": "1 .5 .5 .5 .5", "classes.txt": "cat\ndog"}, "dog"),
        ({"00000003.txt": "2 .5 .5 .5 .5"}, "red"),
        ({"00000003.xml": voc("00000003.jpg", (25, 21, 72, 60), size=(96, 80))}, "cat"),
        ({"00000003.json": [{"image": "00000003.jpg", "annotations": [box(48, 40, 48, 40)]}]}, "cat"),
    ],
)
def test_a_correction_saved_beside_an_image_is_used_and_never_replaced(sprites, dataset, files, label):
    before = rows_of(dataset)
    folder_of(files, dataset / "createml")
    assert rows_of(dataset) == before | {"00000003": [f"{label} 0.5 0.5 0.5 0.5"]}
    with pytest.raises(SynthdetError, match=r"did not write .*00000003"):
        generate(sprites, dataset, count=40, overwrite=True, **SMALL)


def test_a_renamed_box_keeps_its_mask(dataset):
    before, listing = rows_of(dataset, task="segment"), dataset / "createml/annotations.json"
    listing.write_text(listing.read_text().replace('"red"', '"pink"'))
    renamed = {stem: [row.replace("red", "pink") for row in rows] for stem, rows in before.items()}
    assert rows_of(dataset, task="segment") == renamed != before

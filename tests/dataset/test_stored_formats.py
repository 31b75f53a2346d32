"""Dataset folders that earlier releases wrote."""

import json
import shutil
from pathlib import Path

import pytest

from synthdet import generate, to_coco
from synthdet.formats.opening import open_dataset

STORED = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("name", "stored"),
    [("format-1", "17da53d8abf704ad5739"), ("format-2", "d6970e1d74f1f9863ecd"), ("format-3", "03a32f5166d97f08e4bd")],
)
def test_the_fingerprints_that_exports_have_stored_stay_valid(name, stored):
    assert open_dataset(STORED / name).fingerprint == stored


def test_a_format_3_dataset_and_its_recipe_still_open():
    folder = shutil.copytree(STORED / "format-3", "old")
    annotations = list(open_dataset(folder).annotations())
    assert [each.group for each in annotations] == ["photo shelf.png"] * 2
    assert [(each.label, each.mask is None, each.angle) for each in annotations[0].objects] == [
        ("crate", True, None),
        ("flag", False, 38.28),
    ]
    read = json.loads((to_coco(folder).folder / "train/_annotations.coco.json").read_text())["annotations"]
    assert [each["bbox"] for each in read] == [[0, 3, 35, 35], [62, 39, 17, 20], [3, 19, 27, 27], [59, 34, 12, 12]]
    assert generate(out=folder, config="old/recipe.yaml").new_images == 0
    assert generate(out="again", config="old/recipe.yaml").classes == ("crate", "flag")

from collections import Counter
from pathlib import Path

import pytest
from helpers import SMALL, box, createml, yolo_rows, yolo_splits
from hypothesis import given, settings
from hypothesis import strategies as st

from synthdet import UsageError, generate, to_coco, to_crops, to_voc, to_yolo


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(50, 130), st.sampled_from(["1", "1:6"]))
def test_the_shares_hold_and_growth_moves_no_image(seed, count, objects):
    options = {"seed": seed, "size": "64x64", "objects": objects}
    made = to_yolo(generate(count=count, overwrite=True, **options).folder)
    splits, rows = yolo_splits(made.folder), yolo_rows(made.folder)
    assert list(made.images.values()) == pytest.approx([0.85 * count, 0.1 * count, 0.05 * count], abs=1.5)
    assert len({row.split()[0] for name in rows if splits[name] == "train" for row in rows[name]}) == 10
    assert splits.items() <= yolo_splits(to_yolo(generate(count=count + 30, **options).folder).folder).items()


def test_each_class_is_shared_out_alike():
    sizes = {"common": 100, "middling": 40, "rare": 20, "single": 1}
    entries = {f"{name}-{n}.png": [box(9, 9, 8, 8, name)] for name, size in sizes.items() for n in range(size)}
    splits = yolo_splits(to_yolo(createml(Path("data"), entries, (16, 16))).folder)
    counts = Counter((name.split("-")[0], split) for name, split in splits.items())
    assert [counts[name, "valid"] for name in sizes] == pytest.approx([10, 4, 2, 0], abs=1)
    assert counts["single", "train"] == 1


def test_valid_gets_an_image_if_one_can_be_spared(caplog):
    both = [box(9, 9, 8, 8, "cat"), box(50, 50, 8, 8, "dog")]
    assert to_yolo(createml(Path("two"), {"a.jpg": both[:1], "b.jpg": both})).images["valid"] == 1
    assert not caplog.text
    assert to_yolo(createml(Path("one"), {"a.jpg": both[:1], "b.jpg": both[1:]})).images["valid"] == 0
    assert "valid is empty" in caplog.text


def test_all_formats_share_one_split(sprites):
    folder = generate(sprites, count=30, **SMALL).folder
    splits = yolo_splits(to_yolo(folder, split="50/30/20").folder)
    assert {file.stem: file.parent.name for file in to_coco(folder).folder.glob("*/*.jpg")} == splits
    assert {file.stem[:8]: file.parts[-3] for file in to_crops(folder).folder.glob("*/*/*.png")} == splits
    valid = (to_voc(folder).folder / "ImageSets/Main/val.txt").read_text().split()
    assert valid == sorted(name for name in splits if splits[name] == "valid")
    assert len(valid) == 9


def test_exporting_a_grown_dataset_again_keeps_its_split(sprites):
    before = yolo_splits(to_yolo(generate(sprites, count=20, **SMALL).folder, split="50/25/25").folder)
    after = yolo_splits(to_yolo(generate(sprites, count=40, **SMALL).folder).folder)
    assert before.items() <= after.items()
    assert Counter(after.values())["train"] == 20


@pytest.mark.parametrize("split", ["80/10/5", "a/b/c", "100", "0/50/50", "110/-10/0"])
def test_a_wrong_split_is_a_wrong_call(dataset, split):
    with pytest.raises(UsageError, match="add up to 100"):
        to_yolo(dataset, split=split)

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import box, createml, save, tree, yolo_rows, yolo_splits
from PIL import Image

from synthdet import SynthdetError, to_yolo

BOX, ROW = box(30, 30, 40, 20), "0 0.3 0.3 0.4 0.2"


def converted(entries, **options):
    return yolo_rows(to_yolo(createml(Path("data"), entries), **options).folder)


def listing(content, name="annotations.json"):
    save(Image.new("RGB", (100, 100)), Path("data/a.jpg"))
    Path("data", name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return "data"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("annotations.json", [{"image": "a.jpg", "annotations": [BOX]}]),
        ("apple.json", [{"imagefilename": "a.jpg", "annotation": [BOX]}]),
        ("turi.json", [{"path": "data/a.jpg", "annotation": BOX}]),
        ("annotions.json", [{"image": "a.jpg", "annotions": [BOX]}]),
        ("a.json", [{"image": "a.jpg", "verified": False, "annotations": [BOX]}]),
        ("one.JSON", {"image": ".\\A.JPG", "annotations": [box("30", "30.0", 40, 20)]}),
        ("twice.json", [{"image": "a.jpg", "annotations": [BOX, BOX]}] * 2),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_dialect_gives_the_same_row(name, content, encoding):
    saved = json.dumps(content, indent=1).replace("\n", "\r\n").encode(encoding)
    assert yolo_rows(to_yolo(listing(saved, name)).folder) == {"a": [ROW]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([{"image": "a.jpg"}], "has no boxes"),
        ([{"image": "a.jpg", "annotations": []}], "no boxes"),
        ([{"image": "a.jpg", "boxes": [BOX]}], "`boxes` where `annotations` should be"),
        ([{"image": "a.jpg", "annotations": [{"label": "cat"}]}], r"entry 1 \(a.jpg\): a box needs"),
        ([{"image": "a.jpg", "annotations": [box(float("nan"), 1, 1, 1)]}], "a box needs"),
        ([{"image": "a.jpg", "annotations": [box("30,5", 9, 9, 9)]}], "a box needs"),
        ([{"image": "a.jpg", "annotations": [box(9, 9, 9, 9, "a\tb")]}], "control character"),
        (b'[{"image": "a.jpg",]', "not valid JSON.*line 1"),
        ('[{"image": "é.jpg"}]'.encode("cp1252"), "Save it as UTF-8"),
        ({"name": "a package"}, "(?s)no labels in a known format.*CreateML.*COCO.*YOLO.*VOC"),
    ],
)
def test_a_faulty_file_is_explained(content, message):
    with pytest.raises(SynthdetError, match=message):
        to_yolo(listing(content))
    assert not Path("data/yolo").exists()


def test_boxes_are_clipped_or_dropped_and_counted(caplog):
    rows = converted({"a.jpg": [box(-5, 50, 30, 20), BOX, box(50, 50, 0, 10)], "b.jpg": []})
    assert rows == {"a": ["0 0.05 0.5 0.1 0.2", ROW], "b": []}
    assert "Clipped 1 box" in caplog.text
    assert "Dropped 1 box" in caplog.text


@pytest.mark.parametrize("suffix", ["jpg", "tif", "png"])
def test_boxes_refer_to_the_upright_picture(suffix):
    exif = Image.Exif()
    exif[274] = 6
    folder = createml(Path("data"), {f"a.{suffix}": [box(450, 300, 180, 120)]})
    save(Image.new("RGB", (1200, 1800)), folder / f"a.{suffix}", exif=exif)
    assert yolo_rows(to_yolo(folder).folder) == {"a": ["0 0.25 0.25 0.1 0.1"]}
    assert Image.open(next(folder.glob("yolo/*/images/*"))).size == (1800, 1200)


def test_alike_names_each_keep_their_own_label():
    names = ["person/a.jpg", "dog/a.jpg", "a.png", "images/b.jpg", "c.gif"]
    folder = createml(Path("data"), {name: [box(50, 50, 10 * n, 10)] for n, name in enumerate(names, 1)})
    for n, name in enumerate(names, 1):
        save(Image.new("RGB", (100, 100), (40 * n,) * 3), folder / name)
    images = list(to_yolo(folder).folder.glob("*/images/*"))
    assert len(images) == 5
    for image in images:
        width = float((image.parents[1] / "labels" / f"{image.stem}.txt").read_text().split()[3])
        assert (image.suffix != ".gif", np.mean(Image.open(image))) == (True, pytest.approx(400 * width, abs=2))


def test_accents_match_in_either_form():
    save(Image.new("RGB", (100, 100)), Path("data/é.jpg"))
    assert yolo_rows(to_yolo(listing([{"image": "e\u0301.jpg", "annotations": [BOX]}])).folder) == {"é": [ROW]}


def test_missing_and_outside_images_are_all_named():
    save(Image.new("RGB", (100, 100)), Path("x.jpg"))
    folder = listing([{"image": name, "annotations": [BOX]} for name in ("a.jpg", "gone.jpg", "../x.jpg")])
    before = tree(".")
    with pytest.raises(SynthdetError, match=r"(?s)`gone.jpg` is missing.*`\.\./x.jpg` is outside"):
        to_yolo(folder)
    assert tree(".") == before


def test_corners_stop_the_run_until_a_flag_settles_it():
    entries = {"a.jpg": [box(10, 20, 40, 20), box(2, 2, 50, 50), box(50, 50, 20, 20)]}
    with pytest.raises(SynthdetError, match=r"2 of 3 boxes .* but 0 if .* --anchor corner"):
        converted(entries)
    assert converted(entries, anchor="corner")["a"][0] == ROW
    assert converted(entries, anchor="centre")["a"][0] == "0 0.15 0.2 0.3 0.2"


def test_fractions_stop_the_run_until_a_flag_settles_it():
    entries = {"a.jpg": [box(0.3, 0.3, 0.4, 0.2)]}
    with pytest.raises(SynthdetError, match="--units fractions"):
        converted(entries)
    assert converted(entries, units="fractions") == {"a": [ROW]}


def test_one_file_an_image_is_merged():
    for name in "abc":
        createml(Path("data"), {f"{name}.jpg": [box(30, 30, 40, 20, name)]}, name=f"{name}.json")
    assert to_yolo("data").classes == ("a", "b", "c")


def test_existing_splits_are_kept_and_a_repeated_file_counts_once():
    for split, names in {"train": "ab", "valid": "cde", "test": "f"}.items():
        createml(Path("data", split), {f"{name}.jpg": [BOX] for name in names}, name="_annotations.createml.json")
    createml(Path("data/train"), {"a.jpg": [BOX], "b.jpg": [BOX]}, name="copy.json")
    made = to_yolo("data")
    assert (made.images, made.objects) == ({"train": 2, "valid": 3, "test": 1}, 6)


def test_augmented_copies_stay_in_one_split():
    folder = createml(Path("data"), {f"o{n}_jpg.rf.{copy}.jpg": [BOX] for n in range(12) for copy in "abcd"})
    splits = yolo_splits(to_yolo(folder).folder)
    assert len({(name.split(".")[0], split) for name, split in splits.items()}) == 12
    assert set(splits.values()) == {"train", "valid", "test"}


def test_an_images_own_file_corrects_the_list():
    createml(Path("data"), {"a.jpg": [BOX]}, name="a.json")
    assert converted({"a.jpg": [box(33, 30, 40, 20), box(80, 80, 9, 9)]}) == {"a": [ROW]}


def test_two_lists_that_disagree_are_an_error():
    createml(Path("data"), {"a.jpg": [box(32, 30, 40, 20, "dog")]}, name="copy.json")
    with pytest.raises(SynthdetError, match="label one object"):
        converted({"a.jpg": [BOX]})


def test_a_missing_image_is_not_taken_for_its_namesake():
    (createml(Path("data/valid"), {"a.jpg": [BOX]}) / "a.jpg").unlink()
    with pytest.raises(SynthdetError, match="is missing"):
        converted({"a.jpg": [BOX]})


def test_a_lone_test_split_is_split_afresh():
    assert (
        to_yolo(createml(Path("data"), {f"{n}.jpg": [BOX] for n in range(20)}, name="test.json")).images["train"] == 17
    )


def test_a_yolo_folder_keeps_its_own_names_and_names_stray_labels(caplog):
    folder = to_yolo(createml(Path("data"), {"a.jpg": [BOX]}), "theirs").folder
    (folder / "train/labels/b.jpg.txt").write_text(ROW)
    Path("names.txt").write_text("dog")
    again = to_yolo(folder, "again", classes="names.txt")
    assert (again.classes, yolo_rows(again.folder)) == (("cat",), {"a": [ROW]})
    assert "b.jpg.txt" in caplog.text

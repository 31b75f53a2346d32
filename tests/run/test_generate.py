import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SMALL, drawn, save, tree
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import synthdet
from synthdet import SynthdetError, generate


def test_the_files_are_the_generators_images(sprites):
    made = generate(sprites, per_class=2, settings={"format": "png"}, **SMALL)
    generator = synthdet.Generator(recipe=made.recipe)
    entries = json.loads(Path("output/createml/annotations.json").read_text())
    assert len(entries) == made.images == len(list(Path("output/createml").iterdir())) - 1 == 6
    for index, entry in enumerate(entries):
        assert list(entry) == ["image", "annotations"]
        assert np.array_equal(Image.open(f"output/createml/{entry['image']}"), generator[index].pixels)


@settings(max_examples=3)
@given(st.integers(0, 2**32), st.integers(2, 3), st.booleans())
def test_one_worker_equals_many(every_effect, seed, workers, with_effects):
    options = {"config": every_effect if with_effects else None, "seed": seed, "count": 130, "overwrite": True}
    generate(out="one", workers=1, **options, **SMALL)
    generate(out="many", workers=workers, **options, **SMALL)
    assert tree("one") == tree("many")


@settings(max_examples=6)
@given(st.integers(1, 140), st.sets(st.integers(0, 139), max_size=3))
def test_a_grown_and_mended_dataset_equals_a_fresh_one(sprites, first, lost):
    shutil.rmtree("grown", ignore_errors=True)
    generate(sprites, "fresh", count=140, **SMALL)
    generate(sprites, "grown", count=first, **SMALL)
    for index in lost:
        Path(f"grown/createml/{index:08d}.jpg").unlink(missing_ok=True)
    generate(sprites, "grown", count=140, **SMALL)
    assert tree("grown/createml") == tree("fresh/createml")


def test_a_finished_run_makes_nothing_again(sprites, dataset):
    assert generate(sprites, dataset, count=40, **SMALL).new_images == 0
    assert generate(sprites, dataset, count=45, **SMALL).new_images == 5


@pytest.mark.parametrize("preset", ["plain", "photo", "screen"])
def test_the_saved_recipe_reproduces_the_run(sprites, preset):
    generate(sprites, "first", config=preset, per_class=2, seed=7, settings={"class_weights.red": 2}, **SMALL)
    generate(out="second", config="first/recipe.yaml")
    assert tree("first") == tree("second")


@pytest.mark.parametrize(
    ("change", "named"),
    [({"count": 39}, "count: it has 40"), ({"seed": 1}, "seed: was 0, now 1"), ({"config": "photo"}, "camera.noise")],
)
def test_another_dataset_is_refused_by_name(sprites, dataset, change, named):
    before = tree(dataset)
    with pytest.raises(SynthdetError, match=f"(?s){named}.*--overwrite"):
        generate(sprites, dataset, **{"count": 40, **SMALL, **change})
    assert tree(dataset) == before


def test_sprites_count_by_content_not_by_place(sprites, dataset):
    moved = Path(shutil.copytree(sprites, "moved"))
    assert generate(moved, dataset, count=40, **SMALL).new_images == 0
    save(drawn("ellipse", (0, 0, 50, 50)), moved / "red.png")
    with pytest.raises(SynthdetError, match=r"changed: red\.png"):
        generate(moved, dataset, count=40, **SMALL)


def test_other_library_versions_cannot_extend_it(sprites, dataset, monkeypatch):
    monkeypatch.setattr(np, "__version__", "9.9")
    assert generate(sprites, dataset, count=40, **SMALL).new_images == 0
    with pytest.raises(SynthdetError, match=r"numpy: was .*, now 9\.9"):
        generate(sprites, dataset, count=41, **SMALL)


def test_overwrite_spares_all_but_the_dataset_and_names_stale_exports(sprites, dataset, caplog):
    synthdet.to_yolo(dataset)
    for name in ("runs/train/best.pt", "notes.txt", "createml/mine.jpg", "createml/00000099.jpg"):
        (dataset / name).parent.mkdir(parents=True, exist_ok=True)
        (dataset / name).write_text("mine")
    kept = {
        name: sum for name, sum in tree(dataset).items() if name.startswith("yolo") or sum == tree(dataset)["notes.txt"]
    }
    generate(sprites, dataset, count=3, seed=1, overwrite=True, settings={"format": "png"}, **SMALL)
    assert kept.items() <= tree(dataset).items()
    assert len(list((dataset / "createml").iterdir())) == 3 + 1 + 2
    assert "yolo is out of date" in caplog.text


@pytest.mark.parametrize("name", ["recipe.yaml", "createml/annotations.json", "createml/00000001.jpg"])
def test_a_users_file_in_the_way_is_never_replaced(sprites, name):
    Path("output/createml").mkdir(parents=True)
    Path("output", name).write_text("mine")
    with pytest.raises(SynthdetError, match="did not write"):
        generate(sprites, count=2, overwrite=True)
    assert list(tree("output")) == [name]


def test_corrected_labels_are_exported_and_not_overwritten(sprites, dataset):
    listing = dataset / "createml/annotations.json"
    listing.write_text(listing.read_text().replace('"red"', '"pink"'))
    assert synthdet.to_yolo(dataset).classes == ("blue", "green", "red", "pink")
    with pytest.raises(SynthdetError, match="has been edited"):
        generate(sprites, dataset, count=41, **SMALL)


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text("import synthdet\nprint(synthdet.generate(count=70, size='64x64', workers=2).images)")
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout == "70\n"


def test_a_format_1_dataset_and_its_recipe_still_open():
    folder = shutil.copytree(Path(__file__).parents[1] / "format-1", "old")
    entries = json.loads(Path("old/createml/annotations.json").read_text())
    coco = synthdet.to_coco(folder, split="100/0").folder / "train/_annotations.coco.json"
    read = json.loads(coco.read_text())["annotations"]
    assert [each["bbox"][2] for each in read] == [
        box["coordinates"]["width"] for e in entries for box in e["annotations"]
    ]
    assert all(each["segmentation"]["counts"] for each in read)
    assert generate(out="again", config="old/recipe.yaml").images == len(entries)


def test_a_format_2_dataset_and_its_recipe_still_open():
    folder = shutil.copytree(Path(__file__).parents[1] / "format-2", "old")
    rows = (synthdet.to_crops(folder, lines=True).folder / "labels.tsv").read_text().splitlines()
    assert [row.split("\t")[1] for row in rows] == ["A1", "A1"]
    assert generate(out="again", config="old/recipe.yaml").classes == ("1", "A", "plate")


def test_a_finished_format_1_dataset_is_left_as_it_is(caplog):
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "format-1", "old"))
    synthdet.to_yolo(folder)
    before = tree(folder)
    made = generate(out=folder, config="old/recipe.yaml")
    assert (made.new_images, made.objects, tree(folder)) == (0, 6, before)
    assert "out of date" not in caplog.text


def test_a_disk_that_is_too_small_is_refused_before_anything_changes(sprites, dataset, monkeypatch):
    before, usage = tree(dataset), shutil.disk_usage(".")._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(SynthdetError, match=r"needs about .* GB"):
        generate(sprites, dataset, count=10**7, overwrite=True, **SMALL)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**4))
    with pytest.raises(SynthdetError, match=r"needs about .* GB"):
        synthdet.to_yolo(dataset)
    assert tree(dataset) == before


def test_later_images_share_scenery_yet_depend_only_on_their_index():
    generator = synthdet.Generator(recipe=synthdet.load_recipe("photo", **SMALL))
    together = [sample.bgr for sample in generator.samples(range(4000, 4012))]
    assert all(np.array_equal(generator[4000 + n].bgr, together[n]) for n in (11, 0, 9, 3))
    assert len({pixels.tobytes() for pixels in together}) == 12


@pytest.mark.parametrize(("first", "are_alike"), [(248, False), (256, True)])
def test_eight_neighbours_share_scenery_after_the_first_images(first, are_alike):
    keys = {"size": "96x96", "objects": 1, "object_size": 0.05, "background": {"kind": "texture"}}
    means = [each.pixels.mean(axis=(0, 1)) for each in synthdet.Generator(recipe=keys).samples(range(first, first + 8))]
    assert (np.ptp(means, axis=0).max() < 25) == are_alike


def test_a_changed_image_is_not_exported_and_is_made_again(sprites, dataset):
    before = tree(dataset)
    Image.new("RGB", (48, 40)).save(dataset / "createml/00000007.jpg")
    with pytest.raises(SynthdetError, match="lost or changed"):
        synthdet.to_yolo(dataset)
    generate(sprites, dataset, count=40, **SMALL)
    assert tree(dataset) == before


def test_an_edited_recipe_is_not_undone(sprites, dataset):
    file = dataset / "recipe.yaml"
    file.write_text("# mine\n" + file.read_text().replace("seed: 0", "seed: 5"))
    with pytest.raises(SynthdetError, match=r"recipe\.yaml has been edited"):
        generate(sprites, dataset, count=41, **SMALL)
    assert generate(out=dataset, config=file, overwrite=True).recipe.seed == 5
    assert file.read_text().startswith("# mine")


def test_the_dataset_and_the_backgrounds_never_become_classes(sprites):
    folder = Path(shutil.copytree(sprites, "s"))
    photos = save(Image.new("RGB", (50, 50)), folder / "photos/a.jpg").parent
    assert generate(folder, count=3, backgrounds=photos, **SMALL).classes == ("blue", "green", "red")
    with pytest.raises(SynthdetError, match="a folder of its own"):
        generate(folder, folder)


@settings(max_examples=12)
@given(
    st.integers(0, 2**32), st.sampled_from(["256x160", "320x320", "64x16", "250x160"]), st.sampled_from([5, 90, 100])
)
def test_a_jpeg_decodes_as_one_encoded_the_ordinary_way(seed, size, quality):
    keys = {"quality": quality, "empty": 0.3, "layout.crop": True, "appearance.shadow": 0.5, "negatives.decoys": "0:1"}
    made = generate(count=4, seed=seed, size=size, objects="1:3", settings=keys, overwrite=True)
    generator = synthdet.Generator(recipe=made.recipe)
    for index in range(4):
        cv2.imwrite("ordinary.jpg", generator[index].bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
        assert np.array_equal(Image.open(f"output/createml/{index:08d}.jpg"), Image.open("ordinary.jpg"))


@pytest.mark.parametrize("has_thread", [False, True])
def test_workers_of_a_script_that_has_used_opencv_give_the_same_bytes(sprites, has_thread):
    """On Linux they are forked, unless the script has another thread."""
    script = f"""
import threading, cv2, numpy, synthdet
cv2.resize(numpy.zeros((2000, 2000, 3), "u1"), (3000, 3000))  # which starts its pool of threads
if {has_thread}:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
synthdet.generate({str(sprites)!r}, "two", config="photo", count=130, size="160x128", workers=2)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)
    synthdet.generate(sprites, "one", config="photo", count=130, size="160x128", workers=1)
    assert tree("one/createml") == tree("two/createml")

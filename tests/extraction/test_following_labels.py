"""Sprites follow their labels, and classes keep their names and numbers."""

import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SMALL, cli, drawn, save
from labelled import folder_of, scene, yolo_files
from PIL import Image

import synthdet
from synthdet import SynthdetError, extract, generate
from synthdet.core.system.files import PRESETS
from synthdet.detector.data.leaks import check_not_trained_on
from synthdet.detector.data.real import open_real
from synthdet.detector.data.splits import in_splits
from synthdet.formats.opening import open_dataset


def square(left, number=0):
    """A polygon of 30x30 pixels."""
    x, right = left / 100, left / 100 + 0.3
    return f"{number} {x} 0.2 {right} 0.2 {right} 0.5 {x} 0.5"


def in_use(folder="sprites"):
    return sorted(file.relative_to(folder).as_posix() for file in Path(folder).glob("[!.]*/*.png"))


def move_to_val(stem):
    for kind, suffix in (("images", "jpg"), ("labels", "txt"), ("masks", "png")):
        if (file := Path(f"data/{kind}/train/{stem}.{suffix}")).exists():
            file.rename(f"data/{kind}/val/{file.name}")


def painted(radius):
    return Image.fromarray(cv2.circle(np.zeros((100, 100), np.uint8), (50, 50), radius, 255, -1))


def check_scoring_on_val(made):
    check_not_trained_on(open_real(Path("real"), {}, is_reader=False), in_splits(open_dataset(made.folder)))


@pytest.mark.parametrize("case", ["whole", "train only", "corrected mask", "rescued", "renamed"])
def test_a_photo_that_is_moved_to_val_loses_its_sprites_and_is_still_known(case, segmenter):
    images = ["images/train/a.jpg", "images/train/b.jpg", "images/val/c.jpg"]
    if case == "corrected mask":
        folder_of({name: scene(name) for name in images} | {f"masks/{name[7:-3]}png": painted(25) for name in images})
    else:
        folder_of(yolo_files(*images, row=square(20)) | {"classes.txt": "cat"})
    if case == "rescued":
        folder_of({"labels/train/a.txt": square(0)})  # which the frame cuts
    place = "data/images/train" if case == "train only" else "data"
    extract(place, model=segmenter)
    if case in ("rescued", "renamed"):
        next(Path("sprites").rglob("a.png")).rename("sprites/cat/mine.png")
    assert len(in_use()) == 2
    before = generate("sprites", "before", count=8, **SMALL)
    if case == "corrected mask":
        folder_of({"masks/train/a.png": painted(28)})
    move_to_val("a")
    assert extract(place, model=segmenter).set_aside == {"now held out": 1}
    assert [Path(name).name for name in in_use()] == ["b.png"]

    folder_of({"a.jpg": Path("data/images/val/a.jpg").read_bytes(), "a.txt": square(20), "classes.txt": "cat"}, "real")
    with pytest.raises(SynthdetError, match="was cut from"):
        check_scoring_on_val(before)
    check_scoring_on_val(generate("sprites", "after", count=8, **SMALL))


@pytest.mark.parametrize(
    "rows", [[square(10)], [square(10), square(62, 1)], []], ids=["deleted", "moved", "all deleted"]
)
def test_a_sprite_whose_label_is_deleted_or_moved_is_set_aside_until_it_is_back(rows, segmenter):
    original = {"a.txt": f"{square(10)}\n{square(60, 1)}"}
    folder_of(yolo_files("a.jpg", "b.jpg", row=square(30)) | original | {"classes.txt": "cat\ndog"})
    extract("data", model=segmenter)
    first, dog = in_use(), Path("sprites/dog/a_1.png").read_bytes()
    folder_of({"a.txt": "\n".join(rows)})
    extract("data", model=segmenter)
    assert len(in_use()) == len(rows) + 1
    assert dog not in [Path("sprites", name).read_bytes() for name in in_use()]
    assert generate("sprites", count=2, **SMALL).classes == (("cat", "dog") if len(rows) == 2 else ("cat",))
    folder_of(original)
    extract("data", model=segmenter)
    assert (len(in_use()), dog in [Path("sprites", name).read_bytes() for name in in_use()]) == (len(first), True)


def test_the_sprite_of_a_photo_that_has_left_the_dataset_is_set_aside(segmenter):
    folder_of(yolo_files("a.jpg", "b.jpg", "c.jpg", row=square(30)) | {"classes.txt": "cat"})
    extract("data", model=segmenter)
    Path("data/a.txt").unlink(), Path("data/b.txt").unlink()
    assert extract("data", model=segmenter).set_aside == {"no longer labelled so": 2}
    assert in_use() == ["cat/c.png"]


def test_another_dataset_s_labels_of_the_same_photo_take_no_sprite_away(segmenter):
    for name, row in {"cats": square(10), "dogs": square(60)}.items():
        extract(folder_of({"a.jpg": scene(0), "a.txt": row, "classes.txt": name}, name), model=segmenter)
    assert in_use() == ["cats/a.png", "dogs/a.png"]


@pytest.mark.parametrize("classes", [("car", "train"), ("real",), ("confusion", "real"), ("fake", "real")])
def test_classes_keep_their_names(classes, segmenter):
    for number, (label, name) in enumerate((label, name) for label in classes for name in ("red", "steam")):
        save(drawn("ellipse", (10, 10, 80, 60), (50 * number, 99, 0)), Path("photos", label, f"{name}.png"))
    for _ in range(2):
        assert tuple(extract("photos", model=segmenter).sprites) == classes
    assert generate("sprites", count=2, **SMALL).classes == classes


def test_one_class_of_an_extracted_folder_is_one_class(segmenter):
    folder_of(yolo_files("a.jpg", "b.jpg", "c.jpg", row=square(20)) | {"classes.txt": "hazelnut"})
    extract("data", model=segmenter)
    assert generate("sprites/hazelnut", backgrounds="data", count=2, **SMALL).classes == ("hazelnut",)


@pytest.mark.parametrize("is_from_0_5", [False, True])
def test_a_new_class_takes_no_earlier_one_s_number(sprites, is_from_0_5, caplog):
    mine = shutil.copytree(sprites, Path("mine"))
    recipe = generate(mine, count=2, **SMALL).folder / "recipe.yaml"
    if is_from_0_5:
        recipe.write_text(recipe.read_text().replace("classes: [blue, green, red]", "classes: []"))
    else:
        recipe = shutil.copy(recipe, "kept.yaml")
    save(drawn("ellipse", (0, 0, 99, 50)), mine / "candy/a.png")
    assert generate(out="second", config=recipe).classes == ("blue", "green", "red", "candy")
    (mine / "green.png").unlink()
    assert generate(out="third", config=recipe).classes == ("blue", "red", "candy")
    assert "Nothing has the class green any more" in caplog.text


def test_a_class_that_the_backgrounds_never_label_is_pointed_out(sprites, caplog):
    generate(sprites, backgrounds=folder_of(yolo_files("a.jpg") | {"classes.txt": "red"}), count=2, **SMALL)
    assert "never name blue, green. Any that those photos show is taught as background" in caplog.text


def test_like_counts_the_objects_that_the_backgrounds_bring(sprites):
    places = [f"0 {0.14 + 0.24 * (n % 4)} {0.2 + 0.3 * (n // 4)} 0.11 0.11" for n in range(12)]
    files = {f"{n}.jpg": scene(n, (240, 240)) for n in range(10)} | {"classes.txt": "red"}
    folder = folder_of(files | {f"{n}.txt": "\n".join(places[: 8 + n % 5]) for n in range(10)})
    made = generate(sprites, config="photo", backgrounds=folder, like=folder, count=60)
    counts = [len(each.objects) for each in open_dataset(made.folder).annotations()]
    assert (8 <= np.mean(counts) <= 13, max(counts) <= 17) == (True, True)
    assert "Crowded images" not in [each.title for each in synthdet.report(made.folder).findings]


FRAMES = [np.asarray(drawn("polygon", [(0, 0), (29, 5), (9, 19)], (60 * n, 200, 40), (30, 20))) for n in range(4)]


def sprites_of(made):
    return sorted(
        np.asarray(Image.open(file).convert("RGBA")).tobytes() for files in made.sprites.values() for file in files
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", ["hash", "array", "multipack"])
def test_an_atlas_gives_each_frame_though_they_touch(kind, encoding, segmenter):
    sheet = np.zeros((30, 110, 4), np.uint8)
    sheet[:20, :90], sheet[:, 90:] = np.hstack(FRAMES[:3]), np.rot90(FRAMES[3], -1)
    frames = [{"frame": {"x": 30 * n, "y": 0, "w": 30, "h": 20}, "rotated": n == 3} for n in range(4)]
    atlas = {
        "hash": {"frames": {f"{n}.png": each for n, each in enumerate(frames)}, "meta": {"image": "hero.png"}},
        "array": {"frames": frames, "meta": {"image": "C:\\art\\hero.png"}},
        "multipack": {"textures": [{"image": "hero.png", "frames": frames}]},
    }[kind]
    folder_of({"hero.png": Image.fromarray(sheet), "atlas.json": json.dumps(atlas).encode(encoding)})
    assert sprites_of(extract("data/hero.png", model=segmenter)) == sorted(each.tobytes() for each in FRAMES)


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_an_animation_gives_each_distinct_frame(suffix, segmenter):
    first, *rest = map(Image.fromarray, [*FRAMES, FRAMES[1]])
    save(
        first,
        Path(f"data/hero.{suffix}"),
        save_all=True,
        append_images=rest,
        lossless=True,
        disposal=1 + (suffix == "gif"),
    )
    assert sprites_of(extract("data", model=segmenter)) == sorted(each.tobytes() for each in FRAMES)


def test_a_kill_while_the_contact_sheet_is_written_stops_no_later_run(segmenter, monkeypatch):
    save(drawn("ellipse", (10, 10, 80, 60)), Path("photos/egg.png"))
    write = Image.Image.save

    def die_on_a_jpeg(picture, file, **options):
        if str(file).endswith(".jpg"):
            Path(file).touch()
            raise KeyboardInterrupt
        write(picture, file, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Image.Image, "save", die_on_a_jpeg)
        extract("photos", model=segmenter)
    assert Image.open(extract("photos", model=segmenter).contact_sheet).width > 0


def test_the_folder_is_listed_no_more_often_for_more_classes(segmenter, monkeypatch):
    listings, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda folder: listings.append(folder.name) or iterdir(folder))
    for number in range(12):
        save(drawn("ellipse", (10, 10, 80, 60), (number, 0, 0)), Path(f"photos/{chr(97 + number)}.png"))
    extract("photos", model=segmenter)
    assert listings.count("sprites") <= 2


@pytest.mark.parametrize("preset", ["photo", "screen"])
def test_a_copy_of_a_preset_works_as_the_preset_does(preset, sprites):
    copy = Path(shutil.copy(PRESETS[preset], "mine.yaml"))
    ours, theirs = (synthdet.Generator(sprites, config, size=96)[0] for config in (copy, preset))
    assert np.array_equal(ours.bgr, theirs.bgr)
    copy.write_text(copy.read_text() + "quality: 50\nformat: png\n")
    with pytest.raises(synthdet.UsageError, match=r"^quality would be ignored[^\n]*$"):
        synthdet.Generator(sprites, copy)


@pytest.mark.skipif(os.name == "nt", reason="its shells quote otherwise")
def test_a_path_in_a_printed_command_is_quoted(sprites):
    name = "a $(touch x)"
    folder_of(yolo_files("a.jpg"), name)
    said = cli("generate", name, status=1) + cli("generate", sprites, "--backgrounds", name, status=1)
    shutil.rmtree(name)
    generate(sprites, name, count=2, **SMALL)
    Path(name, "recipe.yaml").write_text(Path(name, "recipe.yaml").read_text().replace("seed: 0", "seed: 1"))
    said += cli("generate", sprites, "--out", name, "--count", 2, "--size", "96x80", "--objects", "1:4", status=1)
    Path(name, "createml/00000000.jpg").unlink()
    said += cli("to-yolo", name, status=1) + cli("extract", name, "--out", f"{name}/in", status=2)
    for command in ("extract '", "to-yolo '", "add --config '", "generate --config '", f"--out '{name}'"):
        assert command in said

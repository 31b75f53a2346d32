"""`auto`, with a fake trainer that detects pure colours."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import COLOURS, cli, drawn, save, tree
from PIL import Image
from typer.testing import CliRunner

import synthdet
from synthdet.cli.app import app

FEW = {"count": 24, "size": "96x96"}


def typed(*words):
    """In this process, where the trainer is the fake."""
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def commands_in(said):
    return [shlex.split(line, comments=True)[2:] for line in said.splitlines() if line.startswith("$ synthdet")]


def labelled_photos(folder, numbers):
    """With polygons, so that no segmentation model is needed."""
    for number in numbers:
        greys = np.random.default_rng(number).integers(70, 190, (6, 8), np.uint8)
        pixels = np.array(Image.fromarray(greys).resize((160, 120), Image.Resampling.BILINEAR).convert("RGB"))
        name, left = list(COLOURS)[number % 3], 10 + 3 * (number % 24)
        pixels[30:90, left : left + 60] = COLOURS[name]
        pixels[50:54, left + 20 : left + 24] -= np.uint8(number) * (pixels[50, left] > 0)  # no two are alike
        save(pixels, Path(folder, f"photo{number}.png"))
        corners = [[left, 30], [left + 60, 30], [left + 60, 90], [left + 8, 90], [left, 82]]
        shape = {"label": name, "points": corners, "shape_type": "polygon"}
        labels = {"shapes": [shape], "imagePath": f"photo{number}.png", "imageWidth": 160, "imageHeight": 120}
        Path(folder, f"photo{number}.json").write_text(json.dumps(labels))
    return Path(folder)


def test_sprites_become_weights_an_onnx_file_and_a_page(fake, sprites):
    before = tree(sprites)
    made = synthdet.auto(sprites, **FEW)
    assert all(file.is_file() and file.parts[0] == "auto" for file in (made.weights, made.onnx, made.page))
    assert (synthdet.Detector("auto").file, tree(sprites)) == (made.weights, before)
    assert synthdet.to_yolo("auto").folder == Path("auto/dataset/yolo")
    (job,) = fake.jobs
    recipe = job.dataset.recipe
    assert (job.settings.model, recipe.object_size, recipe.rotation) == ("dinov2", (0.06, 0.7), (-180, 180))


def test_the_printed_commands_make_the_same_dataset_and_run(fake, sprites):
    real = labelled_photos("my real", range(3))
    said = typed("auto", sprites, "--count", 24, "--set", "classes=[red, green]", "--real", real, "seed=4")
    assert [words[0] for words in commands_in(said)] == ["generate", "train", "export"]
    images = tree("auto/dataset/createml")
    shutil.rmtree("auto")
    for words in commands_in(said):
        typed(*words)
    assert (tree("auto/dataset/createml"), fake.jobs[0].settings) == (images, fake.jobs[1].settings)
    assert f"Report: {Path('auto/dataset/runs/train/real/report.html')}" in said


@pytest.mark.parametrize(
    ("options", "sizes", "angle", "upright"),
    [
        ({"object_size": "0.2:0.3", "rotation": 10}, (0.2, 0.3), 10, 0),
        ({"config": "screen"}, (0.05, 0.2), 0, 0),
        ({"config": {"extends": "photo", "rotation": 40}}, (0.1, 0.3), 40, 0),
        ({"settings": {"object_size": "0.2:0.3", "pose.upright": 0.9}}, (0.2, 0.3), 180, 0.9),
    ],
)
def test_the_users_options_override_its_choices(fake, sprites, options, sizes, angle, upright):
    synthdet.auto(sprites, model="mobilenet", **FEW, **options)
    recipe = fake.jobs[0].dataset.recipe
    assert (recipe.object_size, recipe.rotation[1], recipe.pose.upright) == (sizes, angle, upright)
    assert fake.jobs[0].settings.model == "mobilenet"


def test_it_carries_on_after_a_stop_and_after_pruning_and_otherwise_repeats_nothing(fake, sprites):
    mine, fake.is_interrupted = shutil.copytree(sprites, Path("mine")), True
    with pytest.raises(KeyboardInterrupt):
        synthdet.auto(mine, **FEW)
    made = synthdet.auto(mine, **FEW)
    assert (synthdet.auto(mine, **FEW), [job.run.name for job in fake.jobs]) == (made, ["train", "train"])
    (mine / "red.png").unlink()
    pruned = synthdet.auto(mine, **FEW)
    assert (synthdet.Detector("auto").classes, pruned.onnx != made.onnx) == (("blue", "green"), True)


def test_a_run_that_was_abandoned_is_never_resumed(fake, sprites, monkeypatch):
    fake.is_interrupted = True
    with pytest.raises(KeyboardInterrupt):
        synthdet.auto(sprites, **FEW)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(fake, "schedule", None)  # so that it stops before its own run exists
        synthdet.auto(sprites, seed=1, **FEW)
    assert synthdet.auto(sprites, seed=1, **FEW).weights.parents[1].name == "train-2"


def test_a_labelled_folder_may_grow_until_some_of_it_is_held_out(fake):
    assert synthdet.auto(labelled_photos("photos", range(14)), count=24).real is None
    assert synthdet.auto(labelled_photos("photos", range(14, 24)), count=24).real.images == 6


def test_corrected_labels_and_other_peoples_folders_are_never_replaced(fake, sprites):
    synthdet.auto(sprites, **FEW)
    listing = Path("auto/dataset/createml/annotations.json")
    listing.write_text(listing.read_text().replace('"red"', '"green"'))
    before = tree("auto/dataset")
    with pytest.raises(synthdet.SynthdetError, match="have been edited"):
        synthdet.auto(sprites, seed=1, **FEW)
    with pytest.raises(synthdet.SynthdetError, match="did not write it"):
        synthdet.auto(sprites, "auto/dataset", **FEW)
    assert tree("auto/dataset") == before


def test_labelled_photos_are_held_out_before_anything_is_cut_from_them(fake):
    photos = labelled_photos("photos", range(24))
    said = typed("auto", photos, "--count", 48)
    assert [words[0] for words in commands_in(said)][:4] == ["to-coco", "extract", "generate", "train"]
    held_out = {file.stem for file in Path("auto/photos/valid").glob("*.png")}
    cut = {file.stem for file in Path("auto/sprites").glob("*/*.png")}
    ours, alone = fake.jobs
    pasted_on = {Path(each.group).stem for each in ours.dataset.annotations() if "photo " in (each.group or "")}
    trained_alone = {Path(each.image).stem for each in alone.train.annotations()}
    assert (len(held_out), len(cut) > 0, len(pasted_on) > 0, len(trained_alone)) == (6, True, True, 18)
    assert held_out.isdisjoint(cut | pasted_on | trained_alone)
    assert "held-out photos is 1.00; from the photos alone, 1.00" in said
    assert (typed("auto", photos, "--count", 48).count("done already"), len(fake.jobs)) == (2, 2)


@pytest.mark.parametrize("has_real", [False, True])
def test_a_few_labelled_photos_are_all_used_and_give_the_sizes(fake, has_real):
    photos = labelled_photos("photos", range(9))
    before = tree(photos)
    made = synthdet.auto(photos, count=24, real=labelled_photos("real", [40]) if has_real else None)
    recipe = fake.jobs[0].dataset.recipe
    assert (made.photos_alone, made.real is not None, tree(photos)) == (None, has_real, before)
    assert (recipe.size, recipe.class_sizes.keys()) == ((160, 120), COLOURS.keys())


def test_opaque_photos_are_cut_out_first(fake):
    for name in COLOURS:
        shape = drawn("ellipse", (30, 30, 130, 110), COLOURS[name], (160, 140))
        save(shape.convert("RGB"), Path("photos/images", name, "a.jpg"))
        save(shape.getchannel("A"), Path("photos/masks", name, "a.png"))
    assert commands_in(typed("auto", "photos", "--count", 24))[0][:2] == ["extract", "photos"]
    assert fake.jobs[0].dataset.classes == ("blue", "green", "red")


@pytest.mark.parametrize("words", [["absent"], ["SPRITES", "--real", "absent"], ["SPRITES", "--unlabelled", "absent"]])
def test_a_wrong_path_is_named_before_anything_is_written(sprites, words):
    assert "absent" in cli("auto", *(sprites if word == "SPRITES" else word for word in words), status=1)
    assert not Path("auto").exists()

"""What `train` asks of the trainer, and what it refuses. The trainer here is a fake."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import SMALL, box, createml
from PIL import Image

import synthdet
from synthdet.detector.ultralytics.data import training_data


def interrupted(fake, train, *arguments, **options):
    fake.is_interrupted = True
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, **options)


def test_each_run_gets_a_folder_of_its_own_and_an_export_that_is_up_to_date(fake, dataset, sprites):
    first = synthdet.train(dataset)
    training_data(fake.jobs[0])
    synthdet.generate(sprites, dataset, count=60, **SMALL)
    second = synthdet.train(dataset / "createml")
    assert [each.weights.parents[1].name for each in (first, second)] == ["train", "train-2"]
    assert len(list(training_data(fake.jobs[1]).parent.glob("*/images/*"))) == 60
    assert (fake.jobs[0].schedule.epochs, fake.jobs[0].schedule.imgsz, fake.jobs[0].mirror) == (50, 96, False)


def test_an_export_that_was_moved_still_knows_its_recipe(fake, sprites):
    synthdet.generate(sprites, count=12, settings={"pose.mirror": True, "layout.close": 1}, size="96x80")
    synthdet.to_yolo("output", "elsewhere")
    shutil.rmtree("output")
    assert synthdet.train("elsewhere").is_synthetic
    assert (fake.jobs[0].mirror, fake.jobs[0].description.close_crop) == (True, (96, 80))
    assert training_data(fake.jobs[0]) == Path("elsewhere/data.yaml").resolve()
    assert images_of(fake.jobs[0].train) == sorted(file.name for file in Path("elsewhere/train/images").iterdir())


def test_objects_too_small_to_learn_are_named_with_a_size_that_serves(fake, dataset, sprites, caplog):
    synthdet.train(dataset)
    assert "pixels wide" not in caplog.text
    synthdet.train(synthdet.generate(sprites, "tiny", count=12, size="96x80", object_size=0.03).folder)
    assert "pixels wide" in caplog.text


def test_resume_keeps_the_options_that_the_run_began_with(fake, dataset, monkeypatch):
    createml(Path("real"), {"a.jpg": [box(9, 9, 8, 8, "red")]})
    interrupted(fake, synthdet.train, dataset, epochs=7, real="real", arguments={"lr0": 0.1})
    monkeypatch.chdir(dataset)
    with pytest.raises(synthdet.UsageError, match="own --epochs"):
        synthdet.train(dataset, resume=True, epochs=9)
    assert synthdet.train(dataset, resume=True, epochs=7).real.images == 1
    began, resumed = ((job.run.resolve(), job.settings, job.schedule) for job in fake.jobs)
    assert began == resumed
    with pytest.raises(synthdet.SynthdetError, match="no unfinished run"):
        synthdet.train(dataset, resume=True)


def test_a_run_that_the_last_release_began_resumes(fake, sprites):
    interrupted(fake, synthdet.train_stream, sprites, count=8, **SMALL)
    file = Path("stream/runs/train/unfinished.json")
    fingerprint = json.loads(file.read_text())["dataset"]
    file.write_text(json.dumps({"dataset": fingerprint, "options": {"model": "a.pt", "fresh_images": 8}}))
    synthdet.train("stream", resume=True, epochs=50)
    assert (fake.jobs[1].settings.model, fake.jobs[1].train.epoch_images) == ("a.pt", 8)


def test_a_run_does_not_resume_on_a_changed_dataset(fake, dataset, sprites):
    interrupted(fake, synthdet.train, dataset)
    synthdet.generate(sprites, dataset, count=60, **SMALL)
    with pytest.raises(synthdet.SynthdetError, match="has changed since"):
        synthdet.train(dataset, resume=True)


def test_a_stream_does_not_resume_on_other_settings_or_sprites(fake, sprites):
    mine = shutil.copytree(sprites, Path("mine"))
    interrupted(fake, synthdet.train_stream, mine, count=8, **SMALL)
    with pytest.raises(synthdet.SynthdetError, match="seed: was 0, now 9"):
        synthdet.train_stream(mine, count=8, seed=9, resume=True, **SMALL)
    red = (mine / "red.png").rename("red.png")
    Image.new("RGBA", (20, 20), "yellow").save(mine / "red.png")
    with pytest.raises(synthdet.SynthdetError, match=r"changed: red\.png"):
        synthdet.train("stream", resume=True)
    red.replace(mine / "red.png")
    synthdet.train_stream(mine, count=8, resume=True, **SMALL)
    assert fake.jobs[1].train.generator[99].annotation == fake.jobs[0].train.generator[99].annotation


def test_a_stream_builds_one_generator_and_stores_only_its_validation_images(fake, sprites, monkeypatch):
    built, build = [], synthdet.Generator.__init__
    monkeypatch.setattr(synthdet.Generator, "__init__", lambda *given, **more: built.append(build(*given, **more)))
    synthdet.train_stream(sprites, per_class=100, **SMALL)
    assert len(built) == 1
    assert (fake.jobs[0].train.epoch_images, len(list(Path("stream").glob("createml/*.jpg")))) == (300, 200)


def test_an_image_in_both_mix_and_real_is_refused(fake, dataset):
    for name, side in {"real": 96, "mix": 80}.items():
        folder = createml(Path(name), {f"{name}.jpg": [box(9, 9, 8, 8, "red")]})
        Image.open(dataset / "createml/00000001.jpg").resize((side, side)).save(folder / f"{name}.jpg")
    with pytest.raises(synthdet.SynthdetError, match="In both --real and --mix"):
        synthdet.train(dataset, real="real", mix="mix")


def test_real_images_are_scored_on_the_classes_that_the_detector_has(fake, dataset, caplog):
    createml(Path("real"), {"a.jpg": [box(9, 9, 8, 8, "red"), box(30, 30, 8, 8, "pink")]})
    assert list(synthdet.train(dataset, real="real").real.scores.classes) == ["red"]
    assert "no class named pink" in caplog.text


def photos(folder, names, seed=0):
    """A CreateML folder of different pictures, each with one `red` object."""
    createml(Path(folder), {name: [box(40, 40, 20, 20, "red")] for name in names})
    for number, name in enumerate(names):
        blocks = np.random.default_rng([seed, number]).integers(0, 256, (6, 6, 3), np.uint8)
        Image.fromarray(blocks).resize((100, 100), Image.Resampling.BICUBIC).save(Path(folder, name), quality=95)
    return Path(folder)


def images_of(dataset):
    return sorted(Path(each.image).name for each in dataset.annotations())


@pytest.mark.parametrize("export", [synthdet.to_createml, synthdet.to_yolo, synthdet.to_coco, synthdet.to_voc])
def test_mix_takes_any_format_and_never_a_held_out_image(fake, dataset, export):
    splits = {"train": ["a.jpg", "b.jpg"], "valid": ["c.jpg"], "test": ["d.jpg"]}
    for seed, (split, names) in enumerate(splits.items()):
        photos(f"mine/{split}", names, seed)
    synthdet.train(dataset, mix=export("mine", "exported").folder, real="mine/valid")
    assert (images_of(fake.jobs[0].mix.dataset), fake.jobs[0].mix.dataset.count) == (["a.jpg", "b.jpg"], 2)
    assert synthdet.train(dataset, real="exported").real.images == 4


def test_mix_leaves_out_what_an_earlier_export_held_out(fake, dataset):
    export = synthdet.to_yolo(photos("mine", [f"{number}.jpg" for number in range(10)]), split="60/20/20").folder
    synthdet.train(dataset, mix="mine")
    assert images_of(fake.jobs[0].mix.dataset) == sorted(file.name for file in export.glob("train/images/*"))


def test_training_follows_a_split_that_was_changed_in_another_export(fake, dataset):
    synthdet.to_yolo(dataset)
    held_out = {file.name for file in synthdet.to_coco(dataset, split="50/50").folder.glob("valid/*.jpg")}
    synthdet.train(dataset)
    assert set(images_of(fake.jobs[0].valid)) == held_out
    assert {file.name for file in training_data(fake.jobs[0]).parent.glob("valid/images/*")} == held_out


def test_a_background_is_not_scored_on_even_as_a_copy_or_after_it_was_moved(fake, sprites):
    backgrounds = photos("scenes", ["a.jpg", "b.jpg"])
    (backgrounds / "annotations.json").unlink()
    synthdet.generate(sprites, count=12, backgrounds=backgrounds, **SMALL)
    real = photos("real", ["x.jpg"], seed=1)
    synthdet.train("output", real=real)
    Image.open(backgrounds / "b.jpg").resize((80, 80)).save(real / "x.jpg", quality=90)
    with pytest.raises(synthdet.SynthdetError, match=r"backgrounds of output: .*x\.jpg \(as .*b\.jpg"):
        synthdet.train("output", real=real)
    (backgrounds / "b.jpg").replace(real / "x.jpg")
    with pytest.raises(synthdet.SynthdetError, match=r"backgrounds of output: .*x\.jpg"):
        synthdet.train("output", real=real)


def test_the_held_out_images_of_labelled_backgrounds_may_be_scored_on(fake, sprites):
    for seed, split in enumerate(("train", "valid")):
        photos(f"mine/{split}", [f"{split}{number}.jpg" for number in range(4)], seed)
    synthdet.generate(sprites, count=24, backgrounds="mine", **SMALL)
    assert synthdet.train("output", real="mine/valid").real.images == 4
    with pytest.raises(synthdet.SynthdetError, match="backgrounds of output"):
        synthdet.train("output", real="mine")


def test_a_stream_does_not_validate_on_the_labelled_photos_that_it_trains_on(fake, sprites):
    options = {"backgrounds": photos("mine", ["a.jpg", "b.jpg"]), "count": 48, **SMALL}
    synthdet.train_stream(sprites, settings={"background.photos": 0.5}, **options)
    job = fake.jobs[0]
    annotations = [job.train.generator[index].annotation for index in range(48)]
    free = [each.image for each in annotations if "photo" not in (each.group or "")]
    validated = Path(yaml.safe_load(training_data(job).read_bytes())["val"])
    assert images_of(job.valid) == sorted(file.name for file in validated.iterdir()) == free
    assert len(free) < 48
    with pytest.raises(synthdet.SynthdetError, match="none to validate on"):
        synthdet.train_stream(sprites, "other", settings={"background.photos": 1}, **options)


def test_mobilenet_trains_on_part_of_a_large_dataset(fake, dataset, monkeypatch):
    monkeypatch.setattr("synthdet.detector.ultralytics.schedule.USUAL_IMAGES", 40)
    synthdet.train(dataset, model="mobilenet")
    data = yaml.safe_load(training_data(fake.jobs[0]).read_bytes())
    listed = [Path(line) for line in Path(data["train"][0]).read_text().splitlines()]
    assert (fake.jobs[0].schedule.epochs, len(set(listed))) == (4, 10)
    assert {file.parent for file in listed} == {dataset.resolve() / "yolo/train/images"}


@pytest.mark.parametrize(("model", "shown"), [("mobilenet", 4 * 10), ("other.pt", 50 * (34 + 60))])
def test_many_real_images_keep_to_mobilenets_budget_and_are_otherwise_all_used(
    fake, sprites, monkeypatch, model, shown
):
    monkeypatch.setattr("synthdet.detector.ultralytics.schedule.USUAL_IMAGES", 40)
    synthdet.generate(sprites, count=40, **SMALL)
    synthdet.train("output", model=model, mix=photos("mine", [f"{number}.jpg" for number in range(60)]))
    places = map(Path, yaml.safe_load(training_data(fake.jobs[0]).read_bytes())["train"])
    counts = [len(list(place.iterdir()) if place.is_dir() else place.read_text().splitlines()) for place in places]
    assert fake.jobs[0].schedule.epochs * sum(counts) == pytest.approx(shown, rel=0.11)

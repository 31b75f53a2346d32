"""What `train` asks of the trainer, and what it refuses. The trainer here is a fake."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import SMALL, box, createml
from PIL import Image

import synthdet


def interrupted(fake, train, *arguments, **options):
    fake.is_interrupted = True
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, **options)


def test_each_run_gets_a_folder_of_its_own_and_an_export_that_is_up_to_date(fake, dataset, sprites):
    first = synthdet.train(dataset)
    synthdet.generate(sprites, dataset, count=60, **SMALL)
    second = synthdet.train(dataset / "createml")
    assert [each.weights.parent.name for each in (first, second)] == ["train", "train-2"]
    assert len(list(fake.jobs[1].export.glob("*/images/*"))) == 60
    assert (fake.jobs[0].schedule.epochs, fake.jobs[0].schedule.imgsz, fake.jobs[0].mirror) == (50, 96, False)


def test_an_export_that_was_moved_still_knows_its_recipe(fake, sprites):
    synthdet.generate(sprites, count=12, settings={"pose.mirror": True, "layout.close": 1}, **SMALL)
    synthdet.to_yolo("output", "elsewhere")
    shutil.rmtree("output")
    assert synthdet.train("elsewhere").is_synthetic
    assert (fake.jobs[0].export, fake.jobs[0].mirror, fake.jobs[0].close_crop) == (Path("elsewhere"), True, (96, 80))


def test_objects_too_small_to_learn_are_named_with_a_size_that_serves(fake, dataset, caplog):
    synthdet.train(dataset)
    assert "pixels wide" not in caplog.text
    synthdet.train(dataset, imgsz=32)
    assert "pixels wide" in caplog.text


def test_resume_keeps_the_options_that_the_run_began_with(fake, dataset, monkeypatch):
    createml(Path("real"), {"a.jpg": [box(9, 9, 8, 8, "red")]})
    interrupted(fake, synthdet.train, dataset, epochs=7, real="real", arguments={"lr0": 0.1})
    monkeypatch.chdir(dataset)
    with pytest.raises(synthdet.UsageError, match="own --epochs"):
        synthdet.train(dataset, resume=True, epochs=9)
    assert synthdet.train(dataset, resume=True, epochs=7).real.images == 1
    assert fake.jobs[0] == fake.jobs[1]
    with pytest.raises(synthdet.SynthdetError, match="no unfinished run"):
        synthdet.train(dataset, resume=True)


def test_a_run_that_the_last_release_began_resumes(fake, sprites):
    interrupted(fake, synthdet.train_stream, sprites, count=8, **SMALL)
    file = Path("stream/runs/train/unfinished.json")
    fingerprint = json.loads(file.read_text())["dataset"]
    file.write_text(json.dumps({"dataset": fingerprint, "options": {"model": "a.pt", "fresh_images": 8}}))
    synthdet.train("stream", resume=True, epochs=50)
    assert (fake.jobs[1].settings.model, fake.jobs[1].stream.epoch_images) == ("a.pt", 8)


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
    assert fake.jobs[1].stream.generator[99].annotation == fake.jobs[0].stream.generator[99].annotation


def test_a_stream_builds_one_generator_and_stores_only_its_validation_images(fake, sprites, monkeypatch):
    built, build = [], synthdet.Generator.__init__
    monkeypatch.setattr(synthdet.Generator, "__init__", lambda *given, **more: built.append(build(*given, **more)))
    synthdet.train_stream(sprites, per_class=100, **SMALL)
    assert len(built) == 1
    assert (fake.jobs[0].stream.epoch_images, len(list(Path("stream").glob("createml/*.jpg")))) == (300, 200)


def test_an_image_in_both_mix_and_real_is_refused(fake, dataset):
    for name, side in {"real": 96, "mix": 80}.items():
        folder = createml(Path(name), {f"{name}.jpg": [box(9, 9, 8, 8, "red")]})
        Image.open(dataset / "createml/00000001.jpg").resize((side, side)).save(folder / f"{name}.jpg")
    with pytest.raises(synthdet.SynthdetError, match="In both --real and --mix"):
        synthdet.train(dataset, real="real", mix="mix")


def test_real_images_are_scored_on_the_classes_that_the_detector_has(fake, dataset, caplog):
    createml(Path("real"), {"a.jpg": [box(9, 9, 8, 8, "red"), box(30, 30, 8, 8, "pink")]})
    synthdet.train(dataset, real="real")
    (scored,) = fake.validated
    assert scored.classes == ("blue", "green", "red")
    assert [each.label for annotation in scored.annotations() for each in annotation.objects] == ["red"]
    assert "no class named pink" in caplog.text

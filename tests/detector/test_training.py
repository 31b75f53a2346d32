import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from helpers import SMALL, box, createml, drawn, save, start, tree
from PIL import Image

import synthdet

TINY = ["--imgsz", "32", "plots=False"]


def test_generate_and_train_in_one_go(run):
    arguments = yaml.safe_load((run.folder / "output/runs/train/args.yaml").read_bytes())
    assert (arguments["fliplr"], arguments["lr0"], arguments["imgsz"]) == (0, 0.005, 64)
    assert f"Weights: {Path('output/runs/train/weights/best.pt')}" in run.said
    assert ["synthetic", "real"] in [line.split() for line in run.said.splitlines()]
    assert run.weights.is_file()


def test_mixed_images_count_and_the_users_folders_stay_untouched(run):
    assert "2 real images, each 4 times an epoch" in run.said
    generated = len(list((run.folder / "output/yolo/train/images").iterdir()))
    assert f"{generated + 2 * 4} images, 0 backgrounds, 0 corrupt" in run.said
    assert tree(run.folder / "mine") == run.users_files


def test_ultralytics_trains_on_a_moved_copy_and_rejects_nothing(watched):
    for number, name in enumerate(["no", "007", "v1.2", "甘雨"]):
        save(drawn("ellipse", (0, 0, 99, 99), (255, 60 * number, 0)), Path(f"s/{name}.png"))
    made = synthdet.to_yolo(synthdet.generate("s", count=20, **SMALL).folder)
    synthdet.to_crops("output", size=32)
    shutil.move("output", "moved")
    said = watched.ultralytics("""
options = dict(epochs=1, imgsz=64, plots=False, project=os.getcwd())
model = YOLO("yolo11n.yaml")
model.train(data="moved/yolo/data.yaml", **options)
loaded = [loader.dataset.labels for loader in (model.trainer.train_loader, model.trainer.test_loader)]
print("SEEN", ascii(list(model.names.values())), [(len(each), sum(len(one["cls"]) for one in each)) for each in loaded])
YOLO("yolo11n-cls.yaml").train(data=os.path.abspath("moved/crops"), **options)
""")
    rows = [
        sum(len(file.read_text().splitlines()) for file in Path("moved/yolo", split).rglob("*.txt"))
        for split in made.images
    ]
    counts = list(zip(made.images.values(), rows, strict=True))[:2]
    assert f"SEEN {['007', 'no', 'v1.2', '甘雨']!a} {counts}" in said
    assert said.count("1 epochs completed") == 2


@pytest.mark.parametrize(("task", "model"), [("segment", "yolo11n-seg.yaml"), ("obb", "yolo11n-obb.yaml")])
def test_train_follows_the_task_and_the_recipes_mirroring(watched, sprites, task, model):
    synthdet.generate(sprites, count=12, rotation=90, settings={"pose.mirror": True}, **SMALL)
    synthdet.to_yolo("output", "elsewhere", task=task)
    said = watched.cli("train", "elsewhere", "--model", model, "--epochs", "1", *TINY)
    arguments = yaml.safe_load(Path("elsewhere/runs/train/args.yaml").read_bytes())
    assert (arguments["task"], arguments["fliplr"]) == (task, 0.5)
    for words in ("1 epochs completed", "score is on synthetic images", "pixels wide"):
        assert words in said
    assert "ignoring corrupt" not in said


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_leaves_a_run_that_resumes(watched, sprites):
    synthdet.generate(sprites, count=12, **SMALL)
    process = start("train", "output", "--model", "yolo11n.yaml", "--epochs", "6", *TINY, env=watched.environment)
    while process.poll() is None and not Path("output/runs/train/weights/last.pt").exists():
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate()[1]
    assert (process.returncode, "train output --resume" in said, "Traceback" in said) == (130, True, False)
    assert "Resuming training" in watched.cli("train", "output", "--resume")
    assert Path("output/runs/train/results.csv").read_text().splitlines()[-1].startswith("6,")
    assert "no unfinished run" in watched.cli("train", "output", "--resume", status=1)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_stream_does_not_resume_on_other_settings_or_sprites(watched, sprites):
    mine = shutil.copytree(sprites, Path("mine"))
    flags = ["--count", "8", "--size", "64x64", "--model", "yolo11n.yaml", "--epochs", "1", *TINY]
    process = start("train", "--stream", mine, *flags, env=watched.environment)
    while process.poll() is None and not Path("stream/runs/train/unfinished.json").exists():
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGINT)
    process.communicate()
    assert "seed: was 0, now 9" in watched.cli("train", "--stream", mine, *flags, "--seed", "9", "--resume", status=1)
    red = (mine / "red.png").rename("red.png")
    Image.new("RGBA", (20, 20), "yellow").save(mine / "red.png")
    with pytest.raises(synthdet.SynthdetError, match=r"changed: red\.png"):
        synthdet.train("stream", resume=True)
    red.replace(mine / "red.png")
    assert "1 epochs completed" in watched.cli("train", "--stream", mine, *flags, "--resume")


def test_a_failed_download_names_the_ways_out_before_anything_is_generated(watched_afresh):
    said = watched_afresh.cli("generate", "--train", status=1)
    assert "Could not download" in said
    assert "--model yolo11n.yaml" in said
    assert len(watched_afresh.connections.splitlines()) == 1
    assert not Path("output").exists()


def test_a_mistyped_argument_is_refused_before_anything_is_generated(watched):
    assert "lr0" in watched.cli("generate", "--train", "--model", "yolo11n.yaml", "lro=1", status=2)
    assert not Path("output").exists()


def test_an_image_in_both_mix_and_real_is_refused(dataset):
    for name, side in {"real": 96, "mix": 80}.items():
        folder = createml(Path(name), {f"{name}.jpg": [box(9, 9, 8, 8, "red")]})
        Image.open(dataset / "createml/00000001.jpg").resize((side, side)).save(folder / f"{name}.jpg")
    with pytest.raises(synthdet.SynthdetError, match="In both --real and --mix"):
        synthdet.train(dataset, model="yolo11n.yaml", real="real", mix="mix")


@pytest.mark.parametrize("command", ["train .", "evaluate a.pt --real .", "predict a.pt .", "generate --train"])
def test_without_the_extra_the_install_line_is_printed(command):
    script = "import sys; sys.modules['ultralytics'] = None; import synthdet.cli; synthdet.cli.main()"
    done = subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True, text=True)
    assert (done.returncode, 'pip install "ultralytics-opencv-headless' in done.stderr) == (1, True)

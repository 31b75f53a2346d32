"""Training with Ultralytics itself, on architectures that need no download."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
import yaml
from helpers import SMALL, drawn, save, tree

import synthdet
from synthdet.core.system.extras import install_command
from synthdet.detector.models import open_trainer
from synthdet.detector.trainer import Settings
from synthdet.detector.training.train import ready_to_train
from synthdet.detector.ultralytics import download

TINY = ["--imgsz", "64", "plots=False"]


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
    log = Path("elsewhere/runs/train/train.log").read_text(encoding="utf-8")
    assert ("1 epochs completed" in log, "ignoring corrupt" in log) == (True, False)
    assert "has not learnt" in said
    assert "score is on synthetic images" not in said


def test_generating_and_training_start_ultralytics_once(watched_afresh, sprites):
    watched_afresh.after_import("ultralytics", "print('imported', file=open('imports', 'a'), flush=True)")
    images, training = ["--count", "8", "--size", "64x64"], ["--train", "--model", "yolo11n.yaml", "--epochs", "1"]
    said = watched_afresh.cli("generate", sprites, *images, *training, *TINY)
    assert "Weights: " in said
    assert Path("imports").read_text().split() == ["imported"]


def test_an_old_ultralytics_is_refused_and_the_users_own_run_is_untouched(watched_afresh, dataset):
    watched_afresh.after_import("ultralytics", "module.__version__ = '8.4.2'")
    oldest = re.search(r'"ultralytics-opencv-headless[^"]*>=([\d.]+)', install_command("train"))[1]
    planted = Path("runs/detect/train/weights/best.pt")
    planted.parent.mkdir(parents=True)
    planted.write_text("mine")
    said = watched_afresh.cli("train", dataset, "--model", "yolo11n.yaml", "--epochs", "1", status=1)
    assert f"{oldest} or later" in said
    assert "pip install --upgrade" in said
    assert (list(tree("runs")), planted.read_text()) == (["detect/train/weights/best.pt"], "mine")


def test_apples_gpu_is_picked_unless_a_device_is_given(watched):
    said = watched.ultralytics("""
import torch
from synthdet.detector.trainer import Settings
from synthdet.detector.ultralytics.arguments import checked_settings, device_to_run_on
torch.backends.mps.is_available = lambda: True
print("PICKED", checked_settings(Settings()).device, device_to_run_on(None).type, end=" ")
print(checked_settings(Settings(device="cpu")).device)
""")
    assert "PICKED mps mps cpu" in said


def test_what_cannot_be_trained_or_run_is_refused_at_once(monkeypatch, watched):
    watched.ultralytics("from ultralytics import RTDETR; RTDETR('yolov8n-rtdetr.yaml').save('mine.pt')")
    monkeypatch.setattr(download, "RELEASE", "no address, so that a download would fail in other words")
    Path("damaged.onnx").write_text("not a model")
    graph = '<ir_version: 8, opset_import: ["" : 18]> same (float[1] x) => (float[1] y) { y = Identity (x) }'
    onnx.save(onnx.parser.parse_model(graph), "foreign.onnx")
    with open_trainer(None) as trainer:
        for settings, message in [
            (Settings("rtdetr-l.pt"), "not RT-DETR"),
            (Settings("mine.pt"), "is an RT-DETR model"),
            (Settings("yolo11n-seg.yaml"), "is for segment"),
            (Settings("nothing.pt"), "no such file"),
            (Settings(arguments={"project": "elsewhere"}), "sets `project` itself"),
        ]:
            with pytest.raises(synthdet.SynthdetError, match=message):
                trainer.prepare(settings)
        for model, message in {"damaged.onnx": "not an ONNX model", "foreign.onnx": "not name its classes"}.items():
            with pytest.raises(synthdet.SynthdetError, match=message):
                synthdet.Detector(model)
        with pytest.raises(synthdet.UsageError, match="one folder"), ready_to_train("x", arguments={"name": "../y"}):
            pass


def test_a_failed_download_names_the_ways_out_before_anything_is_generated(watched_afresh):
    watched_afresh.after_import("synthdet.detector.ultralytics.download", "module.RELEASE = 'http://127.0.0.1:9'")
    said = watched_afresh.cli("generate", "--train", status=1)
    assert "Could not download" in said
    assert "--model yolo11n.yaml" in said
    assert "--model mobilenet" in said
    assert len(watched_afresh.connections.splitlines()) == 1
    assert not Path("output").exists()


def test_a_mistyped_argument_is_refused_before_anything_is_generated(watched):
    assert "lr0" in watched.cli("generate", "--train", "--model", "yolo11n.yaml", "lro=1", status=2)
    assert not Path("output").exists()


@pytest.mark.parametrize("command", ["train .", "evaluate a.pt --real .", "predict a.pt a.png", "generate --train"])
def test_without_the_extra_the_install_line_is_printed(command):
    Path("a.pt").touch()
    save(drawn("ellipse", (0, 0, 99, 99)), Path("a.png"))
    script = "import sys; sys.modules['ultralytics'] = None; import synthdet.cli; synthdet.cli.main()"
    done = subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True, text=True)
    assert (done.returncode, '"ultralytics-opencv-headless' in done.stderr) == (1, True)

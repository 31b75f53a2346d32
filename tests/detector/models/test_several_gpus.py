"""Ultralytics' branch for several GPUs, taken on a CPU.

There it deletes the run's folder and starts a launcher, which starts a process for each GPU. Here a stand-in for the
launcher starts one such process, so that no socket is needed.
"""

import os
import signal
import time
from pathlib import Path

import psutil
import pytest
import yaml
from helpers import SMALL, box, createml, start

import synthdet

TAKE_THE_BRANCH = """
import os, subprocess, sys
build, command_for = module.BaseTrainer.__init__, module.generate_ddp_command
LAUNCHER = "import os, subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {'IS_RANK': '1'}))"

def build_for_several_gpus(trainer, *arguments, **options):
    build(trainer, *arguments, **options)
    trainer.ddp = "IS_RANK" not in os.environ

def command_without_torchrun(trainer):
    _, file = command_for(trainer)
    return [sys.executable, "-c", LAUNCHER, sys.executable, file], file

def check_amp(model):  # as on a GPU, where it loads a model by name
    try:
        sys.modules["ultralytics"].YOLO("yolo26n.pt")
    except ConnectionError:
        print("AMP CHECKED")
    return False

module.BaseTrainer.__init__, module.generate_ddp_command = build_for_several_gpus, command_without_torchrun
module.check_amp = check_amp
"""
TINY = ["--model", "yolo11n.yaml", "--imgsz", "64", "plots=False"]


@pytest.fixture
def several_gpus(watched_afresh):
    watched_afresh.after_import("ultralytics.engine.trainer", TAKE_THE_BRANCH)
    yield watched_afresh
    assert watched_afresh.connections == ""


def check_finished(said, run):
    log = (run / "train.log").read_text(encoding="utf-8")
    for words in ("DDP:", "AMP CHECKED"):
        assert (words in log, words in said) == (True, False)
    assert f"Weights: {run / 'weights' / 'best.pt'}" in said
    assert sorted(file.name for file in (run / "weights").iterdir()) == ["best.pt", "last.pt"]
    assert not (run / "unfinished.json").exists()
    assert any(line.split()[:1] == ["red"] for line in said.splitlines())  # the table has scores by class


def test_real_images_are_mixed_in(several_gpus, dataset):
    createml(Path("mine"), {"a.jpg": [box(30, 30, 20, 20, "red")]})
    said = several_gpus.cli("train", "output", *TINY, "--epochs", "1", "--mix", "mine")
    check_finished(said, Path("output/runs/train"))
    assert "1 real image, each" in said
    assert sorted(file.name for file in Path().iterdir()) == ["mine", "output"]


def test_a_stream_reaches_the_process_of_a_gpu(several_gpus, sprites):
    said = several_gpus.cli("train", "--stream", sprites, "--count", "8", "--size", "64x64", *TINY, "--epochs", "1")
    check_finished(said, Path("stream/runs/train"))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_every_process_and_leaves_a_run_that_resumes(several_gpus, sprites):
    synthdet.generate(sprites, count=24, **SMALL)
    run = Path("output/runs/train")
    process = start("train", "output", *TINY, "--epochs", "4", env=several_gpus.environment)
    while process.poll() is None and not (run / "weights/last.pt").exists():
        time.sleep(0.005)
    descendants = psutil.Process(process.pid).children(recursive=True)
    assert any("IS_RANK" in each.environ() for each in descendants)
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate()[1]  # which waits for every process that holds the pipe
    assert (process.returncode, "train output --resume" in said, "Traceback" in said) == (130, True, False)
    assert len((run / "results.csv").read_text().splitlines()) < 1 + 4

    said = several_gpus.cli("train", "output", "--resume")
    check_finished(said, run)
    assert "Resuming training" in (run / "train.log").read_text(encoding="utf-8")
    assert (run / "results.csv").read_text().splitlines()[-1].startswith("4,")
    assert yaml.safe_load((run / "args.yaml").read_bytes())["amp"]


def test_close_crops_get_no_mosaics_whatever_becomes_of_rect(several_gpus, sprites):
    synthdet.generate(sprites, count=12, size="96x64", settings={"layout.close": 1})
    several_gpus.cli("train", "output", *TINY, "--epochs", "1")
    assert yaml.safe_load(Path("output/runs/train/args.yaml").read_bytes())["mosaic"] == 0

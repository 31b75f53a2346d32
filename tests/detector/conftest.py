"""A fake trainer for most tests, and a watch for the real one: each process refuses and records any connection."""

import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import COLOURS, cli
from PIL import Image

from synthdet.core.annotations import Box, Object
from synthdet.detector.inference.description import Description
from synthdet.detector.inference.runner import Candidates
from synthdet.detector.pytorch.dinov2.schedule import dinov2_schedule
from synthdet.detector.trainer import Stream
from synthdet.detector.ultralytics.schedule import mobilenet_schedule, yolo_schedule

WATCH = """
import os, re, sys

def refuse(event, arguments):
    is_lookup = event in ("socket.getaddrinfo", "socket.gethostbyname")
    is_connection = event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple)
    is_fetcher = event == "subprocess.Popen" and re.search(r"\\b(install|curl)\\b", str(arguments[1]))
    if is_lookup or is_connection or is_fetcher:
        with open(os.environ["WATCH_LOG"], "a") as log:
            print(event, arguments[:2], file=log)
        raise OSError("refused")

sys.addaudithook(refuse)
"""
AFTER_IMPORT = """
import importlib.machinery

def run_module(loader, module, run=importlib.machinery.SourceFileLoader.exec_module):
    run(loader, module)
    if module.__name__ == {name!r}:
        exec({code!r}, {{"module": module}})

importlib.machinery.SourceFileLoader.exec_module = run_module
"""
OFFLINE = """
import os, shutil, pathlib, matplotlib
config = pathlib.Path("config/Ultralytics").resolve()
config.mkdir(parents=True, exist_ok=True)
for name in ("Arial.ttf", "Arial.Unicode.ttf"):
    shutil.copy(pathlib.Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), config / name)
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(config.parent))
from ultralytics import YOLO
"""


@dataclass
class Watched:
    home: Path
    environment: dict

    def cli(self, *arguments, **options):
        return cli(*arguments, env=self.environment, **options)

    def ultralytics(self, script, **options):
        """Ultralytics itself, with none of synthdet's code."""
        command = [sys.executable, "-c", OFFLINE + script]
        keyless = {key: value for key, value in self.environment.items() if key != "ULTRALYTICS_API_KEY"}
        done = subprocess.run(command, env=keyless, capture_output=True, encoding="utf-8", **options)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def after_import(self, name, code):
        """In every process, run `code` on the `module` of this name as soon as it has been imported."""
        with (self.home / "sitecustomize.py").open("a") as file:
            file.write(AFTER_IMPORT.format(name=name, code=code))

    @property
    def connections(self):
        return (self.home / "connections").read_text()


def watch(home):
    (home / "sitecustomize.py").write_text(WATCH)
    (home / "connections").touch()
    # Ultralytics turns its analytics off when it sees pytest, which would hide them from the watch.
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("PYTEST", "XDG_", "YOLO_"))}
    environment = {key: value for key, value in environment.items() if not key.lower().endswith("_proxy")}
    places = {"HOME": str(home), "PYTHONPATH": str(home), "WATCH_LOG": str(home / "connections")}
    return Watched(home, environment | places | {"ULTRALYTICS_API_KEY": "never-to-be-used"})


@pytest.fixture(scope="session")
def watched(tmp_path_factory):
    return watch(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def watched_for_module(tmp_path_factory):
    return watch(tmp_path_factory.mktemp("home"))


@pytest.fixture
def watched_afresh(tmp_path_factory):
    return watch(tmp_path_factory.mktemp("home"))


@dataclass
class FakeTrainer:
    """Its weights are their description, and it detects every patch of each of the COLOURS."""

    jobs: list = field(default_factory=list)
    is_interrupted: bool = False
    interrupted_at: int | None = None
    """The number of the job that is interrupted, once."""
    pasted: list = field(default_factory=list)
    """For each job that has any, the images of sprites on real ones, with their annotations."""

    def weights(self, classes=tuple(COLOURS), file=Path("fake.pt"), **fields):
        """By default it takes images as they are."""
        file.parent.mkdir(parents=True, exist_ok=True)
        usual = {"model": "yolo", "imgsz": 640, "scale": 1, "stride": 1}
        file.write_text(Description(**usual | fields | {"classes": tuple(classes)}).model_dump_json())
        return file

    def describe(self, weights):
        return Description.model_validate_json(weights.read_text())

    def set_threshold(self, weights, threshold):
        weights.write_text(self.describe(weights).changed(threshold=threshold).model_dump_json())

    def usual_imgsz(self, settings):
        return 256

    def prepare(self, settings):
        return replace(settings, model=settings.model or "default.pt")

    def schedule(self, settings, data):
        if settings.model == "dinov2" or settings.model.endswith(".safetensors"):
            return dinov2_schedule(settings, data)
        return (mobilenet_schedule if settings.model == "mobilenet" else yolo_schedule)(settings, data)

    def train(self, job, report):
        is_dinov2 = job.settings.model == "dinov2" or job.settings.model.endswith(".safetensors")
        weights = job.run / "weights" / ("best.safetensors" if is_dinov2 else "best.pt")
        if weights.exists():
            return weights
        if self.interrupted_at == len(self.jobs):
            self.interrupted_at = None
            raise KeyboardInterrupt
        self.jobs.append(job)
        if self.is_interrupted:
            self.is_interrupted = False
            raise KeyboardInterrupt
        if job.is_derived and not isinstance(job.train, Stream):  # its files last only for the run
            pasted = [each for each in job.train.annotations() if "/pasted/" in each.image]
            self.pasted.append([(np.asarray(Image.open(each.image)), each) for each in pasted])
        return self.weights(file=weights, **dict(job.description.changed(model="yolo")))

    def detect(self, classes, pixels):
        found = []
        for label, usual in zip(classes, COLOURS.values(), strict=False):
            mask = np.abs(pixels - np.array(COLOURS.get(label, usual))).max(axis=2) < 60
            for x, y, width, height, _ in cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:].tolist():
                found.append(Object(label, Box(x, y, x + width, y + height), confidence=0.75))
        return found

    def export(self, job):
        import onnx

        onnx.save(onnx.ModelProto(), job.target)


@dataclass
class FakeRunner:
    trainer: FakeTrainer
    description: Description
    fixed_size = None

    def __call__(self, rgb, threshold):
        classes = self.description.classes
        found = [each for each in self.trainer.detect(classes, rgb) if each.confidence > threshold]
        return Candidates(
            np.array([each.box for each in found], np.float32).reshape(-1, 4),
            np.array([classes.index(each.label) for each in found], np.int64),
            np.array([each.confidence for each in found], np.float32),
        )


@pytest.fixture
def fake(monkeypatch):
    trainer = FakeTrainer()
    for backend in ("synthdet.detector.ultralytics.backend", "synthdet.detector.pytorch.backend"):
        monkeypatch.setattr(f"{backend}.open_trainer", lambda *_: nullcontext(trainer))
        monkeypatch.setattr(f"{backend}.open_runner", lambda file, device: FakeRunner(trainer, trainer.describe(file)))
    return trainer

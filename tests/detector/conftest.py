"""One tiny detector, trained under watch: every Python process refuses and records any outside connection."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from helpers import box, cli, createml, save, tree
from PIL import Image

import synthdet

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

    @property
    def connections(self):
        return (self.home / "connections").read_text()


def watch(home):
    (home / "sitecustomize.py").write_text(WATCH)
    (home / "connections").touch()
    # Ultralytics turns its analytics off when it sees pytest, which would hide them from the watch.
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("PYTEST", "XDG_", "YOLO_"))}
    places = {"HOME": str(home), "PYTHONPATH": str(home), "WATCH_LOG": str(home / "connections")}
    return Watched(home, environment | places | {"ULTRALYTICS_API_KEY": "never-to-be-used"})


@pytest.fixture(scope="session")
def watched(tmp_path_factory):
    return watch(tmp_path_factory.mktemp("home"))


@pytest.fixture
def watched_afresh(tmp_path_factory):
    return watch(tmp_path_factory.mktemp("home"))


@dataclass
class Run:
    folder: Path
    said: str
    users_files: dict

    @property
    def weights(self):
        return self.folder / "output/runs/train/weights/best.pt"


@pytest.fixture(scope="session")
def run(tmp_path_factory, watched, sprites):
    folder = tmp_path_factory.mktemp("run") / "o'brien 甘"
    generator = synthdet.Generator(sprites, {"size": "100x100", "seed": 9})
    for offset, name in enumerate(("real", "mix")):
        createml(
            folder / "mine" / name, {"a.jpg": [box(30, 30, 20, 20, "red")], "b.jpg": [box(50, 50, 20, 20, "blue")]}
        )
        for index, image in enumerate(("a.jpg", "b.jpg")):
            save(Image.fromarray(generator[2 * offset + index].pixels), folder / "mine" / name / image)
    with (folder / "mine/mix/a.jpg").open("ab") as file:
        file.write(b"tail")  # Ultralytics rewrites such a JPEG in place
    before = tree(folder / "mine")
    flags = "--per-class 8 --size 64x64 --train --model yolo11n.yaml --epochs 1 --real mine/real --mix mine/mix"
    return Run(folder, watched.cli("generate", sprites, *flags.split(), "lr0=0.005", cwd=folder), before)

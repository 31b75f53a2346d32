import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import COMMAND, cli


def test_the_main_job_as_the_readme_types_it():
    said = cli("generate", "--per-class", "5")
    for words in (
        "starter set",
        "50 images with 275 objects of 10 classes",
        "train output --model dinov2",
    ):
        assert words in said
    assert "50 images" in cli("to-yolo", "output/")
    assert len(list(Path("output/yolo").glob("*/labels/*.txt"))) == 50


def test_flags_reach_the_recipe(sprites):
    flags = "--count 2 --size 100X100 --objects 5 --object-size 0.6 --rotation 15 --set pose.mirror=true"
    assert "shrunk" in cli("generate", sprites, *flags.split(), "--set", "classes=[red, green]", "--out", "my data")
    recipe = Path("my data/recipe.yaml").read_text()
    for line in ("size: 100x100", "rotation: [-15.0, 15.0]", "mirror: true", "classes: [red, green, blue]"):
        assert line in recipe


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("generate absent", 1, "does not exist"),
        ("to-yolo .", 1, "holds no images"),
        ("generate --count 2 --per-class 2", 2, "not both"),
        ("generate --set sede=1", 2, "Did you mean `seed`"),
        ("generate --epochs 3", 2, "Add --train"),
    ],
)
def test_a_fault_is_one_message_and_a_status(arguments, status, words):
    assert words in cli(*arguments.split(), status=status)
    assert not any(Path().iterdir())


def test_help_loads_nothing_heavy_and_no_command_loads_torch_here():
    script = """
import sys, synthdet.cli
assert not sys.modules.keys() & {"numpy", "cv2", "pydantic"}
from synthdet import *
assert not sys.modules.keys() & {"torch", "ultralytics"}
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_hangup_that_nohup_ignores_does_not_end_the_run(sprites):
    command = [*COMMAND, "generate", sprites, "--count", "300", "--size", "64x64", "--workers", "1"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as run:
        while run.poll() is None:
            run.send_signal(signal.SIGHUP)
            time.sleep(0.05)
    assert run.returncode == 0


def test_help_is_in_sections_by_purpose():
    sections = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", cli("generate", "--help"), re.MULTILINE))
    assert "--out" in sections["Options"]
    assert "--rotation" in sections["Recipe"]
    assert "--imgsz" in sections["Training (see `synthdet train --help`)"]
    assert max(len(cli(command, "--help").splitlines()) for command in ("generate", "train")) <= 42
    assert re.search(r"Export it:\n  to-yolo", cli("--help"))


@pytest.mark.parametrize(("typed", "offered"), [("to-y", "to-yolo"), ("generate --per", "--per-class")])
def test_the_shell_completes_commands_and_flags(typed, offered):
    words = {"COMP_WORDS": f"synthdet {typed}", "COMP_CWORD": str(len(typed.split()))}
    said = cli(env=os.environ | words | {"_SYNTHDET_COMPLETE": "complete_bash"})
    assert said.split() == [offered]

"""An installation that lacks something says how to fix it."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import cli
from packaging.requirements import Requirement

from synthdet.core.system.extras import install_command

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
EXTRAS = {name: lines for name, lines in PROJECT["optional-dependencies"].items() if name != "dev"}
FIX = 'pip install --force-reinstall --no-deps "opencv-python-headless>=5"'


def with_cv2(source):
    """An environment in which `import cv2` runs this."""
    Path("site").mkdir()
    Path("site/cv2.py").write_text(source)
    return os.environ | {"PYTHONPATH": str(Path("site").resolve())}


@pytest.mark.parametrize(
    ("source", "cause"),
    [("__version__ = '4.12.0'", "4.12.0"), ("raise ImportError('libGL.so.1: not found')", "libGL"), ("", "imported")],
    ids=["version 4", "a desktop build on a server", "half uninstalled"],
)
@pytest.mark.parametrize("command", ["generate --count 1", "generate --count 1 --train"])
def test_the_wrong_opencv_is_one_line_with_the_mend(source, cause, command):
    (line,) = cli(*command.split(), env=with_cv2(source), status=1).splitlines()
    assert cause in line
    assert line.endswith(FIX)


def test_the_wrong_opencv_is_a_synthdet_error_in_python():
    script = "import synthdet\ntry: synthdet.generate()\nexcept synthdet.SynthdetError as error: print(error)"
    said = subprocess.check_output([sys.executable, "-c", script], env=with_cv2("__version__ = '4.12.0'"), text=True)
    assert FIX in said


def requirements_of(extra):
    for requirement in map(Requirement, EXTRAS[extra]):
        if requirement.name != "synthdet":
            yield requirement
        else:
            for inner in requirement.extras:
                yield from requirements_of(inner)


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_hint_for_an_extra_names_its_packages_and_no_folder(extra):
    hinted = re.findall(r'"(.+?)"', install_command(extra))
    assert set(map(Requirement, hinted)) == set(requirements_of(extra))

"""Text in an SVG is drawn whatever fonts the machine has."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

STYLES = {
    "arial": 'font-family="Arial"',
    "sans-serif": 'font-family="sans-serif"',
    "styled": "style=\"font-family: 'No Such Font', Helvetica\"",
    "cursive": 'font-family="cursive"',
    "serif": 'font-family="serif"',
    "times": 'font-family="Times New Roman"',
    "unnamed": "",
    "monospace": 'font-family="monospace"',
}
SIGN = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 80"><rect width="200" height="80" fill="red"/>
<text x="10" y="60" font-size="50" fill="white" {}>STOP</text></svg>"""
DRAW_EACH = """
import pathlib, PIL.Image, synthdet, synthdet.core.imaging.fonts
synthdet.core.imaging.fonts.FONT_FOLDERS = ["fonts"]
for file in pathlib.Path().glob("*.svg"):
    recipe = {"size": "200x200", "objects": 1, "object_size": 1, "background": {"colour": "#000000"}}
    sample = synthdet.Generator(file, recipe)[0]
    PIL.Image.fromarray(sample.pixels).crop(sample.annotation.objects[0].box).save(file.with_suffix(".png"))
"""


def lettering(*installed):
    """The white pixels of each style's sign, in a process that sees only these fonts."""
    Path("fonts").mkdir()
    for name in installed:
        shutil.copy(Path(matplotlib.get_data_path(), f"fonts/ttf/{name}.ttf"), "fonts")
    Path("fonts.conf").write_text(f"<fontconfig><dir>{Path('fonts').resolve()}</dir></fontconfig>")
    for name, style in STYLES.items():
        Path(f"{name}.svg").write_text(SIGN.format(style))
    environment = os.environ | {"FONTCONFIG_FILE": str(Path("fonts.conf").resolve())}
    subprocess.run([sys.executable, "-c", DRAW_EACH], env=environment, check=True)
    return {name: np.asarray(Image.open(f"{name}.png"))[..., 1] > 128 for name in STYLES}


@pytest.mark.skipif(sys.platform != "linux", reason="only fontconfig can be told to hide the system's fonts")
def test_with_only_dejavu_each_style_gets_its_like():
    ink = lettering("DejaVuSans", "DejaVuSerif", "DejaVuSansMono")
    assert min(each.sum() for each in ink.values()) > 500
    looks = {name: each.tobytes() for name, each in ink.items()}
    assert looks["arial"] == looks["sans-serif"] == looks["styled"]
    assert looks["serif"] == looks["times"] == looks["unnamed"]
    assert len({looks["arial"], looks["serif"], looks["monospace"]}) == 3


def test_with_no_fonts_at_all():
    assert min(each.sum() for each in lettering().values()) > 500

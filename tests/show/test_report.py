import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, box, createml, drawn, save
from PIL import Image, ImageOps

import synthdet

HOSTILE = "<img src=x onerror=alert(1)>"
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
DRIVE = """<script>
const count = (query) => [...document.querySelectorAll(query)].filter((each) => each.checkVisibility()).length;
const look = () => [count(".pictures figure"), count(".box")];
addEventListener("load", () => {
  const seen = {all: look(), text: document.querySelector("#balance").innerText};
  seen.broken = [...document.images].filter((image) => !image.naturalWidth).length;
  const choice = document.querySelector("#filter");
  choice.selectedIndex = 1;
  choice.dispatchEvent(new Event("change"));
  seen.filtered = look();
  document.querySelector("#labels").click();
  seen.unlabelled = look();
  document.title = JSON.stringify(seen);
});
</script>"""


def titles(made):
    return {finding.title: finding for finding in made.findings}


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_in_a_browser_names_stay_text_and_the_controls_work(tmp_path):
    entries = {"a.jpg": [box(30, 30, 20, 20, HOSTILE), box(70, 70, 20, 20)], "b.jpg": [box(50, 50, 20, 20)]}
    page = synthdet.report(createml(tmp_path / "data", entries)).file
    page.write_text(page.read_text(encoding="utf-8") + DRIVE, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        BROWSER,
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path / 'profile'}",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert HOSTILE in seen.pop("text")
    assert seen == {"all": [2, 3], "broken": 0, "filtered": [1, 1], "unlabelled": [1, 0]}


def test_findings_name_the_faulty_sprites(tmp_path):
    arrow = drawn("polygon", [(0, 50), (99, 0), (99, 99)], "red")
    save(arrow, tmp_path / "s/left.png")
    save(ImageOps.mirror(arrow), tmp_path / "s/right.png")
    save(drawn("ellipse", (0, 0, 99, 99), (0, 0, 250)), tmp_path / "s/navy.png")
    save(drawn("ellipse", (0, 0, 99, 99), (0, 5, 255)), tmp_path / "s/blue.png")
    save(Image.new("RGB", (50, 50), "green"), tmp_path / "s/photo.jpg")
    found = titles(synthdet.report(synthdet.generate("s", count=5, object_size=0.008).folder))
    assert "left and right" in found["Classes that mirror each other"].text
    assert ": blue and navy." in found["Classes that look alike"].text
    assert "photo.jpg" in found["Sprites with an opaque backdrop"].text
    assert found.keys() >= {"Rare classes", "Objects too small"}


def test_a_sound_dataset_has_no_findings_and_needs_no_other_file():
    made = synthdet.report(synthdet.generate(count=40, size="128x128").folder)
    assert made.findings == ()
    page = made.file.read_text(encoding="utf-8")
    assert len(re.findall('src="data:', page)) == len(re.findall("(src|href)=", page)) == 40 + 10


def test_the_page_stays_small_whatever_the_images():
    noise = save(np.random.default_rng(0).integers(0, 255, (560, 560, 3), np.uint8), Path("noise.jpg"))
    entries = {f"{n}.jpg": [box(9, 9, 8, 8, f"{'<' * 300}{n}-{m}") for m in range(40)] for n in range(60)}
    folder = createml(Path("data"), entries, (16, 16))
    for name in entries:
        shutil.copy(noise, folder / name)
    assert synthdet.report(folder).file.stat().st_size < 10_000_000


def test_it_says_when_the_sprites_are_gone_and_spares_a_users_page(sprites):
    folder = synthdet.generate(shutil.copytree(sprites, "s"), count=3, **SMALL).folder
    shutil.rmtree("s")
    assert "moved or changed" in synthdet.report(folder).file.read_text(encoding="utf-8")
    (folder / "report.html").write_text("mine")
    with pytest.raises(synthdet.SynthdetError, match="did not write"):
        synthdet.report(folder)

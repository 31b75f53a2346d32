import runpy
from pathlib import Path

from PIL import Image

import synthdet

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_masks():
    runpy.run_path(EXAMPLES / "masks.py")
    assert Image.open("masks.png").size == (2048, 800)


def test_inventory():
    objects = synthdet.Generator(recipe=EXAMPLES / "inventory.yaml")[0].annotation.objects
    assert min(each.box.top for each in objects) >= 0.7 * 720

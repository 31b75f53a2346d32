"""Which photo each image shows."""

from collections import Counter
from pathlib import Path

import numpy as np
from helpers import SMALL, save
from PIL import Image

from synthdet import Generator


def test_every_photo_is_used_before_any_is_used_again_and_all_equally_often(sprites):
    for number in range(16):
        save(Image.new("RGB", (300, 200), (15 * number, 128, 128)), Path(f"walls/{number}.png"))
    samples = Generator(sprites, backgrounds="walls", **SMALL | {"objects": 1}).samples(range(384))
    shown = [round(np.median(sample.pixels[..., 0]) / 15) for sample in samples]
    assert sorted(shown[:16]) == list(range(16))
    assert Counter(shown) == dict.fromkeys(range(16), 24)

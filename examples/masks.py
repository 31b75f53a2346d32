"""Take labelled images straight from a Generator, and save one beside its instance masks as masks.png."""

import numpy as np
from PIL import Image

import synthdet

sample = synthdet.Generator(recipe="photo")[0]
masks = np.zeros_like(sample.pixels)
colours = np.random.default_rng(0)
for each in sample.annotation.objects:
    left, top, right, bottom = each.mask.box
    masks[top:bottom, left:right][each.mask.decode() == 1] = colours.integers(80, 256, 3)
    print(f"{each.label}: {tuple(each.box)}, {each.visible:.0%} visible")
Image.fromarray(np.hstack([sample.pixels, masks])).save("masks.png")

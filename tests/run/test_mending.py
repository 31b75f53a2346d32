"""Mending a dataset gives the bytes of a fresh one, or is refused."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, tree
from labelled import folder_of, yolo_files

from synthdet import SynthdetError, generate, to_yolo


def test_other_library_versions_cannot_fill_a_gap(sprites, dataset, monkeypatch):
    (dataset / "createml/00000007.jpg").unlink()
    monkeypatch.setattr(np, "__version__", "9.9")
    with pytest.raises(SynthdetError, match=r"numpy: was .*, now 9\.9"):
        generate(sprites, dataset, count=40, **SMALL)


@pytest.mark.parametrize("change", [lambda data: data[:-1], lambda data: data + b"\0"], ids=["shorter", "longer"])
def test_an_image_that_differs_by_one_byte_is_made_again(sprites, dataset, change, caplog):
    before, image = tree(dataset), dataset / "createml/00000007.jpg"
    image.write_bytes(change(image.read_bytes()))
    generate(sprites, dataset, count=40, **SMALL)
    assert tree(dataset) == before
    assert caplog.text.endswith("had been lost or changed: 00000007.jpg\n")


def test_backgrounds_that_were_held_out_afterwards_are_named_as_the_cause(sprites):
    photos = folder_of(yolo_files(*(f"{n}.jpg" for n in range(10))) | {"classes.txt": "cat"})
    generate(sprites, backgrounds=photos, count=4, **SMALL)
    held_out = next(Path(to_yolo(photos).folder, "valid/images").iterdir()).name
    with pytest.raises(SynthdetError, match=f"since been put in valid or test: .*{held_out}.* Add --overwrite"):
        generate(sprites, backgrounds=photos, count=4, **SMALL)
    assert generate(sprites, backgrounds=photos, count=4, overwrite=True, **SMALL).new_images == 4

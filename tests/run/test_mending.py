"""Mending a dataset gives the bytes of a fresh one, or is refused."""

import numpy as np
import pytest
from helpers import SMALL, tree

from synthdet import SynthdetError, generate


def test_other_library_versions_cannot_fill_a_gap(sprites, dataset, monkeypatch):
    (dataset / "createml/00000007.jpg").unlink()
    monkeypatch.setattr(np, "__version__", "9.9")
    with pytest.raises(SynthdetError, match=r"numpy: was .*, now 9\.9"):
        generate(sprites, dataset, count=40, **SMALL)


@pytest.mark.parametrize("change", [lambda data: data[:-1], lambda data: data + b"\0"], ids=["shorter", "longer"])
def test_an_image_that_differs_by_one_byte_is_made_again(sprites, dataset, change):
    before, image = tree(dataset), dataset / "createml/00000007.jpg"
    image.write_bytes(change(image.read_bytes()))
    generate(sprites, dataset, count=40, **SMALL)
    assert tree(dataset) == before

"""What decides the bytes of a run: the recipe, the source files and the libraries."""

import platform
from importlib.metadata import version

import cv2
import numpy as np
import PIL

from synthdet.compose.generator import Generator
from synthdet.dataset.manifest import FORMAT, Manifest, settings_of
from synthdet.version import __version__


def manifest_of(generator: Generator, count: int) -> Manifest:
    """The manifest of an unfinished dataset that holds the generator's first `count` images."""
    versions = {
        "synthdet": __version__,
        "python": ".".join(platform.python_version_tuple()[:2]),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "pillow": PIL.__version__,
        "platform": f"{platform.system()} {platform.machine()}",
    }
    versions |= {name: version(name) for name in ("fonttools", "rstr") if generator.recipe.is_text}
    recipe, sources = settings_of(generator.recipe), generator.catalog.fingerprints()
    return Manifest(FORMAT, count, list(generator.classes), recipe, sources, versions)

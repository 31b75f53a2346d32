"""What decides the bytes of a run: the recipe, the source files and the libraries."""

import hashlib
import platform
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import PIL

from synthdet.core.system.files import digest, nfc
from synthdet.dataset.manifest import FORMAT, Manifest, settings_of
from synthdet.generator import Generator
from synthdet.version import PIXELS_VERSION


def manifest_of(generator: Generator, count: int) -> Manifest:
    """The manifest of an unfinished dataset that holds the generator's first `count` images."""
    versions = {
        "synthdet": PIXELS_VERSION,
        "python": ".".join(platform.python_version_tuple()[:2]),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "pillow": PIL.__version__,
        "platform": f"{platform.system()} {platform.machine()}",
    }
    versions |= {name: version(name) for name in generator.source.libraries}
    recipe, sources = settings_of(generator.recipe), fingerprints_of(generator)
    return Manifest(FORMAT, count, list(generator.classes), recipe, sources, versions)


def fingerprints_of(generator: Generator) -> dict[str, str]:
    """A name for each source file that does not depend on where its folder is, and a digest of its bytes."""
    roles: list[tuple[Path, str]] = []
    for sprite, label in generator.catalog.labels.items():
        if sprite.file:
            roles.append((sprite.file, "distractor" if label is None else f"sprite of {label}"))
    roles += generator.source.files
    fingerprints: dict[str, str] = defaultdict(str)
    for file, role in roles:
        fingerprints[source_name(file, role)] += digest(file)  # files in two folders may share a name
    for photo in {photo.file: photo for photo in generator.catalog.photos}.values():  # a video once
        fingerprints[source_name(photo.file, "background")] += photo.digest()
    for photo in generator.catalog.photos:
        if photo.annotation:
            labels = repr([(each.label, each.box, each.mask) for each in photo.annotation.objects])
            fingerprints[source_name(photo.file, "labels")] += hashlib.sha256(labels.encode()).hexdigest()[:20]
    return dict(fingerprints)


def source_name(file: Path, role: str) -> str:
    return f"{nfc(file.name)} ({role})"

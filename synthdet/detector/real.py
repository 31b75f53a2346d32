"""The user's own labelled images, made ready for Ultralytics without touching them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from synthdet.core.annotations import Annotation
from synthdet.core.arrays import Floats
from synthdet.core.decode import read_rgb
from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.formats.exporting import entries_of
from synthdet.formats.opening import Dataset
from synthdet.formats.yolo import Task, write_entries

SAME = 3  # grey levels, between thumbnails


def matched(real: Dataset, classes: Sequence[str]) -> Dataset:
    """`real` with only the boxes of these classes, matched by name."""
    held = {each.label for annotation in real.annotations() for each in annotation.objects}
    if not held.intersection(classes):
        raise SynthdetError(
            f"{real.root} has the classes {a_few(sorted(held), 10)}, and the detector has {a_few(classes, 10)}. "
            "They are matched by name: rename one set, or give the names with --classes FILE."
        )
    if unknown := sorted(held.difference(classes)):
        notice(f"The detector has no class named {a_few(unknown, 10)}, so those boxes in {real.root} are left out.")

    def annotations() -> Iterator[Annotation]:
        for annotation in real.annotations():
            yield replace(annotation, objects=tuple(each for each in annotation.objects if each.label not in unknown))

    return replace(real, annotations=annotations, classes=tuple(classes))


def lay_out(real: Dataset, folder: Path, task: Task = "detect") -> Path:
    """Copy the images and write their labels, and return the folder of images."""
    entries = entries_of(real, ((annotation, "real") for annotation in real.annotations()))
    write_entries(entries, folder, real.classes, task, ["real"])
    return folder / "real" / "images"


def check_outside(target: Path, images: Path) -> None:
    if target.resolve().is_relative_to(images.resolve()):
        raise SynthdetError(f"{target} is inside {images}, where synthdet writes nothing. Keep the two apart.")


def check_disjoint(trained: Dataset, scored: Dataset) -> None:
    """An image is the same under any name, and in a smaller or recompressed copy."""
    known = [(_glance(trained.images / each.image), each.image) for each in trained.annotations()]
    glances = np.array([glance for glance, _ in known])
    shared = []
    for each in scored.annotations():
        distances = np.abs(glances - _glance(scored.images / each.image)).max(axis=1)
        if distances.min() <= SAME:
            shared.append(f"{scored.images / each.image} (as {trained.images / known[distances.argmin()][1]})")
    if shared:
        raise SynthdetError(
            f"In both --real and --mix: {a_few(shared)}. A score on training images means nothing; keep each in one."
        )


def _glance(file: Path) -> Floats:
    small = read_rgb(file, 512).convert("L").resize((24, 24), Image.Resampling.BILINEAR)
    return np.asarray(small, np.int16).ravel()

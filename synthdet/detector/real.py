"""The user's own labelled images: matching their classes, and keeping those that are scored out of training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.core.similarity import is_copy, read_thumbnail
from synthdet.dataset.dataset import Dataset


def with_classes(real: Dataset, classes: Sequence[str]) -> Dataset:
    """`real` with only the objects of these classes, which are matched by name."""
    present = {each.label for annotation in real.annotations() for each in annotation.objects}
    if not present.intersection(classes):
        raise SynthdetError(
            f"{real.root} has the classes {a_few(sorted(present), 10)}, and the detector has {a_few(classes, 10)}. "
            "They are matched by name: rename one set, or give the names with --classes FILE."
        )
    if unknown := sorted(present.difference(classes)):
        notice(f"The detector has no class named {a_few(unknown, 10)}, so those boxes in {real.root} are left out.")

    def annotations() -> Iterator[Annotation]:
        for annotation in real.annotations():
            yield replace(annotation, objects=tuple(each for each in annotation.objects if each.label not in unknown))

    return replace(real, annotations=annotations, classes=tuple(classes))


def image_files(dataset: Dataset) -> list[Path]:
    return [dataset.images / annotation.image for annotation in dataset.annotations()]


def check_outside(target: Path, images: Path) -> None:
    if target.resolve().is_relative_to(images.resolve()):
        raise SynthdetError(f"{target} is inside {images}, where synthdet writes nothing. Keep the two apart.")


def check_unseen(scored: Sequence[Path], trained: Sequence[Path], flag: str) -> None:
    """Refuse an image that is among both, under any name, also as a resized or recompressed copy.

    `flag` is the option that brings the `trained` images in.
    """
    thumbnails = np.array([read_thumbnail(file) for file in trained])
    shared = []
    for file in scored:
        copies = np.flatnonzero(is_copy(read_thumbnail(file), thumbnails))
        if len(copies):
            shared.append(f"{file} (as {trained[copies[0]]})")
    if shared:
        raise SynthdetError(
            f"In both --real and {flag}: {a_few(shared)}. A score on training images means nothing. "
            "Keep each image in one of the two."
        )

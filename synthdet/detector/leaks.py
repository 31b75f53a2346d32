"""Keeping the images that a detector is scored on out of its training.

An image is recognised under any name, and also as a resized or recompressed copy.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError, a_few, muted
from synthdet.core.files import digest
from synthdet.core.similarity import is_copy, read_thumbnail, thumbnail
from synthdet.core.video import frames_of, is_video
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.store import Store
from synthdet.detector.real import Real, image_files
from synthdet.recipe import load_recipe
from synthdet.sources.backgrounds import background_files

WHY = "A score on training images means nothing."


def check_not_mixed_in(real: Real, mix: Dataset) -> None:
    if copies := _copies(image_files(real), image_files(mix)):
        raise SynthdetError(f"In both --real and --mix: {a_few(copies)}. {WHY} Keep each image in one of the two.")


def check_not_in_dataset(real: Real, dataset: Dataset) -> None:
    """Neither in the dataset's folder, nor among the backgrounds that its images were pasted on."""
    if real.images.resolve().is_relative_to(dataset.images.resolve()):
        raise SynthdetError(f"--real {real.root} is among the training images. Move it out of {dataset.root}.")
    store = Store(dataset.root)
    if not (manifest := store.read_manifest()):
        return
    # The manifest still knows a background that has been moved since, though only byte for byte.
    scored, used = image_files(real), " ".join(manifest.sources.values())
    copies = [str(file) for file in scored if digest(file) in used] or _copies(scored, _backgrounds_of(store))
    if copies:
        raise SynthdetError(
            f"In both --real and the backgrounds of {dataset.root}: {a_few(copies)}. {WHY} "
            "Score on other images, or take these out of the backgrounds and generate the dataset again."
        )


def _backgrounds_of(store: Store) -> list[Path]:
    place = load_recipe(store.recipe_file).backgrounds if store.recipe_file.is_file() else None
    if not (place and place.exists()):
        return []
    with muted():  # generating gave the notices
        return list(background_files(place))


def _copies(scored: list[Path], trained: list[Path]) -> list[str]:
    """Each of the `scored` images that is among the `trained` pictures or videos, with its name there."""
    if not trained:
        return []
    thumbnails = np.array([read_thumbnail(file) for file in scored])
    copies: dict[int, str] = {}
    for file, small in _thumbnails(tqdm(trained, "Comparing", unit="file", delay=2, leave=False, disable=None)):
        for number in np.flatnonzero(is_copy(small, thumbnails)).tolist():
            copies.setdefault(number, f"{scored[number]} (as {file})")
    return list(copies.values())


def _thumbnails(files: Iterable[Path]) -> Iterator[tuple[Path, Pixels]]:
    for file in files:
        if is_video(file):
            yield from ((file, thumbnail(bgr[..., ::-1])) for bgr in frames_of(file))
        else:
            yield file, read_thumbnail(file)

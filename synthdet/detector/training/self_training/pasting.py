"""A dataset of sprites pasted on the real images."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from synthdet.core.annotations import Annotation, Box
from synthdet.core.errors import SynthdetError, a_few, collected_notices
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import picture_size
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.store import Store
from synthdet.detector.inference.scaling import scaled_size
from synthdet.detector.training.self_training.pseudo_labels import PseudoLabels
from synthdet.formats.opening import holds_labels, open_dataset
from synthdet.formats.write.createml import write_createml
from synthdet.generator import Generator
from synthdet.recipe import Recipe
from synthdet.recipe.model import BackgroundConfig, Choices
from synthdet.recipe.values import LEAST_CANVAS_SIDE
from synthdet.run.generation import write_dataset

BACKGROUND_QUALITY = 95
SEED_STEP = 0x9E3779B97F4A7C15  # far from the dataset's own seed, or a round would repeat its held-out scenes


def recipe_for_pasting(dataset: Dataset) -> Recipe:
    """The dataset's own recipe, once it is known that its sprites still serve."""
    store = Store(dataset.root)
    recipe = dataset.recipe
    if dataset.is_generated and store.recipe_file.is_file():  # it follows sources that have moved
        recipe = store.read_recipe()
    if recipe is None:
        raise SynthdetError(
            f"--unlabelled pastes the dataset's sprites on your images, and {dataset.root} has none. "
            "Cut them out with `synthdet extract`, and train on a dataset from `synthdet generate`."
        )
    if recipe.layout.close == 1:
        raise SynthdetError(
            f"--unlabelled pastes objects into real scenes, and {dataset.root} holds only close crops. Leave it out."
        )
    # No key counts as the user's choice any more, as pasting overrules some.
    recipe = recipe.model_copy(update={"backgrounds": None, "like": None, "classes": ()}).with_choices(Choices())
    try:
        with collected_notices():  # generating the dataset gave them
            classes = Generator(config=recipe).classes
    except SynthdetError as error:
        raise SynthdetError(
            f"--unlabelled needs the sources that {dataset.root} was generated from.\n{error}"
        ) from None
    new = [name for name in classes if name not in dataset.classes]
    if new:
        raise SynthdetError(
            f"--unlabelled: the sprites now have classes that {dataset.root} lacks: {a_few(new)}. Generate it again."
        )
    return recipe


def write_backgrounds(images: Iterable[Pixels], labels: Iterable[PseudoLabels], folder: Path) -> None:
    """Write the RGB images as a CreateML dataset, with what is doubtful blurred out."""
    folder.mkdir(parents=True)
    annotations = []
    for number, (pixels, its_labels) in enumerate(zip(images, labels, strict=True)):
        picture = Image.fromarray(_without_doubtful(pixels, its_labels))
        annotations.append(Annotation(f"{number}.jpg", *picture.size, tuple(its_labels.confident)))
        picture.save(folder / annotations[-1].image, quality=BACKGROUND_QUALITY)
    if any(each.objects for each in annotations):  # otherwise they are plain photos
        write_createml(annotations, folder)


def recipe_for_round(recipe: Recipe, real: Path, long_side: int, number: int) -> Recipe:
    """The canvas has the proportions of the images in `real`, and the objects the counts and sizes of their labels."""
    shapes = sorted(map(picture_size, real.glob("*.jpg")), key=lambda size: (size[0] / size[1], size))
    size = shapes[len(shapes) // 2]
    if not recipe.sizes_are_pixels:
        size = scaled_size(size, long_side)
    changes = {
        "like": real.resolve() if holds_labels(real) else None,
        "seed": _later_seed(recipe.seed, 2 * number + 1),
        "size": tuple(max(side, LEAST_CANVAS_SIDE) for side in size),
    }
    not_fitted = frozenset(["size", "object_size"] if recipe.sizes_are_pixels else ["size"])
    return recipe.model_copy(update=changes).with_choices(Choices(over_like=not_fitted))


def paste_on(real: Path, recipe: Recipe, count: int, out: Path) -> Dataset:
    changes = {
        "backgrounds": real.resolve(),
        "background": BackgroundConfig(),  # only photos, with no made-up clutter
        "layout": recipe.layout.model_copy(update={"overlap": False}),  # the real objects stay in view
    }
    return _generated(recipe.model_copy(update=changes), count, out)


def refitted(recipe: Recipe, count: int, out: Path) -> Dataset:
    """On the recipe's made-up backgrounds."""
    return _generated(recipe.model_copy(update={"seed": _later_seed(recipe.seed, 1)}), count, out)


def _later_seed(seed: int, steps: int) -> int:
    return (seed + steps * SEED_STEP) % 2**64


def _generated(recipe: Recipe, count: int, out: Path) -> Dataset:
    with collected_notices():  # they are of temporary folders, or the user has had them
        write_dataset(Generator(config=recipe), out, count)
    return open_dataset(out, masks=False)


def _without_doubtful(pixels: Pixels, labels: PseudoLabels) -> Pixels:
    """An object with a label keeps every pixel of its box."""
    frame, hidden = Box(0, 0, *pixels.shape[1::-1]), np.array(pixels)
    for each in labels.doubtful:
        part = hidden[each.box.padded().clipped(frame).inside(frame)]
        part[:] = cv2.resize(cv2.resize(part, (2, 2), interpolation=cv2.INTER_AREA), part.shape[1::-1])
    for each in labels.confident:
        place = each.box.padded().clipped(frame).inside(frame)
        hidden[place] = pixels[place]
    return hidden

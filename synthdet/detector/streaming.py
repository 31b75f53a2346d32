"""`train --stream`: new images in every epoch, and only a small validation set on disk."""

from pathlib import Path
from typing import Any, Unpack

from synthdet.compose.generator import Generator
from synthdet.core.errors import UsageError, muted
from synthdet.core.files import StrPath
from synthdet.dataset.store import Store
from synthdet.detector.data import check_same_stream
from synthdet.detector.setup import TrainOptions
from synthdet.detector.training import Trained, check_training, train
from synthdet.recipe import RecipeOptions, RecipeSource, load_recipe
from synthdet.run.generation import generate

EPOCH_IMAGES, VALIDATION_IMAGES = 2000, 200


class StreamOptions(RecipeOptions, TrainOptions, total=False):
    pass


def train_stream(
    sprites: StrPath | None = None,
    out: StrPath = "stream",
    *,
    config: RecipeSource = None,
    overwrite: bool = False,
    resume: bool = False,
    **options: Unpack[StreamOptions],
) -> Trained:
    """Train on images that are made as they are needed. `out` gets the validation set and the run.

    `count` or `per_class` is the length of an epoch. With `resume`, recipe options must agree with the run's own.
    """
    given: Any = dict(options)
    keys = {key: given.pop(key) for key in given.keys() & RecipeOptions.__annotations__}
    if resume:
        if (begun := Store(Path(out)).recipe_file).exists():
            check_same_stream(Path(out), load_recipe(config or begun, sprites, **keys))
        return train(out, resume=True, **given)
    recipe = load_recipe(config, sprites, **keys)
    if given.get("mix"):
        raise UsageError("--mix does not work with --stream. Generate a dataset, and train on that.")
    with muted():  # generate gives the same notices
        generator = Generator(recipe=recipe)
    images = recipe.count or (
        generator.planner.dealer.count_for(recipe.per_class) if recipe.per_class else EPOCH_IMAGES
    )
    check_training(out, "detect", **given)
    held_out = min(max(VALIDATION_IMAGES, len(generator.classes)), images)
    generate(out=out, config=recipe, count=max(held_out, 2), overwrite=overwrite)
    return train(Path(out), **given, fresh_images=images)

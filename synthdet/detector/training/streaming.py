"""`train --stream`: new images in every epoch, and only a small validation set on disk."""

from pathlib import Path
from typing import Unpack, cast

from synthdet.core.arguments import checked
from synthdet.core.errors import UsageError
from synthdet.core.system.files import StrPath
from synthdet.dataset.store import Store
from synthdet.detector.data.splits import open_for_training
from synthdet.detector.models import open_trainer
from synthdet.detector.trainer import Stream
from synthdet.detector.training.setup import TrainOptions, check_setup, read_options_of
from synthdet.detector.training.train import Trained, resume_training, run_training
from synthdet.formats.opening import dataset_root
from synthdet.generator import Generator
from synthdet.recipe import RecipeOptions, RecipeSource, load_recipe
from synthdet.run.generation import write_dataset
from synthdet.sources.loader import Loader
from synthdet.sources.sprites.in_memory import Sprites

EPOCH_IMAGES = 2000
VALIDATION_IMAGES = 200
FEWEST_VALIDATION_IMAGES = 2  # a split needs one for train and one for valid


class RecipeAndTrainOptions(RecipeOptions, TrainOptions, total=False):
    pass


@checked
def train_stream(
    sprites: Sprites = None,
    out: StrPath = "stream",
    *,
    config: RecipeSource = None,
    overwrite: bool = False,
    resume: bool = False,
    **options: Unpack[RecipeAndTrainOptions],
) -> Trained:
    """Train on images that are generated as they are needed. `out` gets the validation set and the run.

    `count` or `per_class` is the length of an epoch. With `resume`, recipe options must agree with the run's own.
    """
    recipe_options, train_options = divided_options(options)
    if train_options.get("unlabelled"):
        raise _not_with_stream("--unlabelled")
    if resume:
        root = dataset_root(out)
        saved = Store(root).recipe_file
        loader = Loader()  # which holds any sprites from memory until the run ends
        recipe = load_recipe(config or saved, loader.folder_of(sprites), **recipe_options) if saved.exists() else None
        return resume_training(root, train_options, recipe)

    root, generator = Path(out), Generator(sprites, config, check_photos=True, **recipe_options)
    stream = Stream(generator, _epoch_images(generator))
    with open_trainer(train_options.get("model")) as trainer:
        setup = check_setup(trainer, root, "detect", train_options)
        if setup.mix and not setup.settings.is_reader:
            raise _not_with_stream("--mix")
        write_dataset(generator, root, _validation_images(generator), overwrite=overwrite)
        return run_training(open_for_training(root, "detect", read_options_of(train_options)), setup, stream)


def divided_options(options: RecipeAndTrainOptions) -> tuple[RecipeOptions, TrainOptions]:
    for_recipe = {key: value for key, value in options.items() if key in RecipeOptions.__annotations__}
    for_training = {key: value for key, value in options.items() if key not in for_recipe}
    return cast(RecipeOptions, for_recipe), cast(TrainOptions, for_training)


def _not_with_stream(flag: str) -> UsageError:
    return UsageError(f"{flag} does not work with --stream. Generate a dataset, and train on that.")


def _epoch_images(generator: Generator) -> int:
    recipe = generator.recipe
    if recipe.count:
        return recipe.count
    return generator.count_for(recipe.per_class) if recipe.per_class else EPOCH_IMAGES


def _validation_images(generator: Generator) -> int:
    """At least one for each class, but no more than an epoch."""
    wanted = max(VALIDATION_IMAGES, len(generator.classes))
    return max(min(wanted, _epoch_images(generator)), FEWEST_VALIDATION_IMAGES)

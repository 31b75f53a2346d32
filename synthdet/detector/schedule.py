"""How long to train, and at what image size, where the user has not said."""

import math
from itertools import islice

from synthdet.core.errors import notice
from synthdet.dataset.dataset import Dataset
from synthdet.detector.trainer import ModelInfo, Schedule, Settings
from synthdet.show.stats import TINY, TRAINING_SIDE

DEFAULT_EPOCHS = 50
STRIDE = 32  # an image's side is a multiple of the model's coarsest grid
SAMPLED_IMAGES = 1000  # enough to tell how large the objects are
LEARNABLE_SIDE = 1.5 * TINY  # pixels

# mobilenet's run takes about the same time on any dataset, as it always sees about as many pixels.
USUAL_SIDE, USUAL_BATCH, USUAL_IMAGES = 256, 16, 16_000
COMFORTABLE_SIDE = 2 * TINY  # pixels; images are enlarged until small objects reach this
SMALLEST_BATCH = 4  # for the statistics of batch normalisation
FEWEST_EPOCHS = 4  # the learning rate falls only between epochs
MOST_EPOCHS = 100  # each ends with validating and saving, which would outweigh a very small dataset


def schedule_for(dataset: Dataset, images: int, settings: Settings, model: ModelInfo, mix_share: float) -> Schedule:
    """`images` is how many there are to train on. Real images come on top, as `mix_share` of each epoch."""
    canvas = max(dataset.recipe.size) if dataset.recipe else TRAINING_SIDE
    largest = min(TRAINING_SIDE, _rounded_up(canvas))
    small_share = _small_object_share(dataset)
    if model.is_mobilenet:
        wanted = max(USUAL_SIDE, _rounded_up(COMFORTABLE_SIDE / small_share))
        schedule = _short_schedule(images, settings.imgsz or min(wanted, largest), settings, mix_share)
    else:
        schedule = Schedule(settings.epochs or DEFAULT_EPOCHS, settings.imgsz or largest, settings.batch)
    _warn_if_tiny(small_share, schedule.imgsz)
    return schedule


def _short_schedule(images: int, imgsz: int, settings: Settings, mix_share: float) -> Schedule:
    """Larger images come in smaller batches, so that the run keeps its number of steps."""
    cost = max(1, imgsz / USUAL_SIDE) ** 2
    batch = settings.batch or max(SMALLEST_BATCH, round(USUAL_BATCH / cost))
    if settings.epochs:
        return Schedule(settings.epochs, imgsz, batch)
    budget = USUAL_IMAGES / cost * (1 - mix_share)
    if (epochs := round(budget / images)) >= FEWEST_EPOCHS:
        return Schedule(min(epochs, MOST_EPOCHS), imgsz, batch)
    limit = math.ceil(budget / FEWEST_EPOCHS)
    notice(
        f"To finish in minutes, an epoch has {limit:,} of the {images:,} training images. "
        "To train on all of them, give --epochs."
    )
    return Schedule(FEWEST_EPOCHS, imgsz, batch, limit)


def _small_object_share(dataset: Dataset) -> float:
    """The long side that a tenth of the objects do not exceed, as a share of their image's long side."""
    shares = sorted(
        max(each.box.width, each.box.height) / max(annotation.width, annotation.height)
        for annotation in islice(dataset.annotations(), SAMPLED_IMAGES)
        for each in annotation.objects
    )
    return shares[len(shares) // 10] if shares else 1.0


def _warn_if_tiny(small_share: float, imgsz: int) -> None:
    if small_share * imgsz < TINY:
        enough = _rounded_up(LEARNABLE_SIDE / small_share)
        notice(
            f"At --imgsz {imgsz}, a tenth of the objects are at most {small_share * imgsz:.1f} pixels wide. "
            f"That is too few to learn from: use --imgsz {enough}, or larger objects."
        )


def _rounded_up(side: float) -> int:
    return STRIDE * math.ceil(side / STRIDE)

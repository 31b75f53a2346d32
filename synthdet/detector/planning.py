"""From a dataset and the user's settings to the job that a trainer gets."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from synthdet.compose.generator import Generator
from synthdet.core.errors import SynthdetError, notice
from synthdet.dataset.dataset import Dataset
from synthdet.detector.crops import TRAINING_CROPS, VALIDATION_CROPS, CropGenerator, cropped
from synthdet.detector.inference.description import Description
from synthdet.detector.inference.layout import tiling_for
from synthdet.detector.schedule import Cropping, DataProfile, Schedule
from synthdet.detector.trainer import Mix, Settings, Stream, Trainer, TrainingJob
from synthdet.detector.training_data import TrainingData, validation_for_stream

MIX_SHARE = 0.25  # of an epoch, at least, so that even a few real images count


class Plan(NamedTuple):
    job: TrainingJob
    profile: DataProfile
    """Of the images that the trainer gets."""


def plan_job(
    trainer: Trainer,
    settings: Settings,
    data: TrainingData,
    run: Path,
    scratch: Path,
    mixed: Dataset | None = None,
    stream: Stream | None = None,
) -> Plan:
    """Any crops are written in `scratch`."""
    dataset, recipe = data.dataset, data.dataset.recipe
    if not stream and not (data.train.count and data.valid.count):
        lacking = "validation" if data.train.count else "training"
        raise SynthdetError(f"{dataset.root} has no {lacking} images, which training needs. Add images to the dataset.")
    train, valid = stream or data.train, validation_for_stream(dataset) if stream else data.valid
    mix_share = max(MIX_SHARE, mixed.count / (mixed.count + _epoch_images(train))) if mixed else 0
    profile = whole = DataProfile.of(dataset, _epoch_images(train), mix_share)

    close_crop = recipe.size if recipe and recipe.layout.close == 1 else None
    cropping = None if close_crop else whole.cropping(trainer.usual_imgsz(settings), settings.imgsz)
    if cropping:
        notice(f"The objects are small, so the model learns from crops of {cropping.side} pixels.")
        train = _cropped_train(train, cropping, scratch / "train", every_image=bool(settings.epochs))
        valid = cropped(valid, cropping, scratch / "valid", VALIDATION_CROPS)
        mixed = mixed and cropped(mixed, cropping, scratch / "mix", round(TRAINING_CROPS * mix_share), every_image=True)
        profile = DataProfile.of(valid, _epoch_images(train), mix_share)

    schedule = trainer.schedule(replace(settings, imgsz=cropping.side) if cropping else settings, profile)
    if tiny := profile.tiny_objects(schedule.imgsz):
        notice(tiny)
    description = Description(classes=dataset.classes, imgsz=schedule.imgsz, close_crop=close_crop)
    if cropping or (whole.sizes_are_pixels and not close_crop):
        description = _at_one_scale(description, whole, cropping, schedule)
    job = TrainingJob(
        run=run,
        settings=settings,
        schedule=schedule,
        dataset=dataset,
        train=train,
        valid=valid,
        description=description,
        is_cropped=cropping is not None,
        mirror=recipe is not None and recipe.pose.mirror,
        mix=Mix(mixed, mix_share) if mixed else None,
    )
    return Plan(job, profile)


def _epoch_images(train: Dataset | Stream) -> int:
    return train.epoch_images if isinstance(train, Stream) else train.count


def _cropped_train(train: Dataset | Stream, cropping: Cropping, folder: Path, every_image: bool) -> Dataset | Stream:
    if isinstance(train, Dataset):
        return cropped(train, cropping, folder, TRAINING_CROPS, every_image)
    assert isinstance(train.generator, Generator)
    return replace(train, generator=CropGenerator(train.generator, cropping))


def _at_one_scale(usual: Description, whole: DataProfile, cropping: Cropping | None, schedule: Schedule) -> Description:
    """For a model that keeps objects at the size that it learnt them at, however large that leaves an image."""
    long_side = cropping.long_side if cropping else schedule.imgsz
    return usual.changed(
        imgsz=long_side,
        scale=long_side / whole.canvas if whole.sizes_are_pixels else None,
        tiling=tiling_for(whole.large_share * long_side, max(schedule.largest_input, schedule.imgsz)),
    )

"""From a dataset and the user's settings to the job that a trainer gets."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from synthdet.core.errors import SynthdetError, notice
from synthdet.dataset.dataset import Dataset
from synthdet.detector.data.crops import (
    LEAST_CROPS_AN_IMAGE,
    TRAINING_CROPS,
    VALIDATION_CROPS,
    CropGenerator,
    cropped,
)
from synthdet.detector.data.splits import TrainingData, validation_for_stream
from synthdet.detector.inference.description import Description
from synthdet.detector.inference.layout import tiling_for
from synthdet.detector.schedule import Cropping, DataProfile, Schedule
from synthdet.detector.trainer import Mix, Settings, Stream, Trainer, TrainingJob
from synthdet.generator import Generator

LEAST_OWN_SHARE = 0.15  # of the training images, which stay the dataset's own in self-training
MIX_SHARE = 0.25  # of an epoch, at least, so that even a few real images count


class Plan(NamedTuple):
    job: TrainingJob
    profile: DataProfile
    """Of the images that the trainer gets."""


@dataclass(frozen=True)
class Planner:
    data: TrainingData
    mixed: Dataset | None
    stream: Stream | None
    scratch: Path
    """Where any crops are written."""

    def plan(self, trainer: Trainer, settings: Settings, run: Path, pasted: Dataset | None = None) -> Plan:
        """`pasted` holds the images of self-training, which take the place of as many of the dataset's."""
        dataset, recipe, mixed = self.data.dataset, self.data.dataset.recipe, self.mixed
        train, valid = self._splits()
        mix_share = max(MIX_SHARE, mixed.count / (mixed.count + _length(train))) if mixed else 0
        profile = whole = DataProfile.of(dataset, _length(train), mix_share)
        close_crop = whole.close_crop

        is_whole = close_crop or settings.is_reader
        cropping = None if is_whole else whole.cropping(trainer.usual_imgsz(settings), settings.imgsz)
        if cropping:
            notice(f"The objects are small, so the model learns from crops of {cropping.side} pixels.")
            train = self._cropped_train(train, cropping, every_image=bool(settings.epochs))
            valid = self._cropped(valid, cropping, VALIDATION_CROPS)
            profile = DataProfile.of(valid, _length(train), mix_share)
        schedule = trainer.schedule(replace(settings, imgsz=cropping.side) if cropping else settings, profile)
        if tiny := profile.tiny_objects(schedule.imgsz):
            notice(tiny)

        description = Description(classes=dataset.classes, imgsz=schedule.imgsz, close_crop=close_crop)
        if cropping or (whole.sizes_are_pixels and not is_whole):
            description = _at_one_scale(description, whole, cropping, schedule)
            # Real images may be large even if the dataset's are not.
            real_cropping = Cropping(schedule.imgsz, description.imgsz, description.scale)
            mixed = mixed and self._cropped(mixed, real_cropping, round(TRAINING_CROPS * mix_share), every_image=True)
            pasted = pasted and self._cropped(
                pasted, real_cropping, min(LEAST_CROPS_AN_IMAGE * pasted.count, TRAINING_CROPS)
            )
        if pasted:
            assert isinstance(train, Dataset)
            epoch_images = min(train.count, schedule.image_limit or train.count)
            kept = max(train.count - pasted.count, round(LEAST_OWN_SHARE * train.count))
            train = joined(_some_of(train, kept), pasted)
            schedule = replace(schedule, image_limit=epoch_images)
        job = TrainingJob(
            run=run,
            settings=settings,
            schedule=schedule,
            dataset=dataset,
            train=train,
            valid=valid,
            description=description,
            is_derived=bool(cropping or pasted),
            mirror=recipe is not None and recipe.pose.mirror,
            mix=Mix(mixed, mix_share) if mixed else None,
        )
        return Plan(job, profile)

    def _splits(self) -> tuple[Dataset | Stream, Dataset]:
        data = self.data
        if self.stream:
            return self.stream, validation_for_stream(data.dataset)
        if not (data.train.count and data.valid.count):
            lacking = "validation" if data.train.count else "training"
            root = data.dataset.root
            raise SynthdetError(f"{root} has no {lacking} images, which training needs. Add images to the dataset.")
        return data.train, data.valid

    def _cropped_train(self, train: Dataset | Stream, cropping: Cropping, every_image: bool) -> Dataset | Stream:
        if isinstance(train, Dataset):
            return self._cropped(train, cropping, TRAINING_CROPS, every_image)
        assert isinstance(train.generator, Generator)
        return replace(train, generator=CropGenerator(train.generator, cropping))

    def _cropped(self, dataset: Dataset, cropping: Cropping, count: int, every_image: bool = False) -> Dataset:
        return cropped(dataset, cropping, Path(mkdtemp(dir=self.scratch)), count, every_image)


def joined(*parts: Dataset) -> Dataset:
    """With the classes of the first. Its images have absolute paths."""
    annotations = [
        replace(each, image=(part.images.resolve() / each.image).as_posix())
        for part in parts
        for each in part.annotations()
    ]
    return replace(parts[0], annotations=lambda: annotations, count=len(annotations), is_generated=False)


def _some_of(dataset: Dataset, count: int) -> Dataset:
    annotations = dataset.sample(count)
    return replace(dataset, annotations=lambda: annotations, count=len(annotations))


def _length(train: Dataset | Stream) -> int:
    return train.epoch_images if isinstance(train, Stream) else train.count


def _at_one_scale(usual: Description, whole: DataProfile, cropping: Cropping | None, schedule: Schedule) -> Description:
    """For a model that keeps objects at the size that it learnt them at, however large that leaves an image."""
    long_side = cropping.long_side if cropping else schedule.imgsz
    return usual.changed(
        imgsz=long_side,
        scale=long_side / whole.canvas if whole.sizes_are_pixels else None,
        tiling=tiling_for(whole.large_share * long_side, max(schedule.largest_input, schedule.imgsz)),
    )

"""The options of a training run, and everything about them that can be checked before there is a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.system.files import StrPath
from synthdet.dataset.dataset import Dataset
from synthdet.detector.data.leaks import check_not_among
from synthdet.detector.data.real import Real, check_outside, check_scorable, image_files, open_mix, open_real
from synthdet.detector.models import TEACHER, open_trainer
from synthdet.detector.trainer import Settings, Trainer
from synthdet.detector.training.self_training.images import open_unlabelled
from synthdet.formats.opening import ReadOptions
from synthdet.formats.write.yolo import Task
from synthdet.sources.held_out import Division


class TrainOptions(ReadOptions, total=False):
    model: StrPath | None
    """`dinov2`, `mobilenet`, `reader`, named YOLO weights, your own weights, or a .yaml to train from scratch."""
    epochs: int | None
    imgsz: int | None
    batch: float | None
    device: str | int | None
    real: StrPath | None
    """Labelled images to score on, or images/ with a truth.tsv."""
    mix: StrPath | None
    """Labelled images to train on as well. For a reader, images/ with a truth.tsv."""
    unlabelled: StrPath | None
    """Photos or videos of the real scene, without labels, to learn from as well."""
    arguments: Mapping[str, object] | None
    """`seed`, `name`, and for a model that Ultralytics trains, any of its other arguments."""


@dataclass(frozen=True)
class Setup:
    options: TrainOptions
    trainer: Trainer
    settings: Settings
    real: Real | None
    mix: Dataset | None
    unlabelled: Division | None


def read_options_of(options: TrainOptions) -> ReadOptions:
    return ReadOptions(anchor=options.get("anchor"), units=options.get("units"), classes=options.get("classes"))


def check_setup(trainer: Trainer, root: Path, task: Task, options: TrainOptions) -> Setup:
    """`task` is what the dataset is exported for."""
    read_options = read_options_of(options)
    settings = trainer.prepare(_settings_of(options, task))
    real = open_real(Path(folder), read_options, settings.is_reader) if (folder := options.get("real")) else None
    mix = open_mix(Path(folder), read_options, settings.is_reader) if (folder := options.get("mix")) else None
    for each in filter(None, (real, mix)):
        check_outside(root / "runs", each.images)
    unlabelled = None
    if place := options.get("unlabelled"):
        if settings.is_reader:
            raise UsageError("--unlabelled is for detectors. Give the reader crops with a truth.tsv, as --mix.")
        check_outside(root / "runs", Path(place))
        unlabelled = open_unlabelled(Path(place), read_options)
        with open_trainer(TEACHER) as teacher:
            teacher.prepare(Settings(TEACHER))
    if real and mix:
        check_not_among(real, image_files(mix), "--mix")
    if real and unlabelled:
        check_not_among(real, unlabelled.usable, "--unlabelled")
    if real:
        check_scorable(real, settings.task)
    if (mix or unlabelled) and settings.task != "detect":
        flag = "--mix" if mix else "--unlabelled"
        raise SynthdetError(
            f"{flag} brings bounding boxes only, and this dataset is exported for {task}. Use --task detect."
        )
    return Setup(options, trainer, settings, real, mix, unlabelled)


def _settings_of(options: TrainOptions, task: Task) -> Settings:
    arguments = {key: value for key, value in (options.get("arguments") or {}).items() if value is not None}
    model = options.get("model")
    return Settings(
        model=str(model) if model else None,
        task=task,
        epochs=options.get("epochs"),
        imgsz=options.get("imgsz"),
        batch=options.get("batch"),
        device=None if options.get("device") is None else str(options.get("device")),
        name=str(arguments.pop("name", Settings.name)),
        arguments=arguments,
    )

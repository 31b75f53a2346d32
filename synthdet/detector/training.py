"""`train`: from a dataset folder to weights and their scores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from synthdet.core.errors import SynthdetError
from synthdet.core.extras import require
from synthdet.core.files import DATASET_MARK, StrPath, sole_writer, unused
from synthdet.core.scratch import ScratchFolder
from synthdet.dataset.dataset import Dataset
from synthdet.detector.evaluation import Evaluation, TextEvaluation, score
from synthdet.detector.leaks import check_not_trained_on, without_held_out
from synthdet.detector.real import scorable_by, with_classes
from synthdet.detector.runs import UnfinishedRun, latest_unfinished_run
from synthdet.detector.schedule import schedule_for
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.self_training.images import MODEL_LABELLED
from synthdet.detector.self_training.rounds import SelfTraining
from synthdet.detector.setup import Setup, TrainOptions, check_setup, reading_of
from synthdet.detector.trainer import Inference, Mix, Stream, Trainer, TrainingJob, open_trainer
from synthdet.detector.training_data import (
    TrainingData,
    images_on_labelled_photos,
    open_training_data,
    resumed_generator,
    task_of,
)
from synthdet.formats.opening import dataset_root
from synthdet.formats.yolo import Task
from synthdet.recipe import Recipe

MIX_SHARE = 0.25  # of an epoch, at least, so that even a few real images count


@dataclass(frozen=True)
class Trained:
    weights: Path
    validation: Scores
    """On the dataset's own valid split."""
    is_synthetic: bool
    real: Evaluation | TextEvaluation | None
    model_labelled: Path | None = None
    """The `unlabelled` images with the trained model's labels, as a CreateML dataset."""


def train(folder: StrPath, *, resume: bool = False, **options: Unpack[TrainOptions]) -> Trained:
    """Train on the dataset in `folder`, in a new folder under `folder/runs`.

    `folder/yolo` is made first if it is absent or out of date. `folder` may also be an export of `to_yolo` itself.
    `resume` carries on with the latest unfinished run, under the options that it began with.
    """
    require("train")
    root = dataset_root(folder)
    if resume:
        return resume_training(root, options)
    data = open_training_data(root, reading_of(options))
    with open_trainer() as trainer:
        setup = check_setup(trainer, root, data.task, options)
        return run_training(trainer, data, setup, options)


@contextmanager
def ready_to_train(folder: StrPath, task: Task | None = None, **options: Unpack[TrainOptions]) -> Iterator[None]:
    """Fail now if training in `folder` could not start, before time is spent on making its dataset.

    The trainer stays open for a `train` inside the `with` block.
    """
    with open_trainer() as trainer:
        check_setup(trainer, Path(folder), task or task_of(Path(folder, "yolo")), options)
        yield


def resume_training(root: Path, given: TrainOptions, recipe: Recipe | None = None) -> Trained:
    """`recipe`, if it is given for a stream, must agree with the one that the stream began with."""
    run = latest_unfinished_run(root)
    options = run.options_with(given)
    data = open_training_data(root, reading_of(options))
    if run.fingerprint != data.dataset.fingerprint:
        raise SynthdetError(f"{root} has changed since {run.folder} began. Start a new run: leave out --resume.")
    stream = Stream(resumed_generator(root, recipe), run.streamed_images) if run.streamed_images else None
    with open_trainer() as trainer:
        setup = check_setup(trainer, root, data.task, options)
        return run_training(trainer, data, setup, options, stream, run.folder)


def run_training(
    trainer: Trainer,
    data: TrainingData,
    setup: Setup,
    options: TrainOptions,
    stream: Stream | None = None,
    run: Path | None = None,
) -> Trained:
    """Train in the folder `run`, or in a new one, and then score on the real images."""
    dataset = data.dataset
    real = scorable_by(setup.real, dataset.classes, dataset.root) if setup.real else None
    mixed = with_classes(setup.mix, dataset.classes) if setup.mix else None
    data.update_export()
    if real:
        check_not_trained_on(real, data)
    if mixed:
        mixed = without_held_out(mixed, data)
    job = _job_for(data, setup, mixed, stream, run or unused(dataset.root / "runs" / setup.settings.name))

    with ExitStack() as stack:
        self_training = None
        if setup.unlabelled:
            self_training = SelfTraining(trainer, job, data, setup.unlabelled, stack.enter_context(ScratchFolder()))
        stack.enter_context(sole_writer(job.run / DATASET_MARK))
        record = UnfinishedRun(
            job.run,
            dataset.fingerprint,
            options | {"model": setup.settings.model},
            job.schedule.epochs,
            stream.epoch_images if stream else None,
        )
        record.save()
        result = self_training.train() if self_training else trainer.train(job)
        evaluation = None
        if real:
            inference = Inference(device=setup.settings.device)
            evaluation = score(trainer, result.weights.resolve(), real, job.run / "real", inference)
        record.finish()  # only now, so that --resume also finishes the scoring

    is_synthetic = dataset.is_generated or dataset.recipe is not None
    model_labelled = job.run / MODEL_LABELLED if self_training else None
    return Trained(result.weights, result.validation, is_synthetic, evaluation, model_labelled)


def _job_for(data: TrainingData, setup: Setup, mixed: Dataset | None, stream: Stream | None, run: Path) -> TrainingJob:
    dataset, recipe = data.dataset, data.dataset.recipe
    images = stream.epoch_images if stream else data.count_training_images()
    mix = Mix(mixed, max(MIX_SHARE, mixed.count / (mixed.count + images))) if mixed else None
    schedule = schedule_for(dataset, images, setup.settings, setup.model, mix.share if mix else 0)
    if stream and schedule.image_limit:
        stream = Stream(stream.generator, schedule.image_limit)
    return TrainingJob(
        run=run,
        settings=setup.settings,
        schedule=schedule,
        export=data.export,
        classes=dataset.classes,
        mirror=recipe is not None and recipe.pose.mirror,
        close_crop=recipe.size if recipe and recipe.layout.close == 1 else None,
        mix=mix,
        stream=stream,
        not_for_validation=images_on_labelled_photos(dataset) if stream else frozenset(),
    )

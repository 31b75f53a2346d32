"""`train`: from a dataset folder to weights and their scores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from synthdet.core.errors import SynthdetError, UsageError, notice
from synthdet.core.files import DATASET_MARK, StrPath, sole_writer, unused
from synthdet.core.scratch import ScratchFolder
from synthdet.dataset.dataset import Dataset
from synthdet.detector.diagnosis import diagnose
from synthdet.detector.evaluation import Evaluation, TextEvaluation, score, validate
from synthdet.detector.leaks import check_not_trained_on, record_mix, without_held_out
from synthdet.detector.models import open_runner, open_trainer
from synthdet.detector.progress import ProgressBar
from synthdet.detector.real import scorable_by, with_classes
from synthdet.detector.runner import Inference
from synthdet.detector.runs import UnfinishedRun, latest_unfinished_run
from synthdet.detector.schedule import DataProfile
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.self_training.images import MODEL_LABELLED
from synthdet.detector.self_training.rounds import SelfTraining
from synthdet.detector.setup import Setup, TrainOptions, check_setup, reading_of
from synthdet.detector.trainer import Mix, Stream, TrainingJob
from synthdet.detector.training_data import (
    TrainingData,
    in_splits,
    open_for_training,
    resumed_generator,
    task_of,
    validation_for_stream,
)
from synthdet.formats.opening import dataset_root
from synthdet.formats.yolo import Task
from synthdet.recipe import Recipe

MIX_SHARE = 0.25  # of an epoch, at least, so that even a few real images count
QUICKER = "With no --epochs, --model dinov2 trains in minutes on a CPU."


@dataclass(frozen=True)
class Trained:
    weights: Path
    validation: Scores
    """On the dataset's own valid split."""
    is_synthetic: bool
    real: Evaluation | TextEvaluation | None
    model_labelled: Path | None = None
    """The `unlabelled` images with the trained model's labels, as a CreateML dataset."""
    diagnosis: str | None = None
    """Set if the detector has not learnt: its score, the likely cause and the fix."""


def train(folder: StrPath, *, resume: bool = False, **options: Unpack[TrainOptions]) -> Trained:
    """Train on the dataset in `folder`, in a new folder under `folder/runs`.

    `folder` may also be an export of `to_yolo`. `resume` carries on with the latest unfinished run, under the options
    that it began with.
    """
    root = dataset_root(folder)
    if resume:
        return resume_training(root, options)
    with open_trainer(options.get("model")) as trainer:
        task = task_of(root)
        dataset = open_for_training(root, task, reading_of(options))
        return run_training(dataset, check_setup(trainer, root, task, options))


@contextmanager
def ready_to_train(folder: StrPath, task: Task | None = None, **options: Unpack[TrainOptions]) -> Iterator[None]:
    """Fail now if training in `folder` could not start, before time is spent on making its dataset.

    The trainer stays open for a `train` inside the `with` block.
    """
    with open_trainer(options.get("model")) as trainer:
        settings = check_setup(trainer, Path(folder), task or task_of(Path(folder)), options).settings
        if task and task != settings.task:
            raise UsageError(f"--model {settings.model} gives bounding boxes only. Leave out --task {task}.")
        yield


def resume_training(root: Path, given: TrainOptions, recipe: Recipe | None = None) -> Trained:
    """`recipe`, if it is given for a stream, must agree with the one that the stream began with."""
    run = latest_unfinished_run(root)
    options = run.options_with(given)
    task = task_of(root)
    dataset = open_for_training(root, task, reading_of(options))
    if run.fingerprint != dataset.fingerprint:
        raise SynthdetError(f"{root} has changed since {run.folder} began. Start a new run: leave out --resume.")
    notice(f"Carrying on with {run.folder}, from its last checkpoint if it has one.")
    stream = Stream(resumed_generator(root, recipe), run.streamed_images) if run.streamed_images else None
    with open_trainer(options.get("model")) as trainer:
        return run_training(dataset, check_setup(trainer, root, task, options), stream, run.folder)


def run_training(dataset: Dataset, setup: Setup, stream: Stream | None = None, run: Path | None = None) -> Trained:
    """Train in the folder `run`, or in a new one, and then score on the valid split and the real images."""
    real = scorable_by(setup.real, dataset.classes, dataset.root) if setup.real else None
    mixed = with_classes(setup.mix, dataset.classes) if setup.mix else None
    data = in_splits(dataset)
    if real:
        check_not_trained_on(real, data)
    if mixed:
        mixed = without_held_out(mixed, data)
    images = stream.epoch_images if stream else data.train.count
    mix = Mix(mixed, max(MIX_SHARE, mixed.count / (mixed.count + images))) if mixed else None
    profile = DataProfile.of(dataset, images, mix.share if mix else 0)
    job = _job_for(data, profile, setup, mix, stream, run or unused(dataset.root / "runs" / setup.settings.name))

    with ExitStack() as stack:
        self_training = None
        if setup.unlabelled:
            scratch = stack.enter_context(ScratchFolder())
            self_training = SelfTraining(setup.trainer, job, data, setup.unlabelled, scratch)
        stack.enter_context(sole_writer(job.run / DATASET_MARK))
        options = setup.options | {"model": setup.settings.model}
        record = UnfinishedRun(job.run, dataset.fingerprint, options, job.schedule.epochs, images if stream else None)
        record.save()
        if mixed:
            record_mix(mixed, job.run)
        with ProgressBar(QUICKER if setup.settings.task == "detect" else "") as bar:
            weights = self_training.train(bar) if self_training else setup.trainer.train(job, bar)
        with open_runner(weights) as runner:
            inference = Inference(device=setup.settings.device)
            validation = validate(runner, job, inference)
            evaluation = score(runner, weights.resolve(), real, job.run / "real", inference) if real else None
        record.finish()  # only now, so that --resume also finishes the scoring

    is_synthetic = dataset.is_generated or dataset.recipe is not None
    model_labelled = job.run / MODEL_LABELLED if self_training else None
    real_scores = evaluation.scores if isinstance(evaluation, Evaluation) else None
    diagnosis = diagnose(validation, real_scores, is_synthetic, job, profile)
    if diagnosis:
        notice(diagnosis)
    return Trained(weights, validation, is_synthetic, evaluation, model_labelled, diagnosis)


def _job_for(
    data: TrainingData, profile: DataProfile, setup: Setup, mix: Mix | None, stream: Stream | None, run: Path
) -> TrainingJob:
    dataset, recipe = data.dataset, data.dataset.recipe
    if not stream and not (data.train.count and data.valid.count):
        lacking = "validation" if data.train.count else "training"
        raise SynthdetError(f"{dataset.root} has no {lacking} images, which training needs. Add images to the dataset.")
    schedule = setup.trainer.schedule(setup.settings, profile)
    if tiny := profile.tiny_objects(schedule.imgsz):
        notice(tiny)
    return TrainingJob(
        run=run,
        settings=setup.settings,
        schedule=schedule,
        dataset=dataset,
        train=stream or data.train,
        valid=validation_for_stream(dataset) if stream else data.valid,
        mirror=recipe is not None and recipe.pose.mirror,
        close_crop=recipe.size if recipe and recipe.layout.close == 1 else None,
        mix=mix,
    )

"""`train`: from a dataset folder to weights and their scores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, notice
from synthdet.core.system.files import DATASET_MARK, StrPath, sole_writer, unused
from synthdet.core.system.scratch import ScratchFolder
from synthdet.dataset.dataset import Dataset
from synthdet.detector.data.leaks import MODEL_LABELLED, check_not_trained_on, record_mix, without_held_out
from synthdet.detector.data.real import check_close_crops, scorable_by, with_classes, with_transcripts
from synthdet.detector.data.splits import (
    in_splits,
    open_for_training,
    resumed_generator,
    task_of,
)
from synthdet.detector.detector import Detector
from synthdet.detector.evaluation import Evaluation, TextEvaluation, score, validate
from synthdet.detector.models import open_trainer
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.scoring.text import TextScores
from synthdet.detector.trainer import Stream
from synthdet.detector.training.diagnosis import diagnose
from synthdet.detector.training.planning import Planner
from synthdet.detector.training.progress import ProgressBar
from synthdet.detector.training.runs import UnfinishedRun, latest_unfinished_run
from synthdet.detector.training.self_training.model_labels import write_model_labelled
from synthdet.detector.training.self_training.teaching import SelfTraining, remove_teachers
from synthdet.detector.training.setup import Setup, TrainOptions, check_setup, read_options_of
from synthdet.formats.opening import dataset_root
from synthdet.formats.write.yolo import Task
from synthdet.recipe import Recipe

QUICKER = "With no --epochs, --model dinov2 trains in minutes on a CPU."


@dataclass(frozen=True)
class Trained:
    weights: Path
    threshold: float
    """The confidence threshold that the weights carry: the best on the real images, or else on the valid split."""
    validation: Scores | TextScores
    """On the dataset's own valid split. A reader has text scores."""
    is_synthetic: bool
    real: Evaluation | TextEvaluation | None
    model_labelled: Path | None = None
    """The `unlabelled` images with the trained model's labels, as a CreateML dataset."""
    diagnosis: str | None = None
    """Set if the detector has not learnt: its score, the likely cause and the fix."""

    def __fspath__(self) -> str:
        return str(self.weights)


@checked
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
        dataset = open_for_training(root, task, read_options_of(options))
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
    dataset = open_for_training(root, task, read_options_of(options))
    if run.fingerprint != dataset.fingerprint:
        raise SynthdetError(f"{root} has changed since {run.folder} began. Start a new run: leave out --resume.")
    notice(f"Carrying on with {run.folder}, from its last checkpoint if it has one.")
    stream = Stream(resumed_generator(root, recipe), run.streamed_images) if run.streamed_images else None
    with open_trainer(options.get("model")) as trainer:
        return run_training(dataset, check_setup(trainer, root, task, options), stream, run.folder)


def run_training(dataset: Dataset, setup: Setup, stream: Stream | None = None, run: Path | None = None) -> Trained:
    """Train in the folder `run`, or in a new one, and then score on the valid split and the real images."""
    is_reader = setup.settings.is_reader
    if is_reader:
        check_close_crops(dataset)
    real = scorable_by(setup.real, dataset.classes, dataset.root, is_reader) if setup.real else None
    mixed = setup.mix and (with_transcripts if is_reader else with_classes)(setup.mix, dataset.classes)
    data = in_splits(dataset)
    if real:
        check_not_trained_on(real, data)
    if mixed:
        mixed = without_held_out(mixed, data)
    run = run or unused(dataset.root / "runs" / setup.settings.name)

    with ExitStack() as stack:
        planner = Planner(data, mixed, stream, stack.enter_context(ScratchFolder()))
        own = planner.plan(setup.trainer, setup.settings, run)
        job, profile = own
        self_training = SelfTraining(planner, setup.unlabelled) if setup.unlabelled else None
        stack.enter_context(sole_writer(job.run / DATASET_MARK))
        options = setup.options | {"model": setup.settings.model}
        streamed = stream.epoch_images if stream else None
        record = UnfinishedRun(job.run, dataset.fingerprint, options, job.schedule.epochs, streamed)
        record.save()
        if mixed:
            record_mix(mixed, job.run)
        if self_training:
            job = self_training.final_plan(setup.trainer, own).job
        advice = QUICKER if setup.settings.task == "detect" and not is_reader else ""
        with ProgressBar(advice=advice, most_seconds=job.schedule.seconds) as bar:
            weights = setup.trainer.train(job, bar)
        detector = Detector(weights, device=setup.settings.device)
        validation = validate(detector, job)
        if isinstance(validation, Scores):
            detector.conf = validation.threshold
        evaluation = score(detector, real, job.run / "real") if real else None
        real_scores = evaluation.scores if isinstance(evaluation, Evaluation) else None
        threshold = real_scores.threshold if real_scores else detector.conf
        setup.trainer.set_threshold(weights, threshold)
        if self_training:
            detector.conf = threshold
            write_model_labelled(self_training.pictures, detector, job.run / MODEL_LABELLED)
        record.finish()  # only now, so that --resume also finishes the scoring
        remove_teachers(job.run)

    is_synthetic = dataset.is_generated or dataset.recipe is not None
    model_labelled = job.run / MODEL_LABELLED if self_training else None
    diagnosis = diagnose(validation, real_scores, is_synthetic, own.job, profile)
    if diagnosis:
        notice(diagnosis)
    return Trained(weights, threshold, validation, is_synthetic, evaluation, model_labelled, diagnosis)

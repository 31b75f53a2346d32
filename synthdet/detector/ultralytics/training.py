"""Starting or resuming a training run. These functions run in the child process."""

from pathlib import Path
from typing import Any

from synthdet.detector.scoring.scores import Scores
from synthdet.detector.trainer import Inference, TrainingJob, TrainingResult
from synthdet.detector.ultralytics.arguments import training_arguments
from synthdet.detector.ultralytics.mobilenet import is_mobilenet
from synthdet.detector.ultralytics.models import load, scores_of, validate

LAST, BEST = Path("weights", "last.pt"), Path("weights", "best.pt")


def train(job: TrainingJob, data_yaml: Path) -> TrainingResult:
    run, data_yaml = job.run.resolve(), data_yaml.resolve()
    scores = None
    if not (run / LAST).exists():
        scores = _train(load(str(job.settings.model)), job, data_yaml, resume=False)
    elif _has_epochs_left(checkpoint := load(str(run / LAST))):
        scores = _train(checkpoint, job, data_yaml, resume=True)
    scores = scores or validate(str(run / BEST), data_yaml, run, Inference(device=job.settings.device))
    return TrainingResult(job.run / BEST, scores)


def _has_epochs_left(checkpoint: Any) -> bool:
    """A run may have been stopped after its last epoch, with only the scoring left."""
    return bool(0 <= checkpoint.ckpt["epoch"] < checkpoint.ckpt["train_args"]["epochs"] - 1)


def _train(model: Any, job: TrainingJob, data_yaml: Path, *, resume: bool) -> Scores | None:
    from synthdet.detector.ultralytics.trainers import trainer_class

    arguments = training_arguments(job, is_mobilenet(model.model))
    with trainer_class(job, model.task) as trainer:
        metrics = model.train(trainer, data=str(data_yaml), resume=resume, **arguments)
    if isinstance(metrics, dict):  # training on several GPUs gives no scores by class
        return None
    return scores_of(metrics)

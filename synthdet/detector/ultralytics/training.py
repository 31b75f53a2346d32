"""Starting or resuming a training run. These functions run in the child process."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from synthdet.core.processes import before_abandoning
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.trainer import Inference, TrainingJob, TrainingResult
from synthdet.detector.ultralytics.arguments import training_arguments
from synthdet.detector.ultralytics.mobilenet import is_mobilenet
from synthdet.detector.ultralytics.models import load, scores_of, validate

LAST, BEST = Path("weights", "last.pt"), Path("weights", "best.pt")
JOB_VARIABLE = "SYNTHDET_TRAINING_JOB"


def train(job_file: Path, data_yaml: Path) -> TrainingResult:
    """Run the pickled TrainingJob.

    Ultralytics builds its trainer itself, and again in the process of each GPU, from its own arguments alone. So the
    job is in a file, which the environment names.
    """
    os.environ[JOB_VARIABLE] = str(job_file)
    before_abandoning.append(_kill_descendants)
    job = current_job()
    run, data_yaml = job.run.resolve(), data_yaml.resolve()
    scores = None
    if not (run / LAST).exists():
        scores = _train(load(str(job.settings.model)), job, data_yaml, resume=False)
    elif _has_epochs_left(checkpoint := load(str(run / LAST))):
        scores = _train(checkpoint, job, data_yaml, resume=True)
    scores = scores or validate(str(run / BEST), data_yaml, run, Inference(device=job.settings.device))
    return TrainingResult(job.run / BEST, scores)


def current_job() -> TrainingJob:
    job: TrainingJob = pickle.loads(Path(os.environ[JOB_VARIABLE]).read_bytes())
    return job


def _has_epochs_left(checkpoint: Any) -> bool:
    """A run may have been stopped after its last epoch, with only the scoring left."""
    return bool(0 <= checkpoint.ckpt["epoch"] < checkpoint.ckpt["train_args"]["epochs"] - 1)


def _train(model: Any, job: TrainingJob, data_yaml: Path, *, resume: bool) -> Scores | None:
    from synthdet.detector.ultralytics.trainers import trainer_class

    arguments = training_arguments(job, is_mobilenet(model.model))
    metrics = model.train(trainer_class(job, model.task), data=str(data_yaml), resume=resume, **arguments)
    if isinstance(metrics, dict):  # training on several GPUs gives no scores by class
        return None
    return scores_of(metrics)


def _kill_descendants(process_id: int | None = None) -> None:
    """The launcher and the processes of the GPUs ignore Ctrl-C, as we do, and would train on in an unlocked folder."""
    import psutil

    for child in psutil.Process(process_id).children():
        with suppress(psutil.NoSuchProcess):
            child.suspend()  # so that it starts no more
            _kill_descendants(child.pid)
            child.kill()

"""Starting or resuming a training run. These functions run in the child process."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from synthdet.core.processes import before_abandoning
from synthdet.detector.trainer import Inference, Progress, TrainingJob, TrainingResult
from synthdet.detector.ultralytics.arguments import training_arguments
from synthdet.detector.ultralytics.inference import scores_of, validate
from synthdet.detector.ultralytics.mobilenet import is_mobilenet
from synthdet.detector.ultralytics.models import load

LAST, BEST = Path("weights", "last.pt"), Path("weights", "best.pt")
JOB_VARIABLE, PAUSE_VARIABLE = "SYNTHDET_TRAINING_JOB", "SYNTHDET_PAUSE_AFTER"


def train(job_file: Path, data_yaml: Path) -> TrainingResult:
    """Run the pickled TrainingJob to its end."""
    metrics = _start_or_resume(job_file, data_yaml, pause_after=0)
    job = current_job()
    if metrics and not isinstance(metrics, dict):  # training on several GPUs gives no scores by class
        return TrainingResult(job.run / BEST, scores_of(metrics))
    run = job.run.resolve()
    scores, _ = validate(str(run / BEST), data_yaml.resolve(), run, Inference(device=job.settings.device))
    return TrainingResult(job.run / BEST, scores)


def train_until(job_file: Path, data_yaml: Path, epochs: int) -> None:
    _start_or_resume(job_file, data_yaml, pause_after=epochs)


def progress(run: Path, epochs: int) -> Progress:
    """Of a run that is to have so many `epochs`."""
    if not (run / LAST).exists():
        return Progress(0, None)
    checkpoint = load(str(run / LAST))
    return Progress(checkpoint.ckpt["epoch"] + 1 if _has_epochs_left(checkpoint) else epochs, run / LAST)


def current_job() -> TrainingJob:
    job: TrainingJob = pickle.loads(Path(os.environ[JOB_VARIABLE]).read_bytes())
    return job


def current_pause() -> int:
    """The number of finished epochs at which to pause, or 0."""
    return int(os.environ[PAUSE_VARIABLE])


def _start_or_resume(job_file: Path, data_yaml: Path, pause_after: int) -> Any:
    """Return Ultralytics' metrics, or None if no epoch was left.

    Ultralytics builds its trainer itself, and again in the process of each GPU, from its own arguments alone. So the
    job is in a file, which the environment names.
    """
    from synthdet.detector.ultralytics.trainers import trainer_class

    os.environ.update({JOB_VARIABLE: str(job_file), PAUSE_VARIABLE: str(pause_after)})
    before_abandoning.append(_kill_descendants)
    job = current_job()
    last = job.run.resolve() / LAST
    resume = last.exists()
    model = load(str(last if resume else job.settings.model))
    if resume and not _has_epochs_left(model):
        return None
    arguments = training_arguments(job, is_mobilenet(model.model))
    return model.train(trainer_class(job, model.task), data=str(data_yaml.resolve()), resume=resume, **arguments)


def _has_epochs_left(checkpoint: Any) -> bool:
    """A run may have been stopped after its last epoch, with only the scoring left."""
    return bool(0 <= checkpoint.ckpt["epoch"] < checkpoint.ckpt["train_args"]["epochs"] - 1)


def _kill_descendants(process_id: int | None = None) -> None:
    """The launcher and the processes of the GPUs ignore Ctrl-C, as we do, and would train on in an unlocked folder."""
    import psutil

    for child in psutil.Process(process_id).children():
        with suppress(psutil.NoSuchProcess):
            child.suspend()  # so that it starts no more
            _kill_descendants(child.pid)
            child.kill()

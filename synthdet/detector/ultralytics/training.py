"""Starting or resuming a training run. These functions run in the child process."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from synthdet.core.system.processes import before_abandoning
from synthdet.detector.ultralytics.arguments import training_arguments
from synthdet.detector.ultralytics.child import send_output_to
from synthdet.detector.ultralytics.job import ChildJob
from synthdet.detector.ultralytics.mobilenet import is_mobilenet
from synthdet.detector.ultralytics.models import load

LAST, BEST = Path("weights", "last.pt"), Path("weights", "best.pt")
LOG = "train.log"


def train(job: ChildJob) -> None:
    """Run the job to its end, from its checkpoint if it has one."""
    from synthdet.detector.ultralytics.trainers import trainer_class

    job.make_current()
    before_abandoning.append(_kill_descendants)
    resume = (job.run / LAST).exists()
    model = load(str(job.run / LAST if resume else job.settings.model))
    if resume and not _has_epochs_left(model):
        return
    arguments = training_arguments(job, is_mobilenet(model.model))
    send_output_to(job.run / LOG)
    try:
        model.train(trainer_class(job, model.task), data=str(job.data_yaml), resume=resume, **arguments)
    finally:
        send_output_to(os.devnull)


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

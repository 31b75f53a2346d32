"""The `Trainer` and the `Runner`, which hand their work with Ultralytics to the child process."""

import re
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from synthdet.core.errors import SynthdetError
from synthdet.core.system.extras import require
from synthdet.core.system.processes import POLLING_SECONDS, awaited
from synthdet.core.system.scratch import ScratchFolder
from synthdet.detector.inference.description import Description
from synthdet.detector.inference.runner import Runner
from synthdet.detector.schedule import DataProfile, Schedule
from synthdet.detector.trainer import ExportJob, Report, Settings, Stream, Trainer, TrainingJob
from synthdet.detector.ultralytics import arguments, data, mobilenet, models, training
from synthdet.detector.ultralytics.child import Child, open_child
from synthdet.detector.ultralytics.download import mobilenet_backbone, pretrained_weights
from synthdet.detector.ultralytics.job import ChildJob
from synthdet.detector.ultralytics.runners import TracedRunner
from synthdet.detector.ultralytics.schedule import USUAL_SIDE, mobilenet_schedule, yolo_schedule

WEIGHTS_SUFFIX = ".pt"
DEFAULT_MODELS = {"detect": "yolo11n.pt", "segment": "yolo11n-seg.pt", "obb": "yolo11n-obb.pt"}
OTHER_KINDS_OF_MODEL = re.compile("rtdetr|sam|world|yoloe|_nas_|clip", re.IGNORECASE)  # refused before any download


@contextmanager
def open_trainer() -> Iterator[Trainer]:
    try:
        require("train")
    except SynthdetError as error:
        raise SynthdetError(
            f"{error}\nThat brings Ultralytics, which is AGPL. --model dinov2 does without it."
        ) from None
    with open_child() as child:
        yield UltralyticsTrainer(child)


def open_runner(weights: Path, device: str | None) -> Runner:
    """The child only loads the weights. They then run in this process, with no Ultralytics."""
    with open_child() as child:
        tracing = child.submit(models.trace, str(weights), device)
        import_module("torch")  # which takes about as long
        return TracedRunner(awaited(tracing))


class UltralyticsTrainer:
    def __init__(self, child: Child) -> None:
        self._child = child

    def prepare(self, settings: Settings) -> Settings:
        settings, task = self._child.call(arguments.checked_settings, settings), settings.task
        model = self._find_model(settings.model or DEFAULT_MODELS[task])
        self._child.call(models.check_trainable, model)
        if (its_task := self._child.call(models.describe, model).task) != task:
            fitting = Path(DEFAULT_MODELS[task]).with_suffix(Path(model).suffix or WEIGHTS_SUFFIX)
            raise SynthdetError(
                f"--model {Path(model).name} is for {its_task}, and the dataset is exported for {task}. "
                f"Give a model such as {fitting}, or export again with another --task."
            )
        return replace(settings, model=model)

    def usual_imgsz(self, settings: Settings) -> int:
        return USUAL_SIDE if self._child.call(models.is_mobilenet, str(settings.model)) else models.USUAL_IMGSZ

    def schedule(self, settings: Settings, data: DataProfile) -> Schedule:
        is_mobilenet = self._child.call(models.is_mobilenet, str(settings.model))
        return mobilenet_schedule(settings, data) if is_mobilenet else yolo_schedule(settings, data)

    def train(self, job: TrainingJob, report: Report) -> Path:
        with ScratchFolder() as scratch:
            child_job = ChildJob(
                run=job.run.resolve(),
                settings=job.settings,
                schedule=job.schedule,
                data_yaml=data.training_data(job).resolve(),
                stream=Stream(job.train.generator, job.epoch_images) if isinstance(job.train, Stream) else None,
                mirror=job.mirror,
                description=job.description,
                progress_file=scratch / "progress",
            )
            child_job.progress_file.touch()
            _follow(self._child.submit(training.train, child_job), child_job, report)
        return job.run / training.BEST

    def describe(self, weights: Path) -> Description:
        return self._child.call(models.describe, str(weights.resolve()))

    def set_threshold(self, weights: Path, threshold: float) -> None:
        self._child.call(models.set_threshold, weights.resolve(), threshold)

    def export(self, job: ExportJob) -> None:
        require(job.format)
        self._child.call(models.export, job)

    def _find_model(self, name: str) -> str:
        if name == mobilenet.NAME:
            mobilenet_backbone()
            return name
        if Path(name).is_file():
            if not name.endswith((WEIGHTS_SUFFIX, ".yaml", ".yml")):
                raise SynthdetError(f"--model {name}: only a .safetensors, a .pt or a .yaml file can be trained.")
            return str(Path(name).resolve())
        is_architecture = name.endswith(".yaml") and Path(name).name == name  # one that comes with Ultralytics
        if is_architecture or self._child.call(models.is_pretrained_name, name):
            if OTHER_KINDS_OF_MODEL.search(name):
                raise models.untrainable(name)
            return name if is_architecture else str(pretrained_weights(name))
        raise SynthdetError(
            f"--model {name}: no such file. Give trained weights, or a name such as dinov2, mobilenet or yolo11n.pt."
        )


def _follow(running: Future[None], job: ChildJob, report: Report) -> None:
    """Pass on the child's progress until it has finished."""
    with job.progress_file.open() as progress:
        while wait([running], POLLING_SECONDS).not_done:
            if lines := progress.readlines():
                report(max(map(float, lines)))
    try:
        running.result()
    except SynthdetError as error:
        raise SynthdetError(f"{error}\nIts own output is in {job.run / training.LOG}") from None

"""The `Trainer` and the `Runner`, which hand each call to the child process."""

import re
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError
from synthdet.core.extras import require
from synthdet.core.processes import POLLING_SECONDS, awaited
from synthdet.core.scratch import ScratchFolder
from synthdet.detector.runner import Detections, Inference, Runner
from synthdet.detector.schedule import DataProfile, Schedule
from synthdet.detector.trainer import ExportFormat, Progress, Report, Settings, Stream, Trainer, TrainingJob
from synthdet.detector.ultralytics import arguments, data, mobilenet, models, training
from synthdet.detector.ultralytics.child import Child, open_child
from synthdet.detector.ultralytics.download import mobilenet_backbone, pretrained_weights
from synthdet.detector.ultralytics.inference import predict
from synthdet.detector.ultralytics.job import ChildJob
from synthdet.detector.ultralytics.onnx_metadata import is_onnx
from synthdet.detector.ultralytics.schedule import mobilenet_schedule, yolo_schedule

WEIGHTS_SUFFIX = ".pt"
DEFAULT_MODELS = {"detect": "yolo11n.pt", "segment": "yolo11n-seg.pt", "obb": "yolo11n-obb.pt"}
OTHER_KINDS_OF_MODEL = re.compile("rtdetr|sam|world|yoloe|_nas_|clip", re.IGNORECASE)  # refused before any download
BATCH_IMAGES, BATCH_BYTES = 8, 32 << 20  # for predicting; a batch of large photos holds fewer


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


@contextmanager
def open_runner(model: Path) -> Iterator[Runner]:
    if is_onnx(str(model)):
        require("onnx")
    with open_child() as child:
        yield UltralyticsRunner(child, str(model))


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

    def schedule(self, settings: Settings, data: DataProfile) -> Schedule:
        is_mobilenet = self._child.call(models.is_mobilenet, str(settings.model))
        return mobilenet_schedule(settings, data) if is_mobilenet else yolo_schedule(settings, data)

    def train(self, job: TrainingJob, report: Report) -> Path:
        self.train_until(job, report, epochs=0)
        return job.run / training.BEST

    def train_until(self, job: TrainingJob, report: Report, epochs: int) -> None:
        with ScratchFolder() as scratch:
            child_job = ChildJob(
                run=job.run.resolve(),
                settings=job.settings,
                schedule=job.schedule,
                data_yaml=data.training_data(job).resolve(),
                stream=Stream(job.train.generator, job.epoch_images) if isinstance(job.train, Stream) else None,
                mirror=job.mirror,
                close_crop=job.close_crop,
                pause_after=epochs,
                progress_file=scratch / "progress",
            )
            child_job.progress_file.touch()
            _follow(self._child.submit(training.train, child_job), child_job, report)

    def progress(self, job: TrainingJob) -> Progress:
        return self._child.call(training.progress, job.run.resolve(), job.schedule.epochs)

    def export(self, weights: Path, format: ExportFormat, target: Path, imgsz: int | None) -> None:
        require(format)
        if format == "coreml" and (task := self._child.call(models.describe, str(weights)).task) != "detect":
            raise SynthdetError(f"Vision's labelled boxes need a detect model, and {weights} is for {task}.")
        with ScratchFolder() as scratch:  # Ultralytics writes beside the weights, over whatever is there
            copy = shutil.copyfile(weights, scratch / weights.name)
            exported = self._child.call(models.export, str(copy), format, imgsz)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(exported, target)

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


class UltralyticsRunner:
    def __init__(self, child: Child, model: str) -> None:
        self._child, self._model = child, model
        self.info = child.call(models.describe, model)

    def detect(self, images: Iterable[Pixels], inference: Inference) -> Iterator[Detections]:
        """The child works on one batch while the caller draws the one before, and reads the next."""
        pending: deque[Future[list[Detections]]] = deque()
        for batch in _batches(images):
            pending.append(self._child.submit(predict, self._model, batch, inference))
            if len(pending) > 1:
                yield from awaited(pending.popleft())
        for future in pending:
            yield from awaited(future)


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


def _batches(images: Iterable[Pixels]) -> Iterator[list[Pixels]]:
    batch: list[Pixels] = []
    for image in images:
        batch.append(image)
        if len(batch) == BATCH_IMAGES or sum(each.nbytes for each in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch

"""The `Trainer` itself, which hands each call to the child process."""

import multiprocessing
import os
import pickle
import re
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ParamSpec, TypeVar

from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError
from synthdet.core.extras import require
from synthdet.core.files import cache_folder
from synthdet.core.processes import child_processes, cores
from synthdet.core.scratch import ScratchFolder
from synthdet.dataset.dataset import Dataset
from synthdet.detector.trainer import (
    Detections,
    ExportFormat,
    Inference,
    ModelInfo,
    Progress,
    Settings,
    Trainer,
    TrainingJob,
    TrainingResult,
    Validation,
)
from synthdet.detector.ultralytics import arguments, data, mobilenet, models, training
from synthdet.detector.ultralytics.download import mobilenet_backbone, pretrained_weights
from synthdet.detector.ultralytics.inference import predict, validate
from synthdet.formats.yolo import Task

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

DEFAULT_MODELS = {"detect": "yolo11n.pt", "segment": "yolo11n-seg.pt", "obb": "yolo11n-obb.pt"}
OTHER_KINDS_OF_MODEL = re.compile("rtdetr|sam|world|yoloe|_nas_|clip", re.IGNORECASE)  # refused before any download
MOST_THREADS = 8  # torch gains little from more on models this small
BATCH_IMAGES, BATCH_BYTES = 8, 32 << 20  # for predicting; a batch of large photos holds fewer


@contextmanager
def ultralytics_trainer() -> Iterator[Trainer]:
    require("train")
    try:
        with child_processes(1, _start_child) as child:
            yield UltralyticsTrainer(child)
    except BrokenExecutor:
        raise SynthdetError("Ultralytics died, perhaps for lack of memory. Try a smaller --batch or --imgsz.") from None


class UltralyticsTrainer:
    def __init__(self, child: Executor) -> None:
        self._child = child

    def prepare(self, settings: Settings, task: Task) -> Settings:
        settings = self._in_child(arguments.checked_settings, settings)
        model = self._find_model(settings.model or DEFAULT_MODELS[task])
        self._in_child(models.check_trainable, model)
        if (its_task := self.describe(model).task) != task:
            fitting = Path(DEFAULT_MODELS[task]).with_suffix(Path(model).suffix or ".pt")
            raise SynthdetError(
                f"--model {Path(model).name} is for {its_task}, and the dataset is exported for {task}. "
                f"Give a model such as {fitting}, or export again with another --task."
            )
        return replace(settings, model=model)

    def describe(self, model: str | Path) -> ModelInfo:
        return self._in_child(models.describe, str(model))

    def train(self, job: TrainingJob) -> TrainingResult:
        with _on_disk(job) as (job_file, data_yaml):
            return self._in_child(training.train, job_file, data_yaml)

    def train_until(self, job: TrainingJob, epochs: int) -> None:
        with _on_disk(job) as (job_file, data_yaml):
            self._in_child(training.train_until, job_file, data_yaml, epochs)

    def progress(self, job: TrainingJob) -> Progress:
        return self._in_child(training.progress, job.run.resolve(), job.schedule.epochs)

    def validate(self, model: Path, dataset: Dataset, inference: Inference) -> Validation:
        task: Task = "segment" if self.describe(model).task == "segment" else "detect"
        with ScratchFolder() as scratch:
            data_yaml, stems = data.validation_data(dataset, scratch, task)
            scores, detections = self._in_child(validate, str(model), data_yaml, scratch / "validation", inference)
        return Validation(scores, [detections.get(stem, ()) for stem in stems])  # it skips an image that is tiny

    def predict(self, model: Path, images: Iterable[Pixels], inference: Inference) -> Iterator[Detections]:
        """The child works on one batch while the caller draws the one before, and reads the next."""
        pending: deque[Future[list[Detections]]] = deque()
        for batch in _batches(images):
            pending.append(self._submit(predict, str(model), batch, inference))
            if len(pending) > 1:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()

    def export(self, model: Path, format: ExportFormat, target: Path, imgsz: int | None) -> None:
        with ScratchFolder() as scratch:  # Ultralytics writes beside the weights, over whatever is there
            copy = shutil.copyfile(model, scratch / model.name)
            exported = self._in_child(models.export, str(copy), format, imgsz)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(exported, target)

    def _find_model(self, name: str) -> str:
        if name == mobilenet.NAME:
            mobilenet_backbone()
            return name
        if Path(name).is_file():
            if not name.endswith((".pt", ".yaml", ".yml")):
                raise SynthdetError(f"--model {name}: only a .pt or a .yaml file can be trained.")
            return str(Path(name).resolve())
        is_architecture = name.endswith(".yaml") and Path(name).name == name  # one that comes with Ultralytics
        if is_architecture or self._in_child(models.is_pretrained_name, name):
            if OTHER_KINDS_OF_MODEL.search(name):
                raise models.untrainable(name)
            return name if is_architecture else str(pretrained_weights(name))
        raise SynthdetError(f"--model {name}: no such file. Give a .pt, or a name such as yolo11n.pt or mobilenet.")

    def _in_child(
        self, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        return self._submit(function, *args, **kwargs).result()

    def _submit(
        self, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Future[Result]:
        return self._child.submit(_with_plain_errors, partial(function, *args, **kwargs))


def _batches(images: Iterable[Pixels]) -> Iterator[list[Pixels]]:
    batch: list[Pixels] = []
    for image in images:
        batch.append(image)
        if len(batch) == BATCH_IMAGES or sum(each.nbytes for each in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


@contextmanager
def _on_disk(job: TrainingJob) -> Iterator[tuple[Path, Path]]:
    """The pickled job, and its data.yaml."""
    with ScratchFolder() as scratch:
        data_yaml = data.training_data(job)
        without_datasets = replace(job, mix=None, pasted=None)  # they are on disk by now, and cannot be pickled
        (scratch / "job").write_bytes(pickle.dumps(without_datasets))
        yield scratch / "job", data_yaml


def _start_child() -> None:
    # A spawned process spawns its own children, so each loader worker would import torch anew, even on Linux.
    multiprocessing.set_start_method(None, force=True)
    _go_offline()


def _go_offline() -> None:
    os.environ.pop("ULTRALYTICS_API_KEY", None)
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(cache_folder()))
    os.environ.update(ORT_DISABLE_TELEMETRY="1", NO_ALBUMENTATIONS_UPDATE="1", HF_HUB_OFFLINE="1")
    os.environ.setdefault("OMP_NUM_THREADS", str(min(cores(), MOST_THREADS)))


def _with_plain_errors(call: Callable[[], Result]) -> Result:
    try:
        return call()
    except SynthdetError:
        raise
    except Exception as error:  # the parent cannot unpickle torch's errors, and users need no traceback
        raise SynthdetError(f"Ultralytics stopped: {type(error).__name__}: {str(error).strip()}") from None

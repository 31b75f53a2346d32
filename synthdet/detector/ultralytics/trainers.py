"""Ultralytics' trainer classes, with synthdet's changes. Only for the child process."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from ultralytics.engine.trainer import BaseTrainer
from ultralytics.models import yolo

import synthdet.detector.ultralytics.library  # noqa: F401  (the process of each GPU starts by importing this module)
from synthdet.core.processes import unbroken
from synthdet.core.scratch import ScratchFolder
from synthdet.detector.trainer import TrainingJob
from synthdet.detector.ultralytics import mobilenet
from synthdet.detector.ultralytics.streaming import StreamingDataset

JOB_FILE = "SYNTHDET_TRAINING_JOB"


class JobTrainer(BaseTrainer):  # type: ignore[misc]
    """What the trainers of all tasks share."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.job: TrainingJob = pickle.loads(Path(os.environ[JOB_FILE]).read_bytes())
        super().__init__(*args, **kwargs)

    def _setup_train(self) -> None:
        super()._setup_train()
        self.ema.ema.close_crop = self.job.close_crop  # so that it is saved with the weights
        if self.device.type == "cpu":  # Ultralytics leaves one core idle, which is half of a small machine
            torch.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))

    def save_model(self) -> Any:
        with unbroken:
            return super().save_model()


class DetectionTrainer(JobTrainer, yolo.detect.DetectionTrainer):  # type: ignore[misc]
    def get_model(self, cfg: Any = None, weights: Any = None, verbose: bool = True) -> Any:
        network = super().get_model(cfg, weights, verbose)
        if mobilenet.is_mobilenet(network):
            mobilenet.restore_batch_norm(network)
        if self.job.settings.model == mobilenet.NAME and not self.resume:
            mobilenet.load_pretrained_backbone(network)
        return network

    def preprocess_batch(self, batch: dict[str, Any]) -> Any:
        batch = super().preprocess_batch(batch)
        if self.device.type == "cpu" and mobilenet.is_mobilenet(self.model):  # its backbone runs 1.6 times as fast so
            batch["img"] = batch["img"].contiguous(memory_format=torch.channels_last)
        return batch


class SegmentationTrainer(JobTrainer, yolo.segment.SegmentationTrainer):  # type: ignore[misc]
    pass


class OBBTrainer(JobTrainer, yolo.obb.OBBTrainer):  # type: ignore[misc]
    pass


class StreamingTrainer(DetectionTrainer):
    """It trains on the job's stream, and validates on images from disk."""

    def build_dataset(self, img_path: str, mode: str = "train", batch: int | None = None) -> Any:
        if mode != "train":
            return super().build_dataset(img_path, mode, batch)
        assert self.job.stream
        finished_epochs = len(self.csv.read_bytes().splitlines()) if self.csv.exists() else 0
        return StreamingDataset(
            self.job.stream,
            first_epoch=finished_epochs,
            data=self.data,
            img_path=img_path,
            imgsz=self.args.imgsz,
            batch_size=batch,
            hyp=self.args,
            pad=0,
            rect=self.args.rect,
            single_cls=self.args.single_cls,
        )


TRAINERS = {"detect": DetectionTrainer, "segment": SegmentationTrainer, "obb": OBBTrainer}


@contextmanager
def trainer_class(job: TrainingJob, task: str) -> Iterator[type[JobTrainer]]:
    """The class that trains `job`.

    Ultralytics builds the trainer itself, and again in the process of each GPU, from its own arguments alone. So the
    job waits in a file, which the environment names.
    """
    with ScratchFolder() as scratch:
        (scratch / "job").write_bytes(pickle.dumps(job))
        os.environ[JOB_FILE] = str(scratch / "job")
        yield StreamingTrainer if job.stream else TRAINERS[task]

"""Ultralytics' trainer classes, with synthdet's changes. Only for the child process, and those of its GPUs."""

import os
from pathlib import Path
from typing import Any

import torch
import ultralytics.engine.trainer
from ultralytics.models import yolo
from ultralytics.utils import RANK
from ultralytics.utils.torch_utils import strip_optimizer

from synthdet.core.system.processes import cores
from synthdet.detector.ultralytics import library, mobilenet  # noqa: F401  (library keeps each GPU's process offline)
from synthdet.detector.ultralytics.job import ChildJob
from synthdet.detector.ultralytics.models import record_description
from synthdet.detector.ultralytics.streaming import StreamingDataset

CORES_PER_LOADER_WORKER = 4  # for a stream; the others train


def _finish_checkpoint(checkpoint: Path, updates: object = None) -> Any:
    """In place of Ultralytics' last step on a checkpoint, which rewrites it where Ctrl-C would leave half of it."""
    partial = checkpoint.with_suffix(".partial")
    contents = strip_optimizer(checkpoint, partial, updates)
    if mobilenet.is_mobilenet(contents["model"]):
        mobilenet.prepare_for_use(contents["model"])
        torch.save(contents, partial)
    partial.replace(checkpoint)
    return contents


ultralytics.engine.trainer.strip_optimizer = _finish_checkpoint


class JobTrainer(ultralytics.engine.trainer.BaseTrainer):  # type: ignore[misc]
    """What the trainers of all tasks share."""

    last: Path
    best: Path

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.job = ChildJob.current()
        super().__init__(*args, **kwargs)

    def train(self) -> None:
        if self.ddp:
            # This process only launches one for each GPU. Unless it is resuming, it first deletes the run's folder,
            # with our lock, record and data. Those processes go by the arguments, not by this attribute.
            self.resume = True
        super().train()

    def _setup_train(self) -> None:
        super()._setup_train()
        record_description(self.ema.ema, self.job.description)
        if self.device.type == "cpu":
            # Ultralytics leaves one core idle, which is half of a small machine.
            torch.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))
        if RANK <= 0:
            self._batches_done = self.start_epoch * len(self.train_loader)
            self.add_callback("on_train_batch_end", JobTrainer._record_progress)

    def _record_progress(self) -> None:
        self._batches_done += 1
        with self.job.progress_file.open("a") as file:
            file.write(f"{self._batches_done / (self.epochs * len(self.train_loader)):f}\n")

    def save_model(self) -> Any:
        """Write each checkpoint under another name first, so that a run can be stopped at any moment."""
        best, last = self.best, self.last
        self.best, self.last = best.with_suffix(".partial"), last.with_suffix(".partial")
        self.best.unlink(missing_ok=True)
        saved = super().save_model()
        for partial, checkpoint in ((self.best, best), (self.last, last)):
            if partial.exists():
                partial.replace(checkpoint)
        self.best, self.last = best, last
        return saved


class DetectionTrainer(JobTrainer, yolo.detect.DetectionTrainer):  # type: ignore[misc]
    def get_model(self, cfg: Any = None, weights: Any = None, verbose: bool = True) -> Any:
        network = super().get_model(cfg, weights, verbose)
        if self.job.settings.model == mobilenet.NAME and weights is None and self.args.pretrained:
            mobilenet.load_pretrained_backbone(network)
        if mobilenet.is_mobilenet(network):
            mobilenet.prepare_for_training(network, weights)
        return network

    def preprocess_batch(self, batch: dict[str, Any]) -> Any:
        batch = super().preprocess_batch(batch)
        if self.device.type == "cpu" and mobilenet.is_mobilenet(self.model):
            # In this layout its backbone is 1.6 times as fast.
            batch["img"] = batch["img"].contiguous(memory_format=torch.channels_last)
        return batch


class SegmentationTrainer(JobTrainer, yolo.segment.SegmentationTrainer):  # type: ignore[misc]
    pass


class OBBTrainer(JobTrainer, yolo.obb.OBBTrainer):  # type: ignore[misc]
    pass


class StreamingTrainer(DetectionTrainer):
    """It trains on the job's stream, and validates on images from disk."""

    def get_dataloader(self, dataset_path: str, batch_size: int = 16, rank: int = 0, mode: str = "train") -> Any:
        """Without a CUDA GPU, Ultralytics has no loader workers, and training would wait for every image."""
        usual = self.args.workers
        if mode == "train" and self.device.type in ("cpu", "mps"):
            self.args.workers = max(1, cores() // CORES_PER_LOADER_WORKER)
        loader = super().get_dataloader(dataset_path, batch_size, rank, mode)
        self.args.workers = usual
        return loader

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


def trainer_class(job: ChildJob, task: str) -> type[JobTrainer]:
    return StreamingTrainer if job.stream else TRAINERS[task]

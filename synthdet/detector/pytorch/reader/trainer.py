"""The `Trainer` for `--model reader`."""

import math
from dataclasses import replace
from pathlib import Path

from synthdet.core.errors import UsageError, notice
from synthdet.core.system.extras import require
from synthdet.dataset.dataset import Dataset
from synthdet.detector.pytorch.reader.examples import reader_description
from synthdet.detector.pytorch.reader.network import Network
from synthdet.detector.pytorch.reader.training import Training
from synthdet.detector.pytorch.trainer import PyTorchTrainer
from synthdet.detector.schedule import DataProfile, Schedule, notice_image_limit
from synthdet.detector.trainer import READER, ExportJob, Report, Settings, TrainingJob

READER_IMAGES = 280_000  # that it learns from by default
USUAL_BATCH, MOST_SECONDS = 64, 14 * 60
FEW_IMAGES = 10_000


class ReaderTrainer(PyTorchTrainer):
    name = READER

    def prepare(self, settings: Settings) -> Settings:
        if settings.imgsz:
            raise UsageError("The reader takes its image size from the length of the lines. Leave out --imgsz.")
        return replace(super().prepare(settings), is_reader=True)

    def schedule(self, settings: Settings, data: DataProfile) -> Schedule:
        batch = settings.batch or USUAL_BATCH
        if settings.epochs:
            return Schedule(settings.epochs, data.canvas, batch)
        budget = math.ceil(READER_IMAGES * (1 - data.mix_share))
        epochs = math.ceil(budget / data.images)
        if budget < data.images:
            notice_image_limit(budget, data.images)
        return Schedule(epochs, data.canvas, batch, max(1, budget // epochs), seconds=MOST_SECONDS)

    def trained(self, job: TrainingJob, seed: int, checkpoint: Path, report: Report) -> Network:
        if isinstance(job.train, Dataset) and job.dataset.is_generated and job.train.count < FEW_IMAGES:
            notice("The reader learns best from 100,000 crops or more. Generate more, or train with --stream.")
        description = reader_description(job.dataset)
        if job.settings.model == self.name:
            network = Network(description)
        else:
            network = Network.load(Path(str(job.settings.model))).adapted_to(description)
        Training(network, job, seed, checkpoint).run(report)
        return network

    def export(self, job: ExportJob) -> None:
        require(self.name, "onnx")
        Network.load(job.weights).write_onnx(job.target)

"""The `Trainer` for `--model dinov2`."""

from pathlib import Path

from synthdet.core.system.extras import require
from synthdet.detector.pytorch.dinov2 import NAME, pretrained_backbone
from synthdet.detector.pytorch.dinov2.backbone import Backbone
from synthdet.detector.pytorch.dinov2.exporting import export
from synthdet.detector.pytorch.dinov2.network import Network
from synthdet.detector.pytorch.dinov2.schedule import USUAL_SIDE, dinov2_schedule
from synthdet.detector.pytorch.dinov2.training import Training
from synthdet.detector.pytorch.trainer import PyTorchTrainer
from synthdet.detector.schedule import DataProfile, Schedule
from synthdet.detector.trainer import ExportJob, Report, Settings, TrainingJob


class Dinov2Trainer(PyTorchTrainer):
    name = NAME

    def prepare(self, settings: Settings) -> Settings:
        settings = super().prepare(settings)
        if settings.model == self.name:
            pretrained_backbone()
        return settings

    def usual_imgsz(self, settings: Settings) -> int:
        return USUAL_SIDE

    def schedule(self, settings: Settings, data: DataProfile) -> Schedule:
        return dinov2_schedule(settings, data)

    def trained(self, job: TrainingJob, seed: int, checkpoint: Path, report: Report) -> Network:
        if job.settings.model == self.name:
            network = Network(job.description, Backbone(pretrained_backbone()))
        else:
            network = Network.load(Path(str(job.settings.model))).adapted_to(job.description)
        Training(network, job, seed, checkpoint).run(report)
        return network

    def export(self, job: ExportJob) -> None:
        require(self.name, "onnx" if job.format == "onnx" else "coremltools")
        export(job)

"""The `Trainer` and the `Runner`. torch is imported only once one of them needs it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.system.extras import require
from synthdet.detector.inference.description import Description
from synthdet.detector.inference.runner import Runner
from synthdet.detector.pytorch.dinov2 import NAME, pretrained_backbone
from synthdet.detector.pytorch.dinov2.schedule import USUAL_SIDE, dinov2_schedule
from synthdet.detector.training.schedule import DataProfile, Schedule
from synthdet.detector.training.trainer import ExportJob, Report, Settings, Trainer, TrainingJob

WEIGHTS_SUFFIX = ".safetensors"
WEIGHTS, CHECKPOINT = Path("weights", f"best{WEIGHTS_SUFFIX}"), "checkpoint"
EXPORTERS = {"onnx": "onnx", "coreml": "coremltools"}


def trains(model: str) -> bool:
    return model == NAME or model.endswith(WEIGHTS_SUFFIX)


def open_trainer() -> AbstractContextManager[Trainer]:
    require(NAME)
    return nullcontext(PyTorchTrainer())


def open_runner(weights: Path, device: str | None) -> Runner:
    require(NAME)
    from synthdet.detector.pytorch.dinov2.torch_runner import TorchRunner

    return TorchRunner(weights, device)


class PyTorchTrainer:
    def prepare(self, settings: Settings) -> Settings:
        from synthdet.core.system.devices import chosen_device

        _check(settings)
        chosen_device(settings.device)
        model = str(settings.model)
        if model == NAME:
            pretrained_backbone()
        elif Path(model).is_file():
            self.describe(Path(model))
            model = str(Path(model).resolve())
        else:
            raise SynthdetError(f"--model {model}: no such file. Give trained weights, or the name {NAME}.")
        return replace(settings, model=model, task="detect")

    def usual_imgsz(self, settings: Settings) -> int:
        return USUAL_SIDE

    def schedule(self, settings: Settings, data: DataProfile) -> Schedule:
        return dinov2_schedule(settings, data)

    def train(self, job: TrainingJob, report: Report) -> Path:
        import torch

        from synthdet.detector.pytorch.dinov2.backbone import Backbone
        from synthdet.detector.pytorch.dinov2.network import Network
        from synthdet.detector.pytorch.dinov2.training import Training

        weights, seed = job.run / WEIGHTS, _seed_of(job.settings)
        if not weights.exists():  # or the run was stopped with only its scoring left
            with torch.random.fork_rng(devices=[]):  # the caller's generator for the CPU stays as it was
                torch.manual_seed(seed)
                if job.settings.model == NAME:
                    network = Network(job.description, Backbone(pretrained_backbone()))
                else:
                    network = Network.load(Path(str(job.settings.model))).adapted_to(job.description)
                Training(network, job, seed, job.run / CHECKPOINT).run(report)
            weights.parent.mkdir(exist_ok=True)
            network.save(weights)
        (job.run / CHECKPOINT).unlink(missing_ok=True)
        return weights

    def describe(self, weights: Path) -> Description:
        from synthdet.detector.pytorch.dinov2.network import read_description

        return read_description(weights)

    def set_threshold(self, weights: Path, threshold: float) -> None:
        from synthdet.detector.pytorch.dinov2.network import Network

        network = Network.load(weights)
        network.description = network.description.changed(threshold=threshold)
        network.save(weights)

    def export(self, job: ExportJob) -> None:
        require(NAME, EXPORTERS[job.format])
        from synthdet.detector.pytorch.dinov2.exporting import export

        export(job)


def _check(settings: Settings) -> None:
    if unknown := sorted(settings.arguments.keys() - {"seed"}):
        raise UsageError(
            f"`{unknown[0]}` does not apply to {NAME}, which Ultralytics does not train. Leave it out: "
            "this model takes only seed=N and name=FOLDER."
        )
    _seed_of(settings)
    for flag, value in {"epochs": settings.epochs, "imgsz": settings.imgsz, "batch": settings.batch}.items():
        if value is not None and not (isinstance(value, int) and value >= 1):
            raise UsageError(f"--{flag} is a whole number from 1 for {NAME}, not {value}.")
    if "," in (settings.device or ""):
        raise UsageError(f"--device {settings.device}: {NAME} trains on one device. Give one GPU's number.")


def _seed_of(settings: Settings) -> int:
    seed = str(settings.arguments.get("seed", 0))
    if not (seed.isdecimal() and int(seed) < 2**32):
        raise UsageError(f"seed={seed}: give a whole number from 0 to {2**32 - 1}.")
    return int(seed)

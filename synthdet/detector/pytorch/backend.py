"""The `Trainer` and the `Runner`. torch is imported only once one of them needs it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.extras import require
from synthdet.detector.hub import backbone_file
from synthdet.detector.pytorch.description import BACKBONE, BACKBONE_MEGABYTES, NAME, Description
from synthdet.detector.pytorch.onnx_runner import OnnxRunner, is_our_export
from synthdet.detector.pytorch.schedule import dinov2_schedule
from synthdet.detector.runner import Runner
from synthdet.detector.schedule import DataProfile, Schedule
from synthdet.detector.trainer import ExportFormat, Report, Settings, Trainer, TrainingJob

WEIGHTS_SUFFIX = ".safetensors"
WEIGHTS, CHECKPOINT = Path("weights", f"best{WEIGHTS_SUFFIX}"), "checkpoint"
EXPORTERS = {"onnx": "onnx", "coreml": "coremltools"}


def trains(model: str) -> bool:
    return model == NAME or model.endswith(WEIGHTS_SUFFIX)


def runs(model: Path) -> bool:
    return model.suffix == WEIGHTS_SUFFIX or (model.suffix == ".onnx" and is_our_export(model))


def open_trainer() -> AbstractContextManager[Trainer]:
    require(NAME)
    return nullcontext(PyTorchTrainer())


def open_runner(model: Path) -> AbstractContextManager[Runner]:
    if model.suffix != WEIGHTS_SUFFIX:
        require(NAME, "onnxruntime")
        return nullcontext(OnnxRunner(model))
    require(NAME)
    from synthdet.detector.pytorch.torch_runner import TorchRunner

    return nullcontext(TorchRunner(model))


class PyTorchTrainer:
    def prepare(self, settings: Settings) -> Settings:
        from synthdet.detector.pytorch.network import Network
        from synthdet.extraction.sam import chosen_device

        _check(settings)
        chosen_device(settings.device)
        model = str(settings.model)
        if model == NAME:
            _pretrained_backbone()
        elif Path(model).is_file():
            Network.load(Path(model))
            model = str(Path(model).resolve())
        else:
            raise SynthdetError(f"--model {model}: no such file. Give trained weights, or the name {NAME}.")
        return replace(settings, model=model, task="detect")

    def schedule(self, settings: Settings, data: DataProfile) -> Schedule:
        return dinov2_schedule(settings, data)

    def train(self, job: TrainingJob, report: Report) -> Path:
        import torch

        from synthdet.detector.pytorch.backbone import Backbone
        from synthdet.detector.pytorch.network import Network
        from synthdet.detector.pytorch.training import Training

        weights, seed = job.run / WEIGHTS, _seed_of(job.settings)
        if not weights.exists():  # or the run was stopped with only its scoring left
            description = Description(classes=job.dataset.classes, imgsz=job.schedule.imgsz, close_crop=job.close_crop)
            with torch.random.fork_rng(devices=[]):  # the caller's generator for the CPU stays as it was
                torch.manual_seed(seed)
                if job.settings.model == NAME:
                    network = Network(description, Backbone(_pretrained_backbone()))
                else:
                    network = Network.load(Path(str(job.settings.model))).adapted_to(description)
                Training(network, job, seed, job.run / CHECKPOINT).run(report)
            weights.parent.mkdir(exist_ok=True)
            network.save(weights)
        (job.run / CHECKPOINT).unlink(missing_ok=True)
        return weights

    def export(self, weights: Path, format: ExportFormat, target: Path, imgsz: int | None) -> None:
        require(NAME, EXPORTERS[format])
        from synthdet.detector.pytorch.exporting import export

        export(weights, format, target, imgsz)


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


def _pretrained_backbone() -> Path:
    return backbone_file(BACKBONE, BACKBONE_MEGABYTES, NAME)

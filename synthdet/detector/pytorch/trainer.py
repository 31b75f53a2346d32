"""What the trainers of `dinov2` and `reader` share: their settings, and the files of a run."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path

import torch

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.system.devices import chosen_device
from synthdet.detector.inference.description import Description
from synthdet.detector.pytorch.weights import read_description, read_tensors, save_weights
from synthdet.detector.trainer import Report, Settings, Trainer, TrainingJob

WEIGHTS, CHECKPOINT = Path("weights", "best.safetensors"), "checkpoint"


class PyTorchTrainer(Trainer):
    name: str

    @abstractmethod
    def trained(self, job: TrainingJob, seed: int, checkpoint: Path, report: Report) -> torch.nn.Module:
        """The network, with its `description`."""

    def prepare(self, settings: Settings) -> Settings:
        _check(settings, self.name)
        chosen_device(settings.device)
        model = str(settings.model)
        if model != self.name:
            if not Path(model).is_file():
                raise SynthdetError(f"--model {model}: no such file. Give trained weights, or the name {self.name}.")
            self.describe(Path(model))
            model = str(Path(model).resolve())
        return replace(settings, model=model, task="detect")

    def train(self, job: TrainingJob, report: Report) -> Path:
        weights, seed = job.run / WEIGHTS, _seed_of(job.settings)
        if not weights.exists():  # or the run was stopped with only its scoring left
            with torch.random.fork_rng(devices=[]):  # the caller's generator for the CPU stays as it was
                torch.manual_seed(seed)
                network = self.trained(job, seed, job.run / CHECKPOINT, report)
            weights.parent.mkdir(exist_ok=True)
            save_weights(network.state_dict(), network.description, weights)
        (job.run / CHECKPOINT).unlink(missing_ok=True)
        return weights

    def describe(self, weights: Path) -> Description:
        return read_description(weights)

    def set_threshold(self, weights: Path, threshold: float) -> None:
        save_weights(read_tensors(weights), read_description(weights).changed(threshold=threshold), weights)


def _check(settings: Settings, name: str) -> None:
    if unknown := sorted(settings.arguments.keys() - {"seed"}):
        raise UsageError(
            f"`{unknown[0]}` does not apply to {name}, which Ultralytics does not train. Leave it out: "
            "this model takes only seed=N and name=FOLDER."
        )
    _seed_of(settings)
    for flag, value in {"epochs": settings.epochs, "imgsz": settings.imgsz, "batch": settings.batch}.items():
        if value is not None and not (isinstance(value, int) and value >= 1):
            raise UsageError(f"--{flag} is a whole number from 1 for {name}, not {value}.")
    if "," in (settings.device or ""):
        raise UsageError(f"--device {settings.device}: {name} trains on one device. Give one GPU's number.")


def _seed_of(settings: Settings) -> int:
    seed = str(settings.arguments.get("seed", 0))
    if not (seed.isdecimal() and int(seed) < 2**32):
        raise UsageError(f"seed={seed}: give a whole number from 0 to {2**32 - 1}.")
    return int(seed)

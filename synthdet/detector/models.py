"""Checks on the trained model that a user gives to a command."""

from pathlib import Path

from synthdet.core.errors import SynthdetError, a_few
from synthdet.core.files import StrPath
from synthdet.detector.scoring.reading import is_character
from synthdet.detector.trainer import ModelInfo


def weights_file(model: StrPath) -> Path:
    file = Path(model)
    if not (file.is_file() and file.suffix == ".pt"):
        raise SynthdetError(
            f"{file} is not a .pt file. Give trained weights, such as output/runs/train/weights/best.pt."
        )
    return file.resolve()


def check_reads_text(model: StrPath, info: ModelInfo) -> None:
    if not any(map(is_character, info.classes)):
        raise SynthdetError(
            f"{model} reads no text: its classes are {a_few(info.classes)}. Train a model on --chars or --pattern."
        )


def check_scorable(task: str) -> None:
    if task not in ("detect", "segment"):
        raise SynthdetError(
            f"Real images are scored on upright bounding boxes, which {task} models do not give. Use a detect model."
        )

"""Checks on the trained model that a user gives to a command."""

from collections.abc import Collection
from pathlib import Path

from synthdet.core.errors import SynthdetError, UsageError, a_few
from synthdet.core.extras import require
from synthdet.core.files import StrPath
from synthdet.detector.scoring.reading import is_character
from synthdet.detector.trainer import ModelInfo


def model_file(model: StrPath) -> Path:
    """Trained weights, or their ONNX export."""
    require("train")
    file = Path(model)
    if not (file.is_file() and file.suffix in (".pt", ".onnx")):
        raise SynthdetError(
            f"{file} is not a .pt or .onnx file. Give a trained model, such as output/runs/train/weights/best.pt."
        )
    if file.suffix == ".onnx":
        require("onnx")
    return file.resolve()


def check_imgsz(model: StrPath, info: ModelInfo, imgsz: int | None) -> None:
    if info.fixed_imgsz and imgsz not in (None, info.fixed_imgsz):
        raise UsageError(
            f"{model} takes images of {info.fixed_imgsz} pixels only. Leave out --imgsz, or export it again with "
            f"--imgsz {imgsz}."
        )


def check_reads_text(classes: Collection[str], owner: object) -> None:
    """`owner` is the model, or the dataset that it is to be trained on."""
    if not any(map(is_character, classes)):
        raise SynthdetError(
            f"{owner} has no characters to read text with: its classes are {a_few(classes)}. "
            "Train a model on --chars or --pattern."
        )

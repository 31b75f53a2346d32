"""`export`: trained weights as a model that an app can run."""

from pathlib import Path

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.extras import require
from synthdet.core.files import StrPath, unused
from synthdet.detector.trainer import ExportFormat, open_trainer

_SUFFIXES = {"onnx": ".onnx", "coreml": ".mlpackage"}


def export(model: StrPath, format: ExportFormat, out: StrPath | None = None, *, imgsz: int | None = None) -> Path:
    """Write `out`, by default a free name beside the weights. Core ML is a pipeline with NMS, as Vision takes it."""
    if format not in _SUFFIXES:
        raise UsageError("--format is coreml or onnx.")
    require(format)
    weights = Path(model).resolve()
    if not (weights.is_file() and weights.suffix == ".pt"):
        raise SynthdetError(
            f"{model} is not a .pt file. Give trained weights, such as output/runs/train/weights/best.pt."
        )
    target = Path(out) if out else unused(Path(model).with_suffix(_SUFFIXES[format]))
    if target.suffix != _SUFFIXES[format]:
        raise UsageError(f"--out must end in {_SUFFIXES[format]}, not `{target.name}`.")
    if target.exists():
        raise SynthdetError(f"{target} exists. Choose another name with --out.")
    with open_trainer() as trainer:
        if format == "coreml" and (task := trainer.describe(weights).task) != "detect":
            raise SynthdetError(f"Vision's labelled boxes need a detect model, and {model} is for {task}.")
        trainer.export(weights, format, target, imgsz)
    return target

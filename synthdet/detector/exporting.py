"""`export`: trained weights as a model that an app can run."""

from pathlib import Path

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import StrPath, unused
from synthdet.detector.models import model_file, open_trainer
from synthdet.detector.trainer import ExportFormat

_SUFFIXES = {"onnx": ".onnx", "coreml": ".mlpackage"}


def export(model: StrPath, format: ExportFormat, out: StrPath | None = None, *, imgsz: int | None = None) -> Path:
    """Write `out`, by default a free name beside the weights. Core ML is a pipeline with NMS, as Vision takes it."""
    if format not in _SUFFIXES:
        raise UsageError("--format is coreml or onnx.")
    weights = model_file(model)
    target = Path(out) if out else unused(Path(model).with_suffix(_SUFFIXES[format]))
    if target.suffix != _SUFFIXES[format]:
        raise UsageError(f"--out must end in {_SUFFIXES[format]}, not `{target.name}`.")
    if target.exists():
        raise SynthdetError(f"{target} exists. Choose another name with --out.")
    with open_trainer(weights) as trainer:
        trainer.export(weights, format, target, imgsz)
    return target

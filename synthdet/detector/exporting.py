"""`export`: trained weights as a model that an app can run."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.extras import require
from synthdet.core.files import StrPath, unused
from synthdet.detector.session import session, weights_file

_SUFFIXES = {"onnx": ".onnx", "coreml": ".mlpackage"}


def export(
    model: StrPath, format: Literal["coreml", "onnx"], out: StrPath | None = None, *, imgsz: int | None = None
) -> Path:
    """Write `out`, by default a free name beside the weights. Core ML is a pipeline with NMS, as Vision takes it."""
    if format not in _SUFFIXES:
        raise UsageError("--format is coreml or onnx.")
    require(format)
    weights = weights_file(model)
    target = Path(out) if out else unused(Path(model).with_suffix(_SUFFIXES[format]))
    if target.suffix != _SUFFIXES[format]:
        raise UsageError(f"--out must end in {_SUFFIXES[format]}, not `{target.name}`.")
    if target.exists():
        raise SynthdetError(f"{target} exists. Choose another name with --out.")
    # Ultralytics writes beside the weights, over whatever is there.
    with TemporaryDirectory(prefix="synthdet-") as scratch, session() as backend:
        copy = str(shutil.copyfile(weights, Path(scratch, weights.name)))
        arguments = backend("checked_arguments", {"format": format, "imgsz": imgsz, "device": "cpu"})
        if format == "coreml":
            if (task := backend("facts", copy).task) != "detect":
                raise SynthdetError(f"Vision's labelled boxes need a detect model, and {model} is for {task}.")
            arguments["nms"] = True
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(backend("export", copy, arguments), target)
    return target

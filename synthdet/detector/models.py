"""The one place where a model picks its trainer and its runner."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import StrPath
from synthdet.detector.pytorch import backend as pytorch
from synthdet.detector.runner import Runner
from synthdet.detector.trainer import Trainer
from synthdet.detector.ultralytics import backend as ultralytics

WEIGHTS_SUFFIXES = (pytorch.WEIGHTS_SUFFIX, ultralytics.WEIGHTS_SUFFIX)
EXAMPLE = f"output/runs/train/weights/best{pytorch.WEIGHTS_SUFFIX}"


@contextmanager
def open_trainer(model: StrPath | None) -> Iterator[Trainer]:
    """`model` is a name or a file, as `--model` takes it."""
    backend = pytorch if model and pytorch.trains(str(model)) else ultralytics
    with backend.open_trainer() as trainer:
        yield trainer


@contextmanager
def open_runner(model: StrPath, imgsz: int | None = None) -> Iterator[Runner]:
    """`model` is trained weights, or their ONNX export. `imgsz` is the size that it will be asked to run at."""
    file = model_file(model, (*WEIGHTS_SUFFIXES, ".onnx"))
    backend = pytorch if pytorch.runs(file) else ultralytics
    with backend.open_runner(file) as runner:
        fixed = runner.info.fixed_imgsz
        if fixed and imgsz not in (None, fixed):
            raise UsageError(
                f"{model} takes images of {fixed} pixels only. Leave out --imgsz, or export it again with "
                f"--imgsz {imgsz}."
            )
        yield runner


def model_file(model: StrPath, suffixes: tuple[str, ...] = WEIGHTS_SUFFIXES) -> Path:
    file = Path(model)
    if not (file.is_file() and file.suffix in suffixes):
        kinds = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise SynthdetError(f"{file} is not a {kinds} file. Give a trained model, such as {EXAMPLE}.")
    return file.resolve()

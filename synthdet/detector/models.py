"""The one place where a model picks its trainer and its runner."""

from contextlib import AbstractContextManager
from pathlib import Path

from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import AUTO_DATASET, StrPath
from synthdet.detector.inference.description import KEY, Description
from synthdet.detector.inference.onnx_pipeline import SIZE_KEY, PipelineRunner
from synthdet.detector.inference.onnx_session import Dinov2OnnxRunner, OnnxSession
from synthdet.detector.inference.reader import Reader
from synthdet.detector.inference.runner import Runner
from synthdet.detector.pytorch import backend as pytorch
from synthdet.detector.pytorch.dinov2 import NAME
from synthdet.detector.trainer import UNFINISHED, Trainer
from synthdet.detector.ultralytics import backend as ultralytics
from synthdet.detector.ultralytics.runners import YoloOnnxRunner

TEACHER = NAME  # of self-training
WEIGHTS_SUFFIXES = (pytorch.WEIGHTS_SUFFIX, ultralytics.WEIGHTS_SUFFIX)
EXAMPLE = f"output/runs/train/weights/best{pytorch.WEIGHTS_SUFFIX}"


def is_plain_pytorch(model: StrPath | None) -> bool:
    """As dinov2 and the reader are. `model` is a name or a file, as `--model` takes it."""
    return pytorch.trains(str(model))


def open_trainer(model: StrPath | None) -> AbstractContextManager[Trainer]:
    return pytorch.open_trainer(str(model)) if pytorch.trains(str(model)) else ultralytics.open_trainer()


def open_model(file: Path, device: str | None) -> Runner | Reader:
    """`file` is trained weights, or their ONNX export."""
    if file.suffix == pytorch.WEIGHTS_SUFFIX:
        return pytorch.open_runner(file.resolve(), device)
    if file.suffix == ultralytics.WEIGHTS_SUFFIX:
        return ultralytics.open_runner(file.resolve(), device)
    session = OnnxSession(file, device)
    if SIZE_KEY in session.metadata:
        return PipelineRunner(session)
    description = Description.from_metadata(session.metadata, file) if KEY in session.metadata else None
    if not description or description.model == "yolo":
        return YoloOnnxRunner(session)
    if description.reader:
        return Reader(description, lambda crops: session.run({"images": crops})[0])
    return Dinov2OnnxRunner(session, description)


def model_file(model: StrPath, suffixes: tuple[str, ...] = (*WEIGHTS_SUFFIXES, ".onnx")) -> Path:
    """`model` is the file, or a dataset's or a run's folder."""
    file = Path(model)
    if file.is_dir():
        return _latest_weights(file)
    if not (file.is_file() and file.suffix in suffixes):
        kinds = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise SynthdetError(f"{file} is not a {kinds} file. Give a trained model, such as {EXAMPLE}.")
    return file


def _latest_weights(folder: Path) -> Path:
    """A finished run goes before any that was stopped, or is still training."""
    places = "", "weights/", "*/weights/", "runs/*/weights/", f"{AUTO_DATASET}/runs/*/weights/"
    files = [file for place in places for suffix in WEIGHTS_SUFFIXES for file in folder.glob(f"{place}best{suffix}")]
    if not files:
        raise SynthdetError(f"{folder} holds no trained weights. Run `synthdet train` on it, or give a model's file.")
    return max(files, key=lambda file: (not (file.parent.parent / UNFINISHED).exists(), file.stat().st_mtime_ns))

"""What an exported ONNX model says about itself. Each entry is a Python literal, as Ultralytics writes them."""

from ast import literal_eval
from pathlib import Path

from synthdet.core.errors import SynthdetError
from synthdet.detector.onnx_metadata import add_metadata, read_metadata
from synthdet.detector.runner import ModelInfo

CLOSE_CROP = "close_crop"


def is_onnx(model: str) -> bool:
    return model.lower().endswith(".onnx")


def describe_onnx(model: str) -> ModelInfo:
    metadata = read_metadata(model)
    if not metadata.keys() >= {"task", "names", "imgsz"}:
        raise SynthdetError(
            f"{model} does not name its classes, so it is no export of a YOLO model or of dinov2. "
            "Give a file from `synthdet export --format onnx`, or the weights."
        )
    classes = tuple(map(str, literal_eval(metadata["names"]).values()))
    return ModelInfo(metadata["task"], classes, fixed_imgsz=max(literal_eval(metadata["imgsz"])))


def read_close_crop(model: str) -> tuple[int, int] | None:
    size: tuple[int, int] | None = literal_eval(read_metadata(model).get(CLOSE_CROP, "None"))
    return size


def write_close_crop(file: Path, size: tuple[int, int]) -> None:
    add_metadata(file, {CLOSE_CROP: str(tuple(size))})

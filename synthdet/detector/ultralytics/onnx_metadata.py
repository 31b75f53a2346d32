"""What an exported ONNX model says about itself. Each entry is a Python literal, as Ultralytics writes them."""

from ast import literal_eval
from pathlib import Path

from synthdet.core.errors import SynthdetError
from synthdet.detector.trainer import ModelInfo

CLOSE_CROP = "close_crop"


def is_onnx(model: str) -> bool:
    return model.lower().endswith(".onnx")


def describe_onnx(model: str) -> ModelInfo:
    metadata = _read(model)
    if not metadata.keys() >= {"task", "names", "imgsz"}:
        raise SynthdetError(
            f"{model} does not name its classes, so it is no export of a YOLO model. "
            "Give a file from `synthdet export --format onnx`, or the .pt weights."
        )
    classes = tuple(map(str, literal_eval(metadata["names"]).values()))
    return ModelInfo(metadata["task"], classes, fixed_imgsz=max(literal_eval(metadata["imgsz"])))


def read_close_crop(model: str) -> tuple[int, int] | None:
    size: tuple[int, int] | None = literal_eval(_read(model).get(CLOSE_CROP, "None"))
    return size


def write_close_crop(file: Path, size: tuple[int, int]) -> None:
    import onnx

    model = onnx.load(file)
    model.metadata_props.add(key=CLOSE_CROP, value=str(tuple(size)))
    onnx.save(model, file)


def _read(model: str) -> dict[str, str]:
    import onnx

    try:
        return {entry.key: entry.value for entry in onnx.load(model, load_external_data=False).metadata_props}
    except Exception:  # protobuf, which onnx reads with, has error classes of its own
        raise SynthdetError(f"{model} is not an ONNX model, or it is damaged. Export it again.") from None

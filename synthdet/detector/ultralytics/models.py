"""Loading, describing and exporting a model. These functions run in the child process."""

from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError
from synthdet.detector.runner import Inference, ModelInfo
from synthdet.detector.trainer import ExportFormat
from synthdet.detector.ultralytics import mobilenet
from synthdet.detector.ultralytics.arguments import inference_arguments
from synthdet.detector.ultralytics.onnx_metadata import describe_onnx, is_onnx, write_close_crop

LONGEST_CAUSE = 200  # characters of a loading error to pass on


def is_pretrained_name(name: str) -> bool:
    from synthdet.detector.ultralytics.library import PRETRAINED_NAMES

    return name in PRETRAINED_NAMES


def load(model: str) -> Any:
    from synthdet.detector.ultralytics.library import RTDETR, YOLO

    try:
        loaded = YOLO(mobilenet.ARCHITECTURE if model == mobilenet.NAME else model)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:LONGEST_CAUSE]
        raise SynthdetError(f"{model} cannot be loaded as a YOLO model ({cause}). Give another model.") from None
    if isinstance(loaded, RTDETR):
        raise SynthdetError(
            f"{model} is an RT-DETR model, and synthdet works with YOLO models only. Give one such as yolo11n.pt, "
            "or use Ultralytics' own `yolo` command on the data.yaml of `synthdet to-yolo`."
        )
    return loaded


def check_trainable(model: str) -> None:
    from synthdet.detector.ultralytics.library import YOLO

    if type(load(model)) is not YOLO:  # such as YOLO-World, which needs a text encoder
        raise untrainable(model)


def untrainable(model: str) -> SynthdetError:
    return SynthdetError(
        f"--model {model}: synthdet trains plain YOLO models, not RT-DETR, SAM or open-vocabulary ones. "
        "Give one such as yolo11n.pt, or dinov2 or mobilenet."
    )


def describe(model: str) -> ModelInfo:
    if is_onnx(model):
        return describe_onnx(model)
    loaded = load(model)
    return ModelInfo(loaded.task, tuple(map(str, loaded.names.values())))


def is_mobilenet(model: str) -> bool:
    return mobilenet.is_mobilenet(load(model).model)


def export(model: str, format: ExportFormat, imgsz: int | None) -> Path:
    loaded, arguments = load(model), inference_arguments(Inference(imgsz, "cpu"))
    if format == "coreml":
        arguments = arguments | {"nms": True}  # or Vision gives no labelled boxes
    exported = Path(loaded.export(format=format, **arguments))
    if format == "onnx" and (close_crop := close_crop_of(loaded)):
        write_close_crop(exported, close_crop)
    return exported


def close_crop_of(loaded: Any) -> tuple[int, int] | None:
    return getattr(loaded.model, "close_crop", None)

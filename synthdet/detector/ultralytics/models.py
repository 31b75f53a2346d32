"""Loading a model, and running it. These functions run in the child process."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from synthdet.core.annotations import Box, Object
from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError
from synthdet.detector.scoring.scores import Score, Scores
from synthdet.detector.trainer import ExportFormat, Inference, ModelInfo
from synthdet.detector.ultralytics import mobilenet
from synthdet.detector.ultralytics.arguments import Arguments, inference_arguments
from synthdet.detector.ultralytics.onnx_metadata import describe_onnx, is_onnx, read_close_crop, write_close_crop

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
        "Give one such as yolo11n.pt, or mobilenet."
    )


def describe(model: str) -> ModelInfo:
    if is_onnx(model):
        return describe_onnx(model)
    loaded = load(model)
    classes = tuple(map(str, loaded.names.values()))
    return ModelInfo(loaded.task, classes, is_mobilenet=mobilenet.is_mobilenet(loaded.model))


def validate(model: str, data_yaml: Path, folder: Path, inference: Inference) -> Scores:
    """Score the model on the data's `val` images. Ultralytics may write in `folder`."""
    place = {"project": str(folder.parent), "name": folder.name, "exist_ok": True}
    arguments = _arguments_for(model, inference)
    return scores_of(load(model).val(data=str(data_yaml), plots=False, verbose=False, **place, **arguments))


def scores_of(metrics: Any) -> Scores:
    box, counts = metrics.box, metrics.nt_per_class
    classes = {}
    for row, number in enumerate(box.ap_class_index):
        figures = (float(column[row]) for column in (box.ap50, box.ap, box.p, box.r))
        classes[str(metrics.names[number])] = Score(int(counts[number]), *figures)
    return Scores(Score(int(sum(counts)), *map(float, (box.map50, box.map, box.mp, box.mr))), classes)


def predict(model: str, pixels: Pixels, inference: Inference) -> tuple[Object, ...]:
    from synthdet.detector.ultralytics.library import multi_label_nms, only_warnings

    loaded, close_crop = _load_for_predicting(model, Path(model).stat().st_mtime_ns)
    picture = Image.fromarray(pixels)
    seen = picture.resize(close_crop) if close_crop else picture
    bgr = np.ascontiguousarray(np.asarray(seen)[..., ::-1])
    # `predict --text` keeps standard output for its table.
    with only_warnings(), multi_label_nms(inference.multi_label):
        (result,) = loaded.predict(bgr, conf=inference.confidence, verbose=False, **_arguments_for(model, inference))

    found = result.obb if loaded.task == "obb" else result.boxes
    corners = found.xyxy.cpu().numpy() * np.tile(np.divide(picture.size, seen.size), 2)
    frame = Box(0.0, 0.0, *picture.size)
    detections = [
        Object(str(result.names[int(number)]), Box(*box).clipped(frame), confidence=confidence)
        for number, box, confidence in zip(found.cls.tolist(), corners.tolist(), found.conf.tolist(), strict=True)
    ]
    return tuple(each for each in detections if each.box.area)


def export(model: str, format: ExportFormat, imgsz: int | None) -> Path:
    from synthdet.detector.ultralytics.library import only_warnings

    loaded, arguments = load(model), inference_arguments(Inference(imgsz, "cpu"))
    if format == "coreml":
        arguments = arguments | {"nms": True}  # or Vision gives no labelled boxes
    with only_warnings():  # its closing hints would name our temporary copy
        exported = Path(loaded.export(format=format, **arguments))
    if format == "onnx" and (close_crop := _close_crop_of(loaded)):
        write_close_crop(exported, close_crop)
    return exported


@lru_cache(maxsize=1)
def _load_for_predicting(model: str, modified: int) -> tuple[Any, tuple[int, int] | None]:
    """The model and its close crop, kept from one image to the next until the file is `modified`."""
    loaded = load(model)
    return loaded, read_close_crop(model) if is_onnx(model) else _close_crop_of(loaded)


def _close_crop_of(loaded: Any) -> tuple[int, int] | None:
    return getattr(loaded.model, "close_crop", None)


def _arguments_for(model: str, inference: Inference) -> Arguments:
    if is_onnx(model) and inference.device is None:  # the `onnx` extra installs the runtime for CPUs
        inference = replace(inference, device="cpu")
    return inference_arguments(inference)

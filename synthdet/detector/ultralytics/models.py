"""Loading a model, and running it. These functions run in the child process."""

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
from synthdet.detector.ultralytics.arguments import inference_arguments

LONGEST_CAUSE = 200  # characters of a loading error to pass on


def is_pretrained_name(name: str) -> bool:
    from synthdet.detector.ultralytics.library import PRETRAINED_NAMES

    return name in PRETRAINED_NAMES


def load(model: str) -> Any:
    from synthdet.detector.ultralytics.library import YOLO

    try:
        return YOLO(mobilenet.ARCHITECTURE if model == mobilenet.NAME else model)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:LONGEST_CAUSE]
        raise SynthdetError(f"{model} cannot be loaded as a YOLO model ({cause}). Give another model.") from None


def describe(model: str) -> ModelInfo:
    loaded = load(model)
    return ModelInfo(loaded.task, tuple(map(str, loaded.names.values())), mobilenet.is_mobilenet(loaded.model))


def validate(model: str, data_yaml: Path, folder: Path, inference: Inference) -> Scores:
    """Score the model on the data's `val` images. Ultralytics may write in `folder`."""
    place = {"project": str(folder.parent), "name": folder.name, "exist_ok": True}
    metrics = load(model).val(
        data=str(data_yaml), plots=False, verbose=False, **place, **inference_arguments(inference)
    )
    return scores_of(metrics)


def scores_of(metrics: Any) -> Scores:
    box, counts = metrics.box, metrics.nt_per_class
    classes = {}
    for row, number in enumerate(box.ap_class_index):
        figures = (float(column[row]) for column in (box.ap50, box.ap, box.p, box.r))
        classes[str(metrics.names[number])] = Score(int(counts[number]), *figures)
    return Scores(Score(int(sum(counts)), *map(float, (box.map50, box.map, box.mp, box.mr))), classes)


def predict(model: str, pixels: Pixels, inference: Inference) -> tuple[Object, ...]:
    loaded, close_crop = _load_for_predicting(model, Path(model).stat().st_mtime_ns)
    picture = Image.fromarray(pixels)
    seen = picture.resize(close_crop) if close_crop else picture
    bgr = np.ascontiguousarray(np.asarray(seen)[..., ::-1])
    result = loaded.predict(bgr, conf=inference.confidence, verbose=False, **inference_arguments(inference))[0]

    found = result.obb if loaded.task == "obb" else result.boxes
    corners = found.xyxy.cpu().numpy() * np.tile(np.divide(picture.size, seen.size), 2)
    frame = Box(0.0, 0.0, *picture.size)
    detections = [
        Object(str(result.names[int(number)]), Box(*box).clipped(frame), confidence=confidence)
        for number, box, confidence in zip(found.cls.tolist(), corners.tolist(), found.conf.tolist(), strict=True)
    ]
    return tuple(each for each in detections if each.box.area)


@lru_cache(maxsize=1)
def _load_for_predicting(model: str, modified: int) -> tuple[Any, tuple[int, int] | None]:
    """The model and its close crop, kept from one image to the next until the file is `modified`."""
    loaded = load(model)
    return loaded, getattr(loaded.model, "close_crop", None)


def export(model: str, format: ExportFormat, imgsz: int | None) -> Path:
    from synthdet.detector.ultralytics.library import LOGGER

    LOGGER.setLevel("WARNING")  # its closing hints would name our temporary copy
    arguments = inference_arguments(Inference(imgsz, "cpu"))
    if format == "coreml":
        arguments = arguments | {"nms": True}  # or Vision gives no labelled boxes
    return Path(load(model).export(format=format, **arguments))

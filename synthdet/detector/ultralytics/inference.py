"""Running a model on images. These functions run in the child process."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from synthdet.core.annotations import Box, Object
from synthdet.core.arrays import Floats, Pixels
from synthdet.detector.runner import Detections, Inference
from synthdet.detector.ultralytics.arguments import Arguments, inference_arguments
from synthdet.detector.ultralytics.models import close_crop_of, load
from synthdet.detector.ultralytics.onnx_metadata import is_onnx, read_close_crop


def predict(model: str, images: Sequence[Pixels], inference: Inference) -> list[Detections]:
    """The detections in each BGR image."""
    from synthdet.detector.ultralytics.library import multi_label_nms

    loaded, close_crop = _load_for_predicting(model, Path(model).stat().st_mtime_ns)
    seen = [np.asarray(Image.fromarray(each).resize(close_crop)) if close_crop else each for each in images]
    arguments = _arguments_for(model, inference) | {"conf": inference.confidence, "verbose": False}
    # Only images of one shape share a batch, or padding would make an image's detections depend on its neighbours.
    batches: dict[object, list[int]] = defaultdict(list)
    for number, each in enumerate(seen):
        batches[number if is_onnx(model) else each.shape].append(number)  # an export takes one image at a time

    detections: dict[int, Detections] = {}
    with multi_label_nms(inference.multi_label):
        for numbers in batches.values():
            results = loaded.predict([seen[number] for number in numbers], **arguments)
            for number, result in zip(numbers, results, strict=True):
                found, size = result.obb if loaded.task == "obb" else result.boxes, images[number].shape[1::-1]
                corners = found.xyxy.cpu().numpy() * np.tile(np.divide(size, seen[number].shape[1::-1]), 2)
                detections[number] = _detections(result.names, found.cls, corners, found.conf, size)
    return [detections[number] for number in range(len(images))]


def _detections(
    names: Mapping[int, object], classes: Any, corners: Floats, confidences: Any, size: Sequence[int]
) -> Detections:
    """From tensors of class numbers and confidences, for an image of this width and height."""
    frame = Box(0.0, 0.0, size[0], size[1])
    detections = [
        Object(str(names[int(number)]), Box(*box).clipped(frame), confidence=confidence)
        for number, box, confidence in zip(classes.tolist(), corners.tolist(), confidences.tolist(), strict=True)
    ]
    return tuple(each for each in detections if each.box.area)


@lru_cache(maxsize=1)
def _load_for_predicting(model: str, modified: int) -> tuple[Any, tuple[int, int] | None]:
    """The model and its close crop, kept from one batch to the next until the file is `modified`."""
    loaded = load(model)
    return loaded, read_close_crop(model) if is_onnx(model) else close_crop_of(loaded)


def _arguments_for(model: str, inference: Inference) -> Arguments:
    if is_onnx(model) and inference.device is None:  # the `onnx` extra installs the runtime for CPUs
        inference = replace(inference, device="cpu")
    return inference_arguments(inference)

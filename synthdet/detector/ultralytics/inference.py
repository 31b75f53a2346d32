"""Running a model on images, and scoring it. These functions run in the child process."""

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
from synthdet.detector.scoring.matching import confidence_of
from synthdet.detector.scoring.scores import Score, Scores
from synthdet.detector.trainer import Detections, Inference
from synthdet.detector.ultralytics.arguments import Arguments, inference_arguments
from synthdet.detector.ultralytics.models import close_crop_of, load
from synthdet.detector.ultralytics.onnx_metadata import is_onnx, read_close_crop


def predict(model: str, images: Sequence[Pixels], inference: Inference) -> list[Detections]:
    """The detections in each BGR image."""
    from synthdet.detector.ultralytics.library import multi_label_nms, only_warnings

    loaded, close_crop = _load_for_predicting(model, Path(model).stat().st_mtime_ns)
    seen = [np.asarray(Image.fromarray(each).resize(close_crop)) if close_crop else each for each in images]
    arguments = _arguments_for(model, inference) | {"conf": inference.confidence, "verbose": False}
    # Only images of one shape share a batch, or padding would make an image's detections depend on its neighbours.
    batches: dict[object, list[int]] = defaultdict(list)
    for number, each in enumerate(seen):
        batches[number if is_onnx(model) else each.shape].append(number)  # an export takes one image at a time

    detections: dict[int, Detections] = {}
    with only_warnings(), multi_label_nms(inference.multi_label):  # `predict --text` keeps stdout for its table
        for numbers in batches.values():
            results = loaded.predict([seen[number] for number in numbers], **arguments)
            for number, result in zip(numbers, results, strict=True):
                found, size = result.obb if loaded.task == "obb" else result.boxes, images[number].shape[1::-1]
                corners = found.xyxy.cpu().numpy() * np.tile(np.divide(size, seen[number].shape[1::-1]), 2)
                detections[number] = _detections(result.names, found.cls, corners, found.conf, size)
    return [detections[number] for number in range(len(images))]


def validate(model: str, data_yaml: Path, folder: Path, inference: Inference) -> tuple[Scores, dict[str, Detections]]:
    """The model's scores on the data's `val` images, and its detections by file stem. It may write in `folder`."""
    from synthdet.detector.ultralytics.library import scale_boxes

    loaded, detections = load(model), {}

    class RecordingValidator(loaded.task_map[loaded.task]["validator"]):  # type: ignore[misc]
        def update_metrics(self, preds: list[dict[str, Any]], batch: dict[str, Any]) -> None:
            images = zip(preds, batch["im_file"], batch["ori_shape"], batch["ratio_pad"], strict=True)
            for found, file, shape, padding in images:
                kept = found["conf"] >= inference.confidence
                corners = scale_boxes(batch["img"].shape[2:], found["bboxes"][kept, :4], shape, padding).cpu().numpy()
                classes, confidences = found["cls"][kept], found["conf"][kept]
                every = _detections(self.names, classes, corners, confidences, shape[::-1])
                detections[Path(file).stem] = _with_likeliest_class(every)
            super().update_metrics(preds, batch)

    place = {"project": str(folder.parent), "name": folder.name, "exist_ok": True}
    arguments = _arguments_for(model, inference) | place
    metrics = loaded.val(RecordingValidator, data=str(data_yaml), plots=False, verbose=False, **arguments)
    return scores_of(metrics), detections


def scores_of(metrics: Any) -> Scores:
    box, counts = metrics.box, metrics.nt_per_class
    classes = {}
    for row, number in enumerate(box.ap_class_index):
        figures = (float(column[row]) for column in (box.ap50, box.ap, box.p, box.r))
        classes[str(metrics.names[number])] = Score(int(counts[number]), *figures)
    return Scores(Score(int(sum(counts)), *map(float, (box.map50, box.map, box.mp, box.mr))), classes)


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


def _with_likeliest_class(detections: Detections) -> Detections:
    """Validating gives a box once for each class that it might be, and predicting only once."""
    return tuple({each.box: each for each in sorted(detections, key=confidence_of)}.values())


@lru_cache(maxsize=1)
def _load_for_predicting(model: str, modified: int) -> tuple[Any, tuple[int, int] | None]:
    """The model and its close crop, kept from one batch to the next until the file is `modified`."""
    loaded = load(model)
    return loaded, read_close_crop(model) if is_onnx(model) else close_crop_of(loaded)


def _arguments_for(model: str, inference: Inference) -> Arguments:
    if is_onnx(model) and inference.device is None:  # the `onnx` extra installs the runtime for CPUs
        inference = replace(inference, device="cpu")
    return inference_arguments(inference)

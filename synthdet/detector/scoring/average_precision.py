"""mAP, precision and recall, from pycocotools' COCOeval."""

import io
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import astuple
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from synthdet.core.annotations import Object
from synthdet.core.imaging import Floats
from synthdet.detector.scoring.matching import confidence_of
from synthdet.detector.scoring.scores import USUAL_THRESHOLD, Score, Scores

Images = Sequence[Sequence[Object]]
"""The objects of each image."""
THRESHOLDS = np.arange(1, 1001) / 1000  # the confidences among which the best F1 is sought


def box_scores(truth: Images, detections: Images, classes: Sequence[str]) -> Scores:
    """Precision and recall are at an IoU of 0.5, and at the one confidence that gives the best mean F1."""
    labels = {each.label for objects in truth for each in objects}
    present = [name for name in classes if name in labels]
    if not present:
        return Scores(Score(0, 0, 0, 0, 0), {}, USUAL_THRESHOLD, {})
    evaluation = _evaluated(truth, detections, present)
    curves = evaluation.eval["precision"][..., 0, 0]  # IoU thresholds x recalls x classes
    average_precision = curves.mean(axis=1)

    by_class: list[list[dict[str, Any]]] = [[] for _ in present]
    for image in filter(None, evaluation.evalImgs):
        by_class[image["category_id"]].append(image)
    counts = [sum(len(image["gtIds"]) for image in images) for images in by_class]
    precision, recall = np.stack(list(map(_curves, by_class, counts)), axis=1)
    f1 = 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    ties = np.flatnonzero(f1.mean(axis=0) == f1.mean(axis=0).max())
    best = ties[len(ties) // 2]  # the farthest from a detection on either side

    columns = average_precision[0], average_precision.mean(axis=0), precision[:, best], recall[:, best]
    rows = [Score(count, *row) for count, row in zip(counts, np.transpose(columns).tolist(), strict=True)]
    means = np.mean([astuple(row)[1:] for row in rows], axis=0).tolist()
    return Scores(
        overall=Score(sum(counts), *means),
        classes=dict(zip(present, rows, strict=True)),
        threshold=float(THRESHOLDS[best]),
        curves=dict(zip(present, curves[0].T.tolist(), strict=True)),
    )


def _evaluated(truth: Images, detections: Images, classes: Sequence[str]) -> Any:
    with redirect_stdout(io.StringIO()):  # it prints every step
        evaluation: Any = COCOeval(_as_coco(truth, classes), _as_coco(detections, classes), "bbox")
        evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, np.inf]], ["all"]
        evaluation.params.maxDets = [max(1, *map(len, detections))]  # its own limit is 100
        evaluation.evaluate()
        evaluation.accumulate()
    return evaluation


def _as_coco(images: Images, classes: Sequence[str]) -> COCO:
    numbers = {name: number for number, name in enumerate(classes)}
    objects = [(image, each) for image, found in enumerate(images) for each in found if each.label in numbers]
    coco: Any = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(images))],
        "categories": [{"id": number} for number in numbers.values()],
        "annotations": [
            {
                "id": number,
                "image_id": image,
                "category_id": numbers[each.label],
                "bbox": [each.box.left, each.box.top, each.box.width, each.box.height],
                "area": each.box.area,
                "iscrowd": 0,
                "score": confidence_of(each),
            }
            for number, (image, each) in enumerate(objects, 1)  # a match with id 0 would count as a miss
        ],
    }
    coco.createIndex()
    return coco  # type: ignore[no-any-return]


def _curves(images: Iterable[dict[str, Any]], objects: int) -> Floats:
    """One class's precision and recall at each of THRESHOLDS, from COCOeval's matches in each image."""
    right, every = [], []
    for image in images:
        every += image["dtScores"]
        right += np.compress(image["dtMatches"][0] > 0, image["dtScores"]).tolist()
    true_positives = len(right) - np.searchsorted(sorted(right), THRESHOLDS)
    detections = len(every) - np.searchsorted(sorted(every), THRESHOLDS)
    return np.stack([true_positives / np.maximum(detections, 1), true_positives / objects])

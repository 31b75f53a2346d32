"""Labelling a real image with the model that is being trained."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthdet.core.annotations import Box, Object
from synthdet.core.arrays import Pixels
from synthdet.detector.schedule import STRIDE
from synthdet.detector.scoring.matching import MATCHING_IOU, confidence_of
from synthdet.detector.trainer import Inference, Trainer

SCALES = 0.8, 1, 1.25  # of the training size; a true object is found at all of them, and a false positive seldom is
LEAST_CONFIDENCE = 0.02  # of a detection at one scale

# These two apply to the mean confidence over the scales. Below both, a detection is taken for background.
CONFIDENT, DOUBTFUL = 0.4, 0.1
RIVAL_SHARE = 0.5  # the class is in doubt if another has this share of its confidence


class PseudoLabels(NamedTuple):
    confident: list[Object]
    doubtful: list[Object]
    """Too likely to be taught as background, and too unlikely to be taught as objects."""


def pseudo_labels(trainer: Trainer, model: Path, pixels: Pixels, imgsz: int, device: str | None) -> PseudoLabels:
    """From test-time augmentation of an RGB image."""
    sizes = [STRIDE * max(1, round(scale * imgsz / STRIDE)) for scale in SCALES]
    return fused([trainer.predict(model, pixels, Inference(size, device, LEAST_CONFIDENCE)) for size in sizes])


def fused(views: Sequence[Sequence[Object]]) -> PseudoLabels:
    """Weighted box fusion of the detections in several views of one image."""
    labels = PseudoLabels([], [])
    for cluster in _clusters(views):
        confidences: dict[str, float] = defaultdict(float)
        for (_, label), detection in cluster.items():
            confidences[label] += confidence_of(detection) / len(views)
        best = max(confidences, key=confidences.__getitem__)
        members = [each for each in cluster.values() if each.label == best]
        edges = np.average([each.box for each in members], axis=0, weights=[confidence_of(each) for each in members])
        found = Object(best, Box(*edges.tolist()), confidence=confidences.pop(best))
        is_clear = max(confidences.values(), default=0) < RIVAL_SHARE * confidence_of(found)
        if confidence_of(found) >= CONFIDENT and is_clear:
            labels.confident.append(found)
        elif confidence_of(found) + sum(confidences.values()) >= DOUBTFUL:
            labels.doubtful.append(found)
    return labels


def _clusters(views: Sequence[Sequence[Object]]) -> list[dict[tuple[int, str], Object]]:
    """The detections of each object: the most confident one for each view and class."""
    detections = [(number, each) for number, view in enumerate(views) for each in view]
    clusters: dict[Box[float], dict[tuple[int, str], Object]] = {}
    for number, each in sorted(detections, key=lambda pair: confidence_of(pair[1]), reverse=True):
        nearest = max(clusters, key=each.box.iou, default=each.box)
        leader = nearest if each.box.iou(nearest) >= MATCHING_IOU else each.box
        clusters.setdefault(leader, {}).setdefault((number, each.label), each)
    return list(clusters.values())

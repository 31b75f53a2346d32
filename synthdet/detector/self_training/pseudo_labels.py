"""Labelling real images with the model that is being trained."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from synthdet.core.annotations import Box, Object
from synthdet.core.arrays import Pixels
from synthdet.detector.inference.detector import Detector
from synthdet.detector.schedule import STRIDE
from synthdet.detector.scoring.matching import MATCHING_IOU, confidence_of, match

SCALES = 0.8, 1, 1.25  # of the training size; a true object is found at all of them, and a false positive seldom is
LEAST_CONFIDENCE = 0.02  # of a detection at one scale
RIVAL_SHARE = 0.5  # the class is in doubt if another has this share of its weighted confidence
ALIGNMENT_POWER, MOST_WEIGHT = 1.5, 5.0  # see _class_weights

WANTED_PRECISION = 0.9  # on synthetic images, of the detections above the threshold; on real ones it is lower
THRESHOLDS = 0.1, 0.5  # the lowest and the highest
DOUBTFUL_SHARE = 1 / 3  # of the threshold; below that, a detection is taken for background


class Fused(NamedTuple):
    """One object, from all the detections of it."""

    detection: Object
    """With the likeliest class, and the mean confidence in that."""
    confidences: Mapping[str, float]
    """The same for every class that it might be."""


class PseudoLabels(NamedTuple):
    confident: Sequence[Object] = ()
    doubtful: Sequence[Object] = ()
    """Too likely to be taught as background, and too unlikely to be taught as objects."""


def detect_at_scales(detector: Detector, images: Iterable[Pixels]) -> Iterator[list[Fused]]:
    """Test-time augmentation of each BGR image, with weighted box fusion."""
    sizes = [STRIDE * max(1, round(scale * detector.description.imgsz / STRIDE)) for scale in SCALES]
    for bgr in images:
        views = [detector(bgr[..., ::-1], conf=LEAST_CONFIDENCE, imgsz=size).objects for size in sizes]
        yield [_fused(cluster, len(views)) for cluster in _clusters(views)]


def threshold_from(images: Iterable[tuple[Sequence[Object], list[Fused]]]) -> float:
    """The lowest confidence that is precise enough, from the true objects and the detections of some images.

    No fixed value would do: early in a run, or on thin objects, even a model's right answers have little confidence.
    """
    outcomes: list[tuple[float, bool]] = []
    for truth, found in images:
        matches = match(truth, [each.detection for each in found])
        outcomes += [(confidence_of(each), True) for each in matches.true_positives]
        outcomes += [(confidence_of(each), False) for each in matches.false_positives]
    outcomes.sort(reverse=True)
    lowest, highest = THRESHOLDS
    threshold = highest
    for count, right in enumerate(accumulate(int(is_right) for _, is_right in outcomes), 1):
        if right >= WANTED_PRECISION * count:
            threshold = min(threshold, outcomes[count - 1][0])
    return max(threshold, lowest)


def pseudo_labels(images: Sequence[list[Fused]], threshold: float) -> list[PseudoLabels]:
    """For each image, from its detections."""
    weights = _class_weights([each for found in images for each in found if confidence_of(each.detection) >= threshold])
    labels = []
    for found in images:
        confident, doubtful = [], []
        for detection, confidences in found:
            weighted = {label: confidence * weights[label] for label, confidence in confidences.items()}
            own = weighted.pop(detection.label)
            if confidence_of(detection) >= threshold and max(weighted.values(), default=0) < RIVAL_SHARE * own:
                confident.append(detection)
            elif confidence_of(detection) >= DOUBTFUL_SHARE * threshold:
                doubtful.append(detection)
        labels.append(PseudoLabels(confident, doubtful))
    return labels


def _class_weights(found: list[Fused]) -> dict[str, float]:
    """Distribution alignment: the less the model predicts a class, the more weight that has as a rival.

    A model that takes most tens for nines would otherwise teach itself to take them all. The weights can only withhold
    a label, never change one, so a class that is absent from the images gets none.
    """
    totals: dict[str, float] = defaultdict(float)
    for _, confidences in found:
        for label, confidence in confidences.items():
            totals[label] += confidence / sum(confidences.values())
    most = max(totals.values(), default=0)
    weights = {label: min((most / total) ** ALIGNMENT_POWER, MOST_WEIGHT) for label, total in totals.items()}
    return defaultdict(lambda: MOST_WEIGHT, weights)


def _clusters(views: Sequence[Sequence[Object]]) -> list[list[Object]]:
    """The detections of each object: the most confident one for each view and class."""
    detections = [(number, each) for number, view in enumerate(views) for each in view]
    clusters: dict[Box[float], dict[tuple[int, str], Object]] = {}
    for number, each in sorted(detections, key=lambda pair: confidence_of(pair[1]), reverse=True):
        nearest = max(clusters, key=each.box.iou, default=each.box)
        leader = nearest if each.box.iou(nearest) >= MATCHING_IOU else each.box
        clusters.setdefault(leader, {}).setdefault((number, each.label), each)
    return [list(cluster.values()) for cluster in clusters.values()]


def _fused(cluster: list[Object], views: int) -> Fused:
    confidences: dict[str, float] = defaultdict(float)
    for each in cluster:
        confidences[each.label] += confidence_of(each) / views
    label = max(confidences, key=confidences.__getitem__)
    members = [each for each in cluster if each.label == label]
    edges = np.average([each.box for each in members], axis=0, weights=[confidence_of(each) for each in members])
    return Fused(Object(label, Box(*edges.tolist()), confidence=confidences[label]), confidences)

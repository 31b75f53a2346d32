"""Matching the detections in one image with its true objects."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from synthdet.core.annotations import Object

MATCHING_IOU = 0.5  # as in mAP50


class Matches(NamedTuple):
    true_positives: list[Object]
    false_positives: list[Object]
    false_negatives: list[Object]


def confidence_of(detection: Object) -> float:
    """A label that states no confidence is certain."""
    return 1.0 if detection.confidence is None else detection.confidence


def most_confident_first(detections: Iterable[Object]) -> list[Object]:
    return sorted(detections, key=confidence_of, reverse=True)


def match(truth: Iterable[Object], detections: Iterable[Object]) -> Matches:
    """Each detection in turn claims the unclaimed object of its class that it overlaps most."""
    true_positives, false_positives, unclaimed = [], [], list(truth)
    for detection in most_confident_first(detections):
        overlaps = [each.box.iou(detection.box) if each.label == detection.label else 0 for each in unclaimed]
        if max(overlaps, default=0) >= MATCHING_IOU:
            del unclaimed[overlaps.index(max(overlaps))]
            true_positives.append(detection)
        else:
            false_positives.append(detection)
    return Matches(true_positives, false_positives, unclaimed)


def confusions(
    truth: Iterable[Sequence[Object]], detections: Iterable[Sequence[Object]]
) -> Counter[tuple[str | None, str | None]]:
    """How often each true class was taken for each class, over all images. None stands for the background."""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for objects, found in zip(truth, detections, strict=True):
        right, wrong, missed = match(objects, found)
        counts.update((each.label, each.label) for each in right)
        for detection in wrong:
            overlaps = [each.box.iou(detection.box) for each in missed]
            is_on_object = max(overlaps, default=0) >= MATCHING_IOU
            true_label = missed.pop(overlaps.index(max(overlaps))).label if is_on_object else None
            counts[true_label, detection.label] += 1
        counts.update((each.label, None) for each in missed)
    return counts

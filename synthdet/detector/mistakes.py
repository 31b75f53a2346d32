"""Pictures of where a detector goes most wrong."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from synthdet.core.annotations import Annotation
from synthdet.core.decode import read_rgb
from synthdet.detector.results import Detection
from synthdet.formats.opening import Dataset
from synthdet.show.drawing import Mark, contact_sheet, drawable, marked, save_signed

SHOWN, TILE = 12, 480
RIGHT, MISSED, FALSE = (110, 220, 130), (255, 210, 60), (255, 110, 110)


class _Verdict(NamedTuple):
    image: str
    marks: list[Mark]
    misses: float
    """Their share of the image, summed: a large object is the worse one to miss."""
    alarms: float
    """Their confidence, summed."""


def draw_mistakes(real: Dataset, detections: Iterable[Sequence[Detection]], folder: Path) -> None:
    """Write misses.jpg and false-alarms.jpg, each if there are any."""
    names = {name: drawable(name, number) for number, name in enumerate(real.classes)}
    verdicts = [_judge(truth, found, names) for truth, found in zip(real.annotations(), detections, strict=True)]
    for name, badness in {"misses": [v.misses for v in verdicts], "false-alarms": [v.alarms for v in verdicts]}.items():
        ranked = sorted(zip(badness, verdicts, strict=True), key=lambda pair: -pair[0])
        worst = [verdict for score, verdict in ranked[:SHOWN] if score]
        if tiles := [marked(read_rgb(real.images / each.image), each.marks, TILE) for each in worst]:
            save_signed(contact_sheet(tiles), folder / f"{name}.jpg")


def _judge(truth: Annotation, found: Sequence[Detection], names: dict[str, str]) -> _Verdict:
    unmatched, marks, alarms = list(truth.objects), [], 0.0
    for label, box, confidence in sorted(found, key=lambda each: -each.confidence):
        candidates = [each for each in unmatched if each.label == label and each.box.iou(box) >= 0.5]
        if candidates:
            unmatched.remove(max(candidates, key=lambda each: each.box.iou(box)))
        else:
            alarms += confidence
        marks.append(
            Mark(
                box, f"{'' if candidates else 'false '}{names[label]} {confidence:.2f}", RIGHT if candidates else FALSE
            )
        )
    marks += [Mark(each.box, f"missed {names[each.label]}", MISSED, below=True) for each in unmatched]
    return _Verdict(truth.image, marks, sum(each.box.area for each in unmatched) / (truth.width * truth.height), alarms)

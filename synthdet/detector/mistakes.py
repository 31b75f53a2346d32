"""Pictures of the images on which a detector goes most wrong."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from synthdet.core.annotations import Annotation, Object
from synthdet.core.decode import read_bgr
from synthdet.core.drawing import Mark, caption_for, contact_sheet, marked, save_signed
from synthdet.dataset.dataset import Dataset
from synthdet.detector.scoring.matching import Matches, confidence_of, match

SHOWN_IMAGES = 12
TILE_SIDE = 480
GREEN, YELLOW, RED = (110, 220, 130), (255, 210, 60), (255, 110, 110)


class _Scored(NamedTuple):
    truth: Annotation
    matches: Matches


def draw_mistakes(real: Dataset, detections: Iterable[Sequence[Object]], folder: Path) -> None:
    """Write misses.jpg if there are false negatives, and false-alarms.jpg if there are false positives."""
    pairs = zip(real.annotations(), detections, strict=True)
    images = [_Scored(truth, match(truth.objects, found)) for truth, found in pairs]
    _draw_worst(real, images, _missed_share, folder / "misses.jpg")
    _draw_worst(real, images, _false_confidence, folder / "false-alarms.jpg")


def _missed_share(image: _Scored) -> float:
    """A large object is the worse one to miss."""
    return sum(each.box.area for each in image.matches.false_negatives) / (image.truth.width * image.truth.height)


def _false_confidence(image: _Scored) -> float:
    return sum(map(confidence_of, image.matches.false_positives))


def _draw_worst(real: Dataset, images: list[_Scored], badness: Callable[[_Scored], float], file: Path) -> None:
    names = {name: caption_for(name, number) for number, name in enumerate(real.classes)}
    worst = sorted(filter(badness, images), key=badness, reverse=True)[:SHOWN_IMAGES]
    tiles = [marked(read_bgr(real.images / each.truth.image), _marks(each.matches, names), TILE_SIDE) for each in worst]
    if tiles:
        save_signed(contact_sheet(tiles), file)


def _marks(matches: Matches, names: Mapping[str, str]) -> list[Mark]:
    def caption(detection: Object) -> str:
        return f"{names[detection.label]} {confidence_of(detection):.2f}"

    return [
        *(Mark(each.box, caption(each), GREEN) for each in matches.true_positives),
        *(Mark(each.box, f"false {caption(each)}", RED) for each in matches.false_positives),
        *(Mark(each.box, f"missed {names[each.label]}", YELLOW, below=True) for each in matches.false_negatives),
    ]

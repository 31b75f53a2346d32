"""Pictures of the images on which a detector goes most wrong."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.imaging.decode import read_bgr
from synthdet.core.imaging.drawing import Mark, caption_for, contact_sheet, marked, save_signed
from synthdet.dataset.dataset import Dataset
from synthdet.detector.scoring.matching import Matches, confidence_of, match
from synthdet.show.thumbnails import data_url, webp

SHOWN_IMAGES = 12
TILE_SIDE = 480
MOST_SURROUNDINGS = 10  # in sides of the worst mistake; of an image that is larger, only a part is shown
GREEN, YELLOW, RED = (110, 220, 130), (255, 210, 60), (255, 110, 110)


class Picture(NamedTuple):
    image: str
    data_url: str


class _Scored(NamedTuple):
    truth: Annotation
    matches: Matches


Mistakes = Callable[[_Scored], dict[Box[float], float]]
"""Gives the boxes of one kind of mistake in an image, and how bad each is."""


def draw_mistakes(real: Dataset, detections: Iterable[Sequence[Object]], folder: Path) -> dict[str, list[Picture]]:
    """Write misses.jpg if there are false negatives, and false-alarms.jpg if there are false positives."""
    pairs = zip(real.annotations(), detections, strict=True)
    images = [_Scored(truth, match(truth.objects, found)) for truth, found in pairs]
    return {
        "Worst misses": _draw_worst(real, images, _misses, folder / "misses.jpg"),
        "Worst false alarms": _draw_worst(real, images, _false_alarms, folder / "false-alarms.jpg"),
    }


def _misses(image: _Scored) -> dict[Box[float], float]:
    """A large object is the worse one to miss."""
    area = image.truth.width * image.truth.height
    return {each.box: each.box.area / area for each in image.matches.false_negatives}


def _false_alarms(image: _Scored) -> dict[Box[float], float]:
    return {each.box: confidence_of(each) for each in image.matches.false_positives}


def _draw_worst(real: Dataset, images: list[_Scored], mistakes: Mistakes, file: Path) -> list[Picture]:
    names = {name: caption_for(name, number) for number, name in enumerate(real.classes)}
    worst = sorted(filter(mistakes, images), key=lambda image: -sum(mistakes(image).values()))[:SHOWN_IMAGES]
    tiles = []
    for image in worst:
        frame, badness = Box(0, 0, image.truth.width, image.truth.height), mistakes(image)
        window = _window_around(max(badness, key=badness.__getitem__), frame)
        shown = [mark for mark in _marks(image.matches, names) if mark.box.overlaps(window)]
        marks = [mark._replace(box=mark.box.moved(-window.left, -window.top)) for mark in shown]
        tiles.append(marked(read_bgr(real.images / image.truth.image)[window.inside(frame)], marks, TILE_SIDE))
    if tiles:
        save_signed(contact_sheet(tiles), file)
    urls = [data_url(webp(tile, TILE_SIDE), "webp") for tile in tiles]
    return [Picture(image.truth.image, url) for image, url in zip(worst, urls, strict=True)]


def _window_around(box: Box[float], frame: Box[int]) -> Box[int]:
    side = max(TILE_SIDE, round(MOST_SURROUNDINGS * max(box.width, box.height)))
    room = np.maximum(0, np.subtract(frame[2:], side))
    left, top = np.clip(np.subtract(box.centre, side / 2), 0, room).astype(int).tolist()
    return Box(left, top, left + side, top + side).clipped(frame)


def _marks(matches: Matches, names: Mapping[str, str]) -> list[Mark]:
    def caption(detection: Object) -> str:
        return f"{names[detection.label]} {confidence_of(detection):.2f}"

    return [
        *(Mark(each.box, f"false {caption(each)}", RED) for each in matches.false_positives),
        *(Mark(each.box, f"missed {names[each.label]}", YELLOW, below=True) for each in matches.false_negatives),
        *(Mark(each.box, caption(each), GREEN) for each in matches.true_positives),
    ]

"""Putting detected characters in reading order. A class of one character is a character; any other is a carrier."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from synthdet.core.annotations import Box
from synthdet.core.errors import SynthdetError, a_few
from synthdet.detector.results import Detection

SAME_PLACE = 0.6  # of the smaller box: two characters that share more are rival readings of one


class Text(NamedTuple):
    text: str
    """Lines from the top, with a space between them."""
    confidence: float
    """Of the least sure character."""


def check_reads(model: Path, classes: Collection[str]) -> None:
    if not any(len(name) == 1 for name in classes):
        raise SynthdetError(f"{model} reads no text: its classes are {a_few(classes)}. Train on --chars or --pattern.")


def text_of(detections: Iterable[Detection]) -> Text:
    letters: list[Detection] = []
    carriers: list[Detection] = []
    for each in sorted(detections, key=lambda each: -each.confidence):
        kept = letters if len(each.label) == 1 else carriers
        if all(_shared(each.box, other.box) < SAME_PLACE for other in kept):
            kept.append(each)

    on: dict[Detection | None, list[Detection]] = defaultdict(list)
    for letter in letters:
        on[next((each for each in carriers if _shared(each.box, letter.box) > 0.5), None)].append(letter)
    lines = [line for group in on.values() for line in _lines(group)]
    # Lines side by side go from left to right, by the same rule as the letters of one.
    wholes = [Detection("".join(each.label for each in line), _around(line), 1) for line in lines]
    ordered = [whole.label for row in _lines(wholes) for whole in row]
    return Text(" ".join(ordered), min((each.confidence for each in letters), default=0))


def _lines(letters: list[Detection]) -> list[list[Detection]]:
    """Each letter joins the line whose last letter is most nearly level with it, so a line may slope."""
    lines: list[list[Detection]] = []
    for letter in sorted(letters, key=lambda each: each.box.centre[0]):
        line = max(lines, key=lambda line: _level(line, letter.box), default=None)
        if line and _level(line, letter.box) > 0.3:
            line.append(letter)
        else:
            lines.append([letter])
    return sorted(lines, key=lambda line: statistics.mean(each.box.centre[1] for each in line))


def _level(line: list[Detection], box: Box[float]) -> float:
    """The share of height in common with the end of the line. Two letters count, as the last may be a dash or a dot."""
    end = _around(line[-2:])
    return (min(end.bottom, box.bottom) - max(end.top, box.top)) / min(end.height, box.height)


def _around(line: list[Detection]) -> Box[float]:
    lefts, tops, rights, bottoms = zip(*(each.box for each in line), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def _shared(one: Box[float], other: Box[float]) -> float:
    return one.clipped(other).area / min(one.area, other.area)

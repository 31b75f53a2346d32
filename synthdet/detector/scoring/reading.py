"""Putting detected characters in reading order.

A class whose name is one character is a character. Any other class, such as `plate`, is a carrier of characters.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from synthdet.core.annotations import Box, Object
from synthdet.detector.scoring.matching import confidence_of, most_confident_first

# Each is a share of the smaller of two boxes.
SAME_PLACE = 0.6  # two detections that overlap more are rival readings of one thing
ON_CARRIER = 0.5  # a character belongs to a carrier that covers more of it
SAME_LINE = 0.3  # of the height; it is low, so that a line may slope


class Text(NamedTuple):
    text: str
    """The lines from the top down, with a space between them."""
    confidence: float
    """That of the least confident character."""


def is_character(label: str) -> bool:
    return len(label) == 1


def transcript_of(objects: Sequence[Object]) -> str:
    """What the labels of a close crop say: its carrier's text, or else its characters in reading order."""
    if texts := [each.text for each in objects if each.text]:
        return "".join(texts)
    lines = lines_of([each for each in objects if is_character(each.label)])
    return "".join(each.label for line in lines for each in line)


def text_of(detections: Iterable[Object]) -> Text:
    characters: list[Object] = []
    carriers: list[Object] = []
    for each in most_confident_first(detections):
        if each.text:  # a reader has read the whole crop
            return Text(each.text, confidence_of(each))
        kept = characters if is_character(each.label) else carriers
        if all(_overlap(each.box, other.box) < SAME_PLACE for other in kept):
            kept.append(each)

    by_carrier: dict[Object | None, list[Object]] = defaultdict(list)
    for character in characters:
        beneath = (each for each in carriers if _overlap(each.box, character.box) > ON_CARRIER)
        by_carrier[next(beneath, None)].append(character)
    lines = [line for group in by_carrier.values() for line in lines_of(group)]

    # Lines side by side go from left to right, by the same rule as the characters of one line.
    words = [Object("".join(each.label for each in line), _box_around(line)) for line in lines]
    text = " ".join(word.label for row in lines_of(words) for word in row)
    return Text(text, min(map(confidence_of, characters), default=0))


def lines_of(characters: list[Object]) -> list[list[Object]]:
    """From left to right, each character joins the line whose end is most nearly level with it."""
    lines: list[list[Object]] = []
    for character in sorted(characters, key=lambda each: each.box.centre[0]):
        line = max(lines, key=lambda line: _shared_height(line, character.box), default=None)
        if line and _shared_height(line, character.box) > SAME_LINE:
            line.append(character)
        else:
            lines.append([character])
    return sorted(lines, key=lambda line: statistics.mean(each.box.centre[1] for each in line))


def _shared_height(line: list[Object], box: Box[float]) -> float:
    """The share of height in common with the line's last two characters, as the very last may be a dash or a dot."""
    end = _box_around(line[-2:])
    return (min(end.bottom, box.bottom) - max(end.top, box.top)) / min(end.height, box.height)


def _box_around(line: list[Object]) -> Box[float]:
    lefts, tops, rights, bottoms = zip(*(each.box for each in line), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def _overlap(one: Box[float], other: Box[float]) -> float:
    return one.clipped(other).area / min(one.area, other.area)

"""What the reader learns from: small grey crops, each with its text and the column of each character."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from synthdet.core.annotations import Annotation, Object
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import read_bgr
from synthdet.core.system.processes import usable_processes
from synthdet.core.system.workers import worker_map
from synthdet.dataset.dataset import Dataset
from synthdet.detector.inference.description import Description, ReaderSpec
from synthdet.detector.inference.reader import shrunk
from synthdet.detector.schedule import SAMPLED_IMAGES
from synthdet.detector.scoring.reading import is_character, lines_of, transcript_of
from synthdet.generator import Generator
from synthdet.recipe.characters import MAX_ROWS, transcript_pattern
from synthdet.recipe.model import TextConfig

COLUMN_WIDTH = 4  # pixels of the network's input
CHARACTER_WIDTH, LEAST_CHARACTERS = 16, 8  # the input has room for the longest row, and for at least so many
HEIGHTS = {1: 32, 2: 48}  # by the number of rows
TWO_ROWS_SHARE = 0.01  # of the images; fewer are single rows that slope too much to be told from two
NO_HINT = -100  # torch's cross-entropy passes over it
IMAGES_A_TASK, IMAGES_WORTH_A_POOL = 256, 4000


class Examples(NamedTuple):
    images: Pixels
    """N x height x width."""
    texts: NDArray[np.int16]
    """N x steps: indices in the alphabet, and then padding."""
    lengths: NDArray[np.int16]
    hints: NDArray[np.int16]
    """N x steps: the character that is centred on each column, or the blank."""


def reader_description(dataset: Dataset) -> Description:
    """With an input that suits the dataset's lines, and with what its recipe says of them."""
    sample = [_characters_by_row(each) for each in dataset.sample(SAMPLED_IMAGES)]
    rows = MAX_ROWS if sum(len(each) > 1 for each in sample) > TWO_ROWS_SHARE * len(sample) else 1
    longest = max((len(row) for each in sample for row in each), default=0)
    size = CHARACTER_WIDTH * max(longest, LEAST_CHARACTERS), HEIGHTS[rows]

    recipe, pattern = dataset.recipe, None
    alphabet = list(filter(is_character, dataset.classes))
    if recipe and recipe.pattern:
        pattern = transcript_pattern(recipe.pattern, alphabet)
    elif recipe and recipe.text.length and not recipe.words:
        pattern = ".{{{},{}}}".format(*recipe.text.length)
    is_plates = bool(recipe and recipe.text.plate_formats and not recipe.words)
    spec = ReaderSpec(size=size, rows=rows, pattern=pattern, ones_are_bars=is_plates and "1" in alphabet)
    classes = dataset.classes if len(alphabet) < len(dataset.classes) else (*alphabet, TextConfig().label)
    return Description(model="reader", classes=classes, threshold=0, imgsz=max(size), reader=spec)


def examples_of(
    description: Description, source: Generator | Path, items: Sequence[int] | Sequence[Annotation]
) -> Examples:
    """Of a generator's images with these numbers, or of these annotations of the images in a folder."""
    tasks = [items[start : start + IMAGES_A_TASK] for start in range(0, len(items), IMAGES_A_TASK)]
    workers = min(usable_processes(), math.ceil(len(items) / IMAGES_WORTH_A_POOL))
    with worker_map(partial(_examples, description, source), workers, may_fork=False) as made:  # torch has threads
        return Examples(*map(np.concatenate, zip(*made(tasks), strict=True)))


def _examples(description: Description, source: Generator | Path, items: Sequence[Any]) -> Examples:
    spec, numbers = description.reader, {name: number for number, name in enumerate(description.alphabet)}
    assert spec
    (width, height), count = spec.size, len(items)
    steps = spec.rows * width // COLUMN_WIDTH
    texts, hints = np.zeros((2, count, steps), np.int16)
    made = Examples(np.empty((count, height, width), np.uint8), texts, np.zeros(count, np.int16), hints)
    for index, (bgr, annotation) in enumerate(_pictures(source, items)):
        text = [numbers[character] for character in transcript_of(annotation.objects)[:steps]]
        made.images[index] = shrunk(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), spec.size)
        made.texts[index, : len(text)] = text
        made.lengths[index] = len(text)
        made.hints[index] = _hints(annotation, spec, numbers)
    return Examples(*(column[made.lengths > 0] for column in made))  # a line that is too faint has no label


def _pictures(source: Generator | Path, items: Sequence[Any]) -> Iterator[tuple[Pixels, Annotation]]:
    if isinstance(source, Path):
        return ((read_bgr(source / each.image), each) for each in items)
    return ((each.bgr, each.annotation) for each in source.samples(items))


def _hints(annotation: Annotation, spec: ReaderSpec, numbers: dict[str, int]) -> NDArray[np.int16]:
    """CTC takes long to find where the characters are, and their boxes tell it. A real crop has none."""
    hints = np.full((spec.rows, spec.size[0] // COLUMN_WIDTH), len(numbers), np.int16)
    rows = _characters_by_row(annotation)
    text = "".join(each.label for row in rows for each in row)
    if len(rows) > spec.rows or text != transcript_of(annotation.objects):
        return np.full(hints.size, NO_HINT, np.int16)
    for columns, row in zip(hints, rows, strict=False):
        for each in row:
            middle = each.box.centre[0] / annotation.width * len(columns)
            columns[max(round(middle) - 1, 0) : round(middle) + 1] = NO_HINT  # too near to call
            columns[int(middle)] = numbers[each.label]
    return hints.ravel()


def _characters_by_row(annotation: Annotation) -> list[list[Object]]:
    return lines_of([each for each in annotation.objects if is_character(each.label)])

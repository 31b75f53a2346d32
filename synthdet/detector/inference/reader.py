"""Reading a close crop: several views of it go through the network, and the text that suits them all wins."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product

import cv2
import numpy as np

from synthdet.core.imaging import Floats, Pixels
from synthdet.detector.inference.ctc import best_paths, log_likelihoods
from synthdet.detector.inference.description import Description, Size
from synthdet.detector.inference.detections import Detections
from synthdet.detector.scoring.reading import is_character

# Crops differ in how tight they are. Each view adds one of these shares of the crop to both of its sides.
MARGINS_ACROSS, MARGINS_DOWN = (-0.03, 0, 0.04), (-0.12, -0.05, 0, 0.06, 0.14)
PATTERN_ODDS = 1000  # a text that no view gave may be so many times less likely, if only it fits the pattern
LONGEST_PLATE = 8
# Few fonts draw a 1 as a plain bar, and many plates do. Among digits, past the opening letters, a bar is a 1.
_BAR_AMONG_DIGITS = re.compile(r"(?<=\d)I|(?<=...)I(?=I*\d)|^I(?=\d)")

Network = Callable[[Floats], Floats]
"""From N x 1 x height x width, grey from 0 to 1, to the scores that `ctc.py` takes."""


def shrunk(grey: Pixels, size: Size) -> Pixels:
    """As the network sees a crop, in training and in use."""
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


class Reader:
    def __init__(self, description: Description, network: Network) -> None:
        assert description.reader
        self.description, self._spec, self._network = description, description.reader, network
        self._alphabet = description.alphabet
        self._carrier = next(number for number, name in enumerate(description.classes) if not is_character(name))

    def __call__(self, rgb: Pixels, threshold: float) -> Detections:
        """The whole crop as one object, or no object if nothing is read."""
        text, confidence = self._read(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        count = int(bool(text) and confidence >= threshold)
        boxes = np.full((count, 4), (0, 0, rgb.shape[1], rgb.shape[0]), np.float32)
        labels, confidences = np.full(count, self._carrier, np.int64), np.full(count, confidence, np.float32)
        return Detections(boxes, labels, confidences, self.description.classes, rgb, text if count else None)

    def _read(self, grey: Pixels) -> tuple[str, float]:
        """The text, and its mean probability over the views."""
        views = np.array([shrunk(view, self._spec.size) for view in _views(grey)], np.float32)
        scores = self._network(views[:, None] / 255)
        readings = set(best_paths(scores, self._alphabet))
        text, logs = self._likeliest(scores, set(filter(self._fits, readings)) or readings)
        if not self._fits(text):
            fitting = set(filter(self._fits, _one_edit_from(text, self._alphabet)))
            other, other_logs = self._likeliest(scores, fitting or {text})
            if other_logs.mean() + math.log(PATTERN_ODDS) > logs.mean():
                text, logs = other, other_logs
        if self._spec.ones_are_bars and len(text) <= LONGEST_PLATE:
            with_ones = _BAR_AMONG_DIGITS.sub("1", text)
            text = with_ones if self._fits(with_ones) else text
        return text, min(float(np.exp(logs).mean()), 1)

    def _likeliest(self, scores: Floats, candidates: Iterable[str]) -> tuple[str, Floats]:
        """With its log-likelihood in each view."""
        texts = sorted(candidates)
        logs = log_likelihoods(scores, self._alphabet, texts)
        best = int(logs.mean(axis=0).argmax())
        return texts[best], logs[:, best]

    def _fits(self, text: str) -> bool:
        return not self._spec.pattern or bool(re.fullmatch(self._spec.pattern, text))


def _views(grey: Pixels) -> Iterator[Pixels]:
    height, width = grey.shape
    for across, down in product(MARGINS_ACROSS, MARGINS_DOWN):
        x, y = round(across * width), round(down * height)
        inner = grey[max(-y, 0) : height + min(y, 0), max(-x, 0) : width + min(x, 0)]
        yield cv2.copyMakeBorder(inner, max(y, 0), max(y, 0), max(x, 0), max(x, 0), cv2.BORDER_REPLICATE)


def _one_edit_from(text: str, alphabet: list[str]) -> set[str]:
    """With a character inserted, replaced or deleted."""
    edits = product(range(len(text) + 1), (0, 1), ["", *alphabet])
    return {text[:place] + new + text[place + removed :] for place, removed, new in edits}

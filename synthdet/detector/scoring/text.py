"""Scoring what a model read against the true text."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from synthdet.core.errors import a_few, notice


@dataclass(frozen=True)
class TextScores:
    exact: float
    """The share of the images that were read without an error."""
    cer: float
    """The character error rate: insertions, deletions and substitutions, over the number of true characters."""


def without_separators(text: str, classes: Collection[str]) -> str:
    """Without spaces, and without the punctuation that the model has no class for."""
    return "".join(character for character in text if character.isalnum() or character in classes)


def errors_in(reading: str, truth: str, classes: Collection[str]) -> int:
    return Levenshtein.distance(without_separators(reading, classes), without_separators(truth, classes))


def text_scores(truths: Collection[str], readings: Iterable[str], classes: Collection[str]) -> TextScores:
    characters = without_separators("".join(truths), classes)
    if unknown := sorted(set(characters).difference(classes)):
        notice(f"The model has no class for {a_few(unknown, 10)}, so those always count as errors. Letter case counts.")
    errors = [errors_in(reading, truth, classes) for reading, truth in zip(readings, truths, strict=True)]
    return TextScores(errors.count(0) / len(errors), sum(errors) / max(len(characters), 1))

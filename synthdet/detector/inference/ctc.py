"""Decoding the output of a network that was trained with CTC (connectionist temporal classification).

`scores` is views x steps x classes, as log-probabilities. The last class is the blank.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from synthdet.core.imaging import Floats


def best_paths(scores: Floats, alphabet: Sequence[str]) -> list[str]:
    """For each view, the likeliest class at each step, less the repeats and the blanks."""
    paths = scores.argmax(axis=2).tolist()
    return ["".join(alphabet[number] for number, _ in groupby(path) if number < len(alphabet)) for path in paths]


def log_likelihoods(scores: Floats, alphabet: Sequence[str], texts: Sequence[str]) -> Floats:
    """Views x texts, each summed over all the paths that give the text, by the forward algorithm."""
    blank, lengths = len(alphabet), np.array([len(text) for text in texts])
    numbers = {character: number for number, character in enumerate(alphabet)}
    # A path goes through a text's characters, with a blank before, between and after them.
    states = np.full((len(texts), 2 * lengths.max() + 1), blank)
    for row, text in zip(states, texts, strict=True):
        row[1 : 2 * len(text) : 2] = [numbers[character] for character in text]
    may_skip_blank = states[:, 2:] != states[:, :-2]

    forward = np.zeros((len(scores), *states.shape))
    forward[..., 0] = 1
    for step in np.exp(scores, dtype=np.float64).swapaxes(0, 1):
        arriving = forward.copy()
        arriving[..., 1:] += forward[..., :-1]
        arriving[..., 2:] += forward[..., :-2] * may_skip_blank
        forward = arriving * step[:, states]
    each = np.arange(len(texts))
    ends = forward[:, each, 2 * lengths] + forward[:, each, 2 * lengths - 1] * (lengths > 0)
    return np.log(np.maximum(ends, np.finfo(float).tiny))  # type: ignore[no-any-return]

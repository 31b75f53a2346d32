"""Things that people make, drawn at random: shapes, lettering and panels."""

import string
from random import Random
from threading import Lock

import cv2
import numpy as np

from synthdet.compose.backgrounds.textures import Colour, natural_colour, printed_colour
from synthdet.compose.randomness import scale_between
from synthdet.core.imaging import Pixels

_FONTS = cv2.FontFace("sans"), cv2.FontFace("italic")
_writing = Lock()  # a FontFace changes as it draws
_ALPHABETS = string.ascii_lowercase + "aeiou   ", string.ascii_uppercase + "  ", string.digits
_TEXT_SIZES = (7, 9, 12, 16, 21, 28, 38, 50, 68, 90)  # few, so that OpenCV's glyph cache serves


def draw_shape(canvas: Pixels, rng: Random) -> None:
    """A line, an ellipse, a box or a triangle, filled or outlined."""
    height, width = canvas.shape[:2]
    colour, kind = rng.choice((natural_colour, printed_colour))(rng), rng.random()
    centre, size = (width * rng.random(), height * rng.random()), min(width, height) * scale_between(rng, 0.02, 0.35)
    stroke = max(1, round(size * scale_between(rng, 0.02, 0.15)))
    angle = rng.choice((0, 90, rng.uniform(0, 180)))
    if kind < 0.25:
        points = cv2.boxPoints((centre, (size * rng.uniform(2, 6), stroke), angle))
    elif kind < 0.5:
        axes = round(size / 2), round(size * rng.uniform(0.25, 0.5))
        points = np.array(cv2.ellipse2Poly((int(centre[0]), int(centre[1])), axes, int(angle), 0, 360, 15))
    elif kind < 0.8:
        points = cv2.boxPoints((centre, (size, size * rng.uniform(0.2, 1)), angle))
    else:
        points = np.array([[at + size * rng.uniform(-0.5, 0.5) for at in centre] for _ in range(3)])
    if kind > 0.25 and rng.random() < 0.3:
        cv2.polylines(canvas, [points.astype(np.int32)], True, colour, stroke)
    else:
        cv2.fillConvexPoly(canvas, points.astype(np.int32), colour)


def draw_text(canvas: Pixels, rng: Random, least: float = 0.02, most: float = 0.1) -> None:
    """A word or a few lines; `least` and `most` bound the letters' height as shares of the canvas's short side."""
    height, width = canvas.shape[:2]
    size = text_size(min(width, height) * scale_between(rng, least, most))
    x, y = int(width * rng.uniform(-0.1, 0.7)), int(height * rng.uniform(0.1, 0.9))
    colour, italic, weight, length = (
        printed_colour(rng),
        rng.choice((False, True)),
        rng.choice((400, 700)),
        rng.randint(2, 12),
    )
    alphabet = rng.choice(_ALPHABETS)
    for line in range(rng.choice((1, 1, 2, 4))):
        words = "".join(rng.choice(alphabet) for _ in range(length))
        write(canvas, words, (x, y + int(1.2 * size * line)), colour, size, weight, italic)


def draw_panels(canvas: Pixels, rng: Random) -> None:
    """A window, a bar or a block of slots, as in an interface."""
    height, width = canvas.shape[:2]
    columns, rows = rng.choice(((1, 1), (1, 1), (1, 6), (6, 1), (rng.randint(2, 8), rng.randint(2, 5))))
    wide, tall = (max(4, int(side * rng.uniform(0.15, 0.8) / n)) for side, n in ((width, columns), (height, rows)))
    tall = wide if columns > 1 else tall
    left, top = int(width * rng.uniform(-0.1, 0.8)), int(height * rng.uniform(-0.1, 0.8))
    fill, line = natural_colour(rng), rng.choice((natural_colour, printed_colour))(rng)
    gap, stroke = int(tall * rng.uniform(0, 0.15)), max(1, int(min(width, height) * rng.uniform(0, 0.008)))
    for column, row in np.ndindex(columns, rows):
        cell = left + column * wide, top + row * tall, wide - gap, tall - gap
        cv2.rectangle(canvas, cell, fill, cv2.FILLED)
        cv2.rectangle(canvas, cell, line, stroke)


def write(
    canvas: Pixels, words: str, start: tuple[int, int], colour: Colour, size: int, weight: int, italic: bool = False
) -> None:
    with _writing:
        cv2.putText(canvas, words, start, colour, _FONTS[italic], size, weight)


def text_size(pixels: float) -> int:
    return min(_TEXT_SIZES, key=lambda size: abs(size - pixels))

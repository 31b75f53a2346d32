"""Surfaces much like real ones: grain, stripes, tiles, foliage. A fixed bank of greys, coloured per use."""

import colorsys
from collections.abc import Sequence
from functools import cache
from random import Random

import cv2
import numpy as np

from synthdet.compose.randomness import scale_between
from synthdet.core.imaging import Floats, Pixels

SIDE = 320
BANK = 60
LUMA = 0.114, 0.587, 0.299

Colour = tuple[int, int, int]


def natural_colour(rng: Random) -> Colour:
    """BGR. Mostly dull and earthy, as the world is, from near black to white."""
    hue = rng.uniform(0.03, 0.3) if rng.random() < 0.5 else rng.random()
    return _bgr(hue, 0.85 * rng.random() ** 2, min(rng.uniform(0.05, 1.1), 1))


def printed_colour(rng: Random) -> Colour:
    """BGR. As on things that people make: white, black, or strong."""
    kind = rng.random()
    if kind < 0.45:
        return _bgr(rng.random(), 0.1 * rng.random(), rng.uniform(0.8, 1) if kind < 0.27 else rng.uniform(0, 0.2))
    return _bgr(rng.random(), rng.uniform(0.4, 1), rng.uniform(0.4, 1))


def paper_colour(rng: Random) -> Colour:
    """BGR. White to grey, and now and then cream or yellow."""
    return _bgr(rng.uniform(0.08, 0.17), 0.9 * rng.random() ** 8, rng.uniform(0.75, 1))


def bgr_of(hex_colour: str) -> Colour:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return blue, green, red


def brightness_of(colour: Sequence[float]) -> float:
    return LUMA[0] * colour[0] + LUMA[1] * colour[1] + LUMA[2] * colour[2]


def filled(width: int, height: int, colour: Colour) -> Pixels:
    canvas = np.empty((height, width, 3), np.uint8)
    canvas[0] = colour
    canvas[1:] = canvas[0]  # ninety times faster than broadcasting the colour
    return canvas


def gradient(rng: Random, width: int, height: int, start: Colour, end: Colour) -> Pixels:
    shares = [rng.random() for _ in range(4)]
    corners = np.array([[low + share * (high - low) for low, high in zip(start, end, strict=True)] for share in shares])
    # Enlarging holds the outer quarter flat, so cut that off.
    return cv2.resize(cv2.resize(corners.astype(np.uint8).reshape(2, 2, 3), (32, 32))[8:24, 8:24], (width, height))


def lit(pixels: Pixels, gains: Floats) -> Pixels:
    """`pixels` times a coarse grid of gains (0 to 2), stretched smoothly over them."""
    coarse = cv2.cvtColor((gains * 128).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    field = cv2.resize(coarse, pixels.shape[1::-1])
    return cv2.multiply(pixels, field, field, scale=1 / 128)


def texture(rng: Random, width: int, height: int) -> Pixels:
    """A window of the bank, in shades of one colour or in several."""
    base = np.array(natural_colour(rng))
    stops = base * np.exp(np.linspace(-1, 0.6, 5) * scale_between(rng, 0.2, 2))[:, None]
    if rng.random() < 0.4:
        stops += rng.random() * (np.array([rng.choice((natural_colour, printed_colour))(rng) for _ in stops]) - stops)
    palette = cv2.resize(stops.clip(0, 255).astype(np.uint8)[:, None], (1, 256))
    return cv2.resize(cv2.applyColorMap(grey_window(rng, max(width, height)), palette), (width, height))


def grey_window(rng: Random, side: int) -> Pixels:
    """A piece of the bank that suits being stretched to `side` pixels."""
    width, height = (max(4, int(min(SIDE, 2 * side) * scale_between(rng, 0.35, 1))) for _ in range(2))
    x, y = rng.randint(0, SIDE - width), rng.randint(0, SIDE - height)
    window = _grey(rng.randint(0, BANK - 1))[y : y + height, x : x + width]
    return np.ascontiguousarray(np.rot90(window, rng.randint(0, 3)))


def _bgr(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation, 255 * value)
    return round(blue), round(green), round(red)


@cache
def _grey(number: int) -> Pixels:
    rng = Random(number)
    kinds = (_clouds, _leaves, _stripes, _twigs, _tiles, _leaves)
    field = kinds[number % len(kinds)](rng)
    field = field / field.std() + rng.uniform(0.1, 0.5) * _clouds(rng)
    return np.asarray((128 + 55 * (field - field.mean()) / field.std()).clip(0, 255).astype(np.uint8))


def _clouds(rng: Random, roughness: tuple[float, float] = (0.55, 1.25)) -> Floats:
    """Noise at every scale, with deviation 1."""
    arrays = np.random.default_rng(rng.getrandbits(48))
    field: Floats = np.zeros((2, 2), np.float32)
    weight, ratio = 1.0, rng.uniform(*roughness)
    for side in (SIDE >> halvings for halvings in range(6, -1, -1)):
        noise = arrays.random((side, side), np.float32) - 0.5
        field, weight = cv2.resize(field, (side, side), interpolation=cv2.INTER_CUBIC) + weight * noise, weight * ratio
    return np.asarray(field / field.std())


def _stripes(rng: Random) -> Floats:
    """Wood, cloth, slats."""
    angle, (y, x) = rng.choice((0, rng.random() * np.pi)), np.ogrid[:SIDE, :SIDE]
    across = x * np.cos(angle) + y * np.sin(angle) + scale_between(rng, 0.2, 12) * _clouds(rng, (0.3, 0.5))
    profile = _clouds(rng, (0.9, 1.3))[0]
    return np.asarray(profile[across.astype(int) % SIDE])


def _tiles(rng: Random) -> Floats:
    """Bricks, windows, shelves."""
    columns, rows = rng.randint(4, 24), rng.randint(4, 24)
    y, x = np.ogrid[:SIDE, :SIDE]
    row, down = np.divmod(y * rows / SIDE, 1)
    column, across = np.divmod(x * columns / SIDE + rng.choice((0, 0.5)) * row, 1)
    shades = np.random.default_rng(rng.getrandbits(48)).random((rows, columns + rows))[
        row.astype(int), column.astype(int)
    ]
    joints = (down < scale_between(rng, 0.05, 0.5)) | (across < scale_between(rng, 0.05, 0.5))
    return cv2.GaussianBlur(np.where(joints, rng.choice((-0.5, 1.5)), shades), (3, 3), 0)


def _leaves(rng: Random) -> Floats:
    """Shapes of every size fallen on each other, which is much like any cluttered view."""
    field, smallest, boxy = np.full((SIDE, SIDE), 128, np.uint8), rng.uniform(1.5, 5), rng.choice((0, 0, 0.5, 1))
    for _ in range(int(3500 / smallest)):
        x, y, size, wide, shade, kind = (rng.random() for _ in range(6))
        radius = min(smallest / (size + 1e-4) ** 0.6, 60)
        at, axes = (int(x * SIDE), int(y * SIDE)), (int(radius * (0.4 + wide)) + 1, int(radius * (1.4 - wide)) + 1)
        if kind < boxy:
            cv2.rectangle(field, at, (at[0] + 2 * axes[0], at[1] + 2 * axes[1]), (255 * shade,), cv2.FILLED)
        else:
            cv2.fillConvexPoly(
                field, np.asarray(cv2.ellipse2Poly(at, axes, int(180 * kind), 0, 360, 30)), (255 * shade,)
            )
    return cv2.GaussianBlur(field, (3, 3), 0.6).astype(np.float32)


def _twigs(rng: Random) -> Floats:
    """Branches, cables, cracks."""
    field = np.full((SIDE, SIDE), 220, np.uint8)
    arrays, count = np.random.default_rng(rng.getrandbits(48)), rng.randint(40, 300)
    steps = arrays.normal(0, 7, (count, 1, 2)) + arrays.normal(0, 5, (count, 7, 2))
    for path in SIDE * arrays.random((count, 1, 2)) + steps.cumsum(axis=1):
        width = int(0.8 / (rng.random() + 0.01) ** 0.4) + (rng.random() < 0.1)
        cv2.polylines(field, [path.astype(np.int32)], False, (150 * rng.random(),), max(width, 1), cv2.LINE_AA)
    return field.astype(np.float32)

"""Colours for ink and for the ground that it is printed on, far enough apart to be read."""

from random import Random

from synthdet.compose.backgrounds.textures import Colour, bgr_of, brightness_of, paper_colour, printed_colour
from synthdet.recipe.model import TextConfig

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
LEGIBLE_CONTRAST = 100  # levels of brightness; enough is left after haze and glare
PAPER_PROBABILITY = 0.7  # most plates and labels are white or nearly so
COLOURED_INK_PROBABILITY = 0.5
COLOURED_INK_TRIES = 4  # to find a legible one, before settling for black or white
MOST_FADING = 40  # levels from pure black or white


def ground_colour(rng: Random, style: TextConfig) -> Colour:
    if style.ground:
        return bgr_of(style.ground)
    ground = paper_colour(rng) if rng.random() < PAPER_PROBABILITY else printed_colour(rng)
    if style.ink and not _is_legible(bgr_of(style.ink), ground):
        return _contrasting(rng, bgr_of(style.ink))
    return ground


def ink_colour(rng: Random, style: TextConfig, ground: Colour) -> Colour:
    return bgr_of(style.ink) if style.ink else _contrasting(rng, ground)


def _contrasting(rng: Random, other: Colour) -> Colour:
    """Mostly near black or white."""
    fading = rng.randint(0, MOST_FADING)
    if rng.random() < COLOURED_INK_PROBABILITY:
        for _ in range(COLOURED_INK_TRIES):
            if _is_legible(colour := printed_colour(rng), other):
                return colour
    is_light = brightness_of(other) > 127
    level = fading if is_light else 255 - fading
    return level, level, level


def _is_legible(ink: Colour, ground: Colour) -> bool:
    return abs(brightness_of(ink) - brightness_of(ground)) >= LEGIBLE_CONTRAST

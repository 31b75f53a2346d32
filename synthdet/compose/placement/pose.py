"""How an object is turned, tilted and stretched."""

import cmath
import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.compose.drawable import Drawable, Placement
from synthdet.compose.randomness import scale_between
from synthdet.core.annotations import Box
from synthdet.recipe.model import NEAR_UPRIGHT, PoseConfig

CAMERA_DISTANCE = 3  # in object lengths


class Pose(NamedTuple):
    angle: float = 0
    """Degrees, anticlockwise."""
    stretch: float = 1
    """Width over height, against the sprite's own."""
    mirrored: bool = False
    tilt: float = 0
    """Degrees away from facing the camera."""
    tilt_direction: float = 0

    @classmethod
    def sample(
        cls, rng: Random, settings: PoseConfig, rotation: tuple[float, float], is_upright: bool | None = None
    ) -> "Pose":
        """`is_upright` is for a layout that has settled that for all its objects."""
        least, most = rotation
        if is_upright is None:
            is_upright = rng.random() < settings.upright
        if is_upright and least <= 0 <= most:
            least, most = max(least, -NEAR_UPRIGHT), min(most, NEAR_UPRIGHT)
        return cls(
            rng.uniform(least, most),
            scale_between(rng, 1 / (1 + settings.stretch), 1 + settings.stretch),
            settings.mirror and rng.random() < 0.5,
            settings.perspective * rng.random(),
            rng.uniform(0, math.tau),
        )

    def applied(self, drawable: Drawable, size: float, rng: Random, label: str | None = None) -> Placement:
        """The drawable, `size` pixels long, in a window at the canvas's corner. Moving it then changes no pixel."""
        bounds = drawable.bounds
        wide, tall = min(self.stretch, 1), min(1 / self.stretch, 1)
        size /= max(wide * min(bounds.width, 1), tall * min(bounds.height, 1))
        scale = size * min(wide, tall)
        # A hairline stays a pixel thick, or sampling could miss it altogether.
        wide, tall = max(size * wide, 1 / bounds.width), max(size * tall, 1 / bounds.height)

        # Points are complex numbers here. The homography's first two columns are `across` and `down`, over g and h.
        turn = cmath.rect(1, -math.radians(self.angle))
        across, down = turn * (-wide if self.mirrored else wide), turn * tall * 1j
        g = h = 0.0
        if self.tilt:
            away, tilt = cmath.rect(1, self.tilt_direction), math.radians(self.tilt)
            along_x, along_y = (across / away).real, (down / away).real
            across -= away * along_x * (1 - math.cos(tilt))
            down -= away * along_y * (1 - math.cos(tilt))
            depth = math.sin(tilt) / (CAMERA_DISTANCE * size * 2 * max(map(abs, bounds)))
            g, h = along_x * depth, along_y * depth
            scale *= math.sqrt(math.cos(tilt))

        if self.angle or self.tilt:
            about_centre = np.array([[across.real, down.real, 0], [across.imag, down.imag, 0], [g, h, 1]])
            xs, ys = cv2.perspectiveTransform(drawable.hull[None], about_centre)[0].T.tolist()
        else:
            xs, ys = [across.real * x for x in bounds[::2]], [down.imag * y for y in bounds[1::2]]
        left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
        width, height = math.ceil(right - left - 1e-4), math.ceil(bottom - top - 1e-4)
        # What is left of the window's last pixel becomes a random sub-pixel offset.
        x, y = rng.uniform(-left, width - right), rng.uniform(-top, height - bottom)
        matrix = across.real + x * g, down.real + x * h, x, across.imag + y * g, down.imag + y * h, y, g, h, 1
        return Placement(drawable, matrix, scale, Box(0, 0, max(width, 1), max(height, 1)), label, round(self.angle, 2))

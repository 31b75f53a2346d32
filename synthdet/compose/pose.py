"""How an object is turned, tilted and stretched."""

import math
from typing import NamedTuple

import numpy as np

from synthdet.annotations import Box
from synthdet.compose.chance import Rng, between, scale_between
from synthdet.compose.scene import Placement
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog

NEAR_UPRIGHT = 8  # degrees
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
    def sample(cls, rng: Rng, recipe: Recipe) -> "Pose":
        settings, (least, most) = recipe.pose, recipe.rotation
        if rng.random() < settings.upright and least <= 0 <= most:
            least, most = max(least, -NEAR_UPRIGHT), min(most, NEAR_UPRIGHT)
        return cls(
            between(rng, least, most),
            scale_between(rng, 1 / (1 + settings.stretch), 1 + settings.stretch),
            settings.mirror and rng.random() < 0.5,
            settings.perspective * rng.random(),
            between(rng, 0, math.tau),
        )

    def applied(self, catalog: Catalog, sprite: int, size: float, rng: Rng, label: str | None = None) -> Placement:
        """The sprite, `size` pixels long, in a window at the canvas's corner. Moving it then changes no pixel."""
        shape = catalog.sprites[sprite]
        wide, tall = min(self.stretch, 1), min(1 / self.stretch, 1)
        size /= max(wide * min(shape.bounds.width, 1), tall * min(shape.bounds.height, 1))
        scale = size * min(wide, tall)
        # A hairline stays a pixel thick, or sampling could miss it altogether.
        wide, tall = max(wide, 1 / (size * shape.bounds.width)), max(tall, 1 / (size * shape.bounds.height))
        wide *= -1 if self.mirrored else 1
        cos, sin = size * math.cos(math.radians(self.angle)), size * math.sin(math.radians(self.angle))
        matrix = np.array([[cos * wide, sin * tall, 0], [-sin * wide, cos * tall, 0], [0, 0, 1]])
        if self.tilt:
            tilt = math.radians(self.tilt)
            away = np.array([math.cos(self.tilt_direction), math.sin(self.tilt_direction)])
            lean = np.eye(3)
            lean[:2, :2] -= (1 - math.cos(tilt)) * np.outer(away, away)
            lean[2, :2] = away * math.sin(tilt) / (CAMERA_DISTANCE * size * max(*map(abs, shape.bounds), 0.5) * 2)
            matrix, scale = lean @ matrix, scale * math.sqrt(math.cos(tilt))

        points = matrix @ shape.hull
        points = points[:2] / points[2]
        (left, top), (right, bottom) = points.min(axis=1).tolist(), points.max(axis=1).tolist()
        width, height = math.ceil(right - left - 1e-4), math.ceil(bottom - top - 1e-4)
        x, y = between(rng, -left, width - right), between(rng, -top, height - bottom)
        a, b, c, d, e, f, g, h, i = matrix.ravel().tolist()
        moved = a + x * g, b + x * h, c + x, d + y * g, e + y * h, f + y, g, h, i
        return Placement(sprite, moved, scale, Box(0, 0, max(width, 1), max(height, 1)), label)

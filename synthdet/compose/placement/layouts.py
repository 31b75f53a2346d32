"""Where the objects of one image go. A layout only proposes; the occlusion stack decides."""

import math
from collections.abc import Sequence
from random import Random
from statistics import fmean

import cv2
import numpy as np

from synthdet.compose.drawable import Drawable, Source
from synthdet.compose.placement.pose import Pose
from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats
from synthdet.recipe import Recipe

MOST_CROPPED = 0.4  # the share of a window's side that may lie past the frame
# Small objects are the hard ones, and an even spread over a wide range of sizes would leave few of them.
SMALL_RATIO = 3  # an object is small up to this many times the least size
SMALL_PROBABILITY = 0.6
GRID_SPACINGS = 1.03, 1.35  # from one cell to the next, in sizes of an object
TRIAL_SIZE = 1000  # pixels; large, so that rounding does not matter

ACROSS_PROBABILITY = 0.65  # that objects side by side run from left to right, and not from top to bottom
PARALLEL_DEVIATION = 10  # degrees
LINE_SPACINGS = 0.7, 1.3  # from one centre to the next; at 1 the bounding boxes touch
MOST_OUT_OF_LINE = 0.2  # of an object's length
TRIES_IN_LINE = 12
# Lining up compact objects only costs variety. So the layout's weight rises with their length over their width.
ELONGATIONS, WEIGHT_SHARES = (2, 4), (0.1, 1)


class Scatter:
    """Anywhere, each object with its own size and pose."""

    tries_apart = 12
    """How many positions are tried before an object may cover another."""
    shrink_step = 0.8
    aspect: float | None = None
    """The width over the height that it would like an object to have."""

    def __init__(self, recipe: Recipe, rng: Random, classes: Sequence[str] = ()) -> None:
        """`classes` are those of the image's objects."""
        self.recipe, self.rng = recipe, rng
        width, height = recipe.size
        left, top, right, bottom = recipe.layout.region
        self.region = Box(round(left * width), round(top * height), round(right * width), round(bottom * height))
        # Objects may cross the frame, but never an edge of the region that lies inside it.
        overhang = MOST_CROPPED if recipe.layout.crop else 0
        at_frame = left == 0, top == 0, right == 1, bottom == 1
        self._overhangs = [overhang if is_at_frame else 0 for is_at_frame in at_frame]

    def size_range(self, name: str | None) -> tuple[float, float]:
        """In pixels, for the class of this name, or for a hard negative."""
        least, most = self.recipe.sizes_of(name)
        return least * min(self.recipe.size), most * min(self.recipe.size)

    def rotation(self, name: str | None) -> tuple[float, float]:
        return self.recipe.class_rotations.get(name or "", self.recipe.rotation)

    def size(self, name: str | None = None) -> float:
        least, most = self.size_range(name)
        if most > SMALL_RATIO * least + 1e-6 and self.rng.random() < SMALL_PROBABILITY:
            most = SMALL_RATIO * least
        return self.rng.uniform(least, most)

    def size_for(self, drawable: Drawable, name: str) -> float:
        """The next object's long side, in pixels."""
        return self.size(name)

    def pose(self, name: str | None = None) -> Pose:
        return Pose.sample(self.rng, self.recipe.pose, self.rotation(name))

    def pose_for(self, drawable: Drawable, name: str) -> Pose:
        return self.pose(name)

    def _shared_sizes(self, classes: Sequence[str]) -> dict[tuple[float, float], float]:
        """One size for all the classes that have the same range."""
        names = {self.size_range(name): name for name in classes}
        return {size_range: Scatter.size(self, name) for size_range, name in names.items()}

    def propose(self, width: int, height: int, placed: list[Box[int]], attempt: int) -> Box[int] | None:
        """A window of this size, or None if the region cannot hold one."""
        west, north, east, south = self._overhangs
        left, right = self.region.left - int(west * width), self.region.right + int(east * width) - width
        top, bottom = self.region.top - int(north * height), self.region.bottom + int(south * height) - height
        if left > right or top > bottom:
            return None
        if centre := self.centre(width, height, placed, attempt):
            x, y = round(centre[0] - width / 2), round(centre[1] - height / 2)
            if left <= x <= right and top <= y <= bottom:
                return Box(x, y, x + width, y + height)
        x, y = round(self.rng.uniform(left, right)), round(self.rng.uniform(top, bottom))
        return Box(x, y, x + width, y + height)

    def centre(self, width: int, height: int, placed: list[Box[int]], attempt: int) -> tuple[float, float] | None:
        """Where the layout would like the next object, or None for anywhere."""
        return None


class Cluster(Scatter):
    """Objects of about one size, each against an earlier one: a heap, or a hand of cards."""

    tries_apart = 0

    def __init__(self, recipe: Recipe, rng: Random, classes: Sequence[str]) -> None:
        super().__init__(recipe, rng, classes)
        self._sizes = self._shared_sizes(classes)

    def size(self, name: str | None = None) -> float:
        least, most = self.size_range(name)
        return min(max(self._sizes[least, most] * self.rng.uniform(0.85, 1.15), least), most)

    def centre(self, width: int, height: int, placed: list[Box[int]], attempt: int) -> tuple[float, float] | None:
        if not placed:
            return None
        anchor, angle = self.rng.choice(placed), self.rng.uniform(0, math.tau)
        across, down = math.cos(angle), math.sin(angle)
        reach = self.rng.uniform(0.3, 1.1) if self.recipe.layout.overlap else 1.1 / max(abs(across), abs(down))
        x, y = anchor.centre
        return x + reach * across * (anchor.width + width) / 2, y + reach * down * (anchor.height + height) / 2


class Grid(Scatter):
    """Objects of one size and pose in even rows and columns, as in an inventory."""

    def __init__(self, recipe: Recipe, rng: Random, classes: Sequence[str]) -> None:
        super().__init__(recipe, rng, classes)
        count, rotations = len(classes), dict.fromkeys(map(self.rotation, classes))
        self._poses = {rotation: Pose.sample(rng, recipe.pose, rotation) for rotation in rotations}
        turns = [math.radians(pose.angle) for pose in self._poses.values()]
        spacing = rng.uniform(*GRID_SPACINGS) * max(abs(math.cos(turn)) + abs(math.sin(turn)) for turn in turns)
        self._columns = self.columns(count)
        rows = math.ceil(count / self._columns)
        fitting = min(self.region.width / self._columns, self.region.height / rows) / spacing - 2
        self._sizes = {
            (least, most): max(least, min(size, fitting)) for (least, most), size in self._shared_sizes(classes).items()
        }
        self._pitch = math.ceil(max(self._sizes.values()) * spacing) + 1
        if self._pitch * self._columns > self.region.width:
            self._columns = max(1, self.region.width // self._pitch)
            rows = math.ceil(count / self._columns)
        self._left = self.region.left + rng.random() * max(0, self.region.width - self._columns * self._pitch)
        self._top = self.region.top + rng.random() * max(0, self.region.height - rows * self._pitch)
        self._cells = rng.sample(range(count), count)

    def columns(self, count: int) -> int:
        return math.ceil(math.sqrt(count) * self.rng.uniform(0.8, 1.4))

    def size(self, name: str | None = None) -> float:
        return self._sizes[self.size_range(name)]

    def pose(self, name: str | None = None) -> Pose:
        return self._poses[self.rotation(name)]

    def centre(self, width: int, height: int, placed: list[Box[int]], attempt: int) -> tuple[float, float] | None:
        if attempt or len(placed) >= len(self._cells):
            return None
        row, column = divmod(self._cells[len(placed)], self._columns)
        return self._left + (column + 0.5) * self._pitch, self._top + (row + 0.5) * self._pitch


class Row(Grid):
    """One line, as in a roster, wrapped if the canvas is too narrow."""

    def columns(self, count: int) -> int:
        return count


class SideBySide(Scatter):
    """Objects close together in a line and about parallel, as on a shelf or laid out on a table.

    At uniform angles, a long object seldom has a narrow bounding box or a close neighbour. In photos it often has both.
    """

    tries_apart = 0

    def __init__(self, recipe: Recipe, rng: Random, classes: Sequence[str]) -> None:
        super().__init__(recipe, rng, classes)
        self._is_across = rng.random() < ACROSS_PROBABILITY
        self._is_upright = rng.random() < recipe.pose.upright

    def pose_for(self, drawable: Drawable, name: str) -> Pose:
        """An object that may lie at any angle has its long axis turned square to the line, with either end first."""
        least, most = self.rotation(name)
        pose = Pose.sample(self.rng, self.recipe.pose, (least, most), self._is_upright)
        if self._is_upright or most - least < 360:
            return pose
        slope = _slope_of_long_axis(drawable.hull)
        angle = (-slope if pose.mirrored else slope) + self.rng.choice((90, 270) if self._is_across else (0, 180))
        angle = self.rng.gauss(angle, PARALLEL_DEVIATION)
        return pose._replace(angle=least + (angle - least) % 360)

    def centre(self, width: int, height: int, placed: list[Box[int]], attempt: int) -> tuple[float, float] | None:
        """Next to either end of the line, while there is room there."""
        if not placed or attempt >= TRIES_IN_LINE:
            return None
        side = self.rng.choice((-1, 1))
        spacing = side * self.rng.uniform(*LINE_SPACINGS) / 2
        offset = self.rng.uniform(-MOST_OUT_OF_LINE, MOST_OUT_OF_LINE)
        end = max(placed, key=lambda box: side * box.centre[0 if self._is_across else 1])
        x, y = end.centre
        if self._is_across:
            return x + spacing * (width + end.width), y + offset * height
        return x + offset * width, y + spacing * (height + end.height)


class Close(Scatter):
    """One object that fills the frame, as when a detection is cropped for reading."""

    shrink_step = 0.93

    def __init__(self, recipe: Recipe, rng: Random, classes: Sequence[str]) -> None:
        super().__init__(recipe, rng, classes)
        self._pose, (width, height) = super().pose(classes[0]), recipe.size
        self._wide, self._tall = width * rng.uniform(0.94, 1.1), height * rng.uniform(0.95, 1.3)
        slope = abs(math.sin(math.radians(self._pose.angle)))
        self.aspect = self._wide / max(self._tall - slope * self._wide, self._tall / 2)

    def size_for(self, drawable: Drawable, name: str) -> float:
        trial = self._pose.applied(drawable, TRIAL_SIZE, self.rng).window
        return TRIAL_SIZE * min(self._wide / trial.width, self._tall / trial.height)

    def pose(self, name: str | None = None) -> Pose:
        return self._pose

    def propose(self, width: int, height: int, placed: list[Box[int]], attempt: int) -> Box[int] | None:
        ranges = zip(self.recipe.size, (width, height), strict=True)
        x, y = (round((side - own) * self.rng.random() + side * self.rng.uniform(-0.02, 0.02)) for side, own in ranges)
        return Box(x, y, x + width, y + height)


def choose_layout(recipe: Recipe, source: Source, rng: Random, classes: Sequence[str]) -> Scatter:
    weights = recipe.layout
    if weights.close and rng.random() < weights.close:
        return Close(recipe, rng, classes)
    kinds = {
        Scatter: weights.scatter,
        Cluster: weights.cluster,
        Grid: weights.grid,
        Row: weights.row,
        SideBySide: weights.side_by_side * _side_by_side_share(source, classes) if weights.side_by_side else 0,
    }
    (kind,) = rng.choices(list(kinds), list(kinds.values()))
    return kind(recipe, rng, classes)


def _side_by_side_share(source: Source, classes: Sequence[str]) -> float:
    return float(np.interp(fmean(map(source.elongation, classes)), ELONGATIONS, WEIGHT_SHARES))


def _slope_of_long_axis(hull: Floats) -> float:
    """In degrees clockwise from the horizontal."""
    _, (along, across), slope = cv2.minAreaRect(hull.astype(np.float32))
    return slope if along >= across else slope + 90

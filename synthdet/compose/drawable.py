"""The seam between composing an image and what is drawn in it.

A sprite and a line of text are each a `Drawable`, and come from a `Source`. Placement, effects, rendering and measuring
know only these two protocols. Lengths are in sprite units (see `sources/shape.py`) unless they say pixels.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple, Protocol

from synthdet.compose.effects.appearance import ObjectEffect
from synthdet.compose.effects.markings import Markings
from synthdet.compose.patch import Matrix, Patch
from synthdet.core.annotations import Box
from synthdet.core.imaging import Floats, Pixels
from synthdet.recipe import Recipe
from synthdet.sources.sprites.sprite import Sprite


class Part(NamedTuple):
    """A piece of a drawable that gets a label of its own, such as a character."""

    label: str
    window: Box[int]
    mask: Pixels
    """Its pixels in the window."""


class Placement(NamedTuple):
    """A drawable with its pose, its position and its effects."""

    drawable: "Drawable"
    matrix: Matrix
    """From sprite units to pixels from the window's corner."""
    scale: float
    """Pixels to a sprite unit, along the direction that is shrunk most."""
    window: Box[int]
    """The canvas pixels that it may touch; it can reach past the frame."""
    label: str | None = None
    """None for a hard negative."""
    angle: float = 0
    """Its rotation in degrees, anticlockwise."""
    markings: Markings | None = None
    effects: tuple[ObjectEffect, ...] = ()


class Drawable(Protocol):
    @property
    def bounds(self) -> Box[float]:
        """The rectangle that its pixels cover."""

    @property
    def hull(self) -> Floats:
        """N x 2 points around everything that it draws."""

    @property
    def least_size(self) -> float:
        """In pixels: any smaller, and it could not be recognised."""

    @property
    def may_be_covered(self) -> bool:
        """Whether its labels stay true under occlusion."""

    @property
    def is_line_art(self) -> bool:
        """Two such drawings on top of each other are a tangle, though few pixels of either are hidden."""

    @property
    def may_be_deformed(self) -> bool:
        """Whether the `markings` effect applies to it."""

    def uncroppable_box(self, matrix: Matrix) -> Box[int] | None:
        """What must stay inside the frame, in pixels from the window's corner."""

    def mask(self, placement: Placement) -> Pixels:
        """Ones on the pixels of its window that belong to it. This is quicker than drawing it."""

    def draw(self, placement: Placement, canvas: Pixels) -> tuple[Patch, list[Part]]:
        """It may look at the canvas, but does not change it."""


class Source(Protocol):
    classes: Sequence[str]
    """Every class that its labels can have."""
    sampled_classes: Sequence[str]
    """Those that `pick` can be asked for."""
    files: Sequence[tuple[Path, str]]
    """What it reads beside the catalog, each with its role, for the dataset's fingerprints."""
    libraries: Sequence[str]
    """Further packages whose version decides its pixels."""
    allows_stray_words: bool
    """False if words in the clutter would be objects without a label."""

    def pick(
        self, rng: Random, classes: Sequence[str], cycle: int, aspect: float | None
    ) -> Iterator[tuple[Drawable, str]]:
        """For one image, a drawable that shows each of `classes`, with the label of the whole.

        `cycle` counts the earlier images that had the same guaranteed class, which comes first. `aspect` is the width
        over the height that the layout would like. A label that is not in `self.classes` is dropped, which leaves only
        the parts.
        """

    def elongation(self, label: str) -> float:
        """The usual length of this class's objects over their width."""

    def decoy_outline(self, rng: Random) -> Sprite | None:
        """An object's outline, if painting it as something else makes it something else."""

    def blur_unit(self, placements: Sequence[Placement]) -> float:
        """In pixels: about the most blur that leaves these objects recognisable."""

    def caption_fonts(self, label: str) -> Sequence[Path]:
        """Font files that can write this class's name."""

    def pinned(self, recipe: Recipe) -> Recipe:
        """The recipe with what the source chose on this machine written in, so that it repeats anywhere."""

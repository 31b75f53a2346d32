"""Labelled images, whoever made them. `formats.opening.open_dataset` reads one from a folder."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from synthdet.core.annotations import Annotation
from synthdet.core.sampling import evenly_spaced, picked
from synthdet.recipe import Recipe

LEVELS_UP = 3  # how far above a folder the rest of its dataset is looked for, as from DATASET/images/train


@dataclass(frozen=True)
class Dataset:
    root: Path
    """The dataset's folder, where exports and training runs go by default."""
    images: Path
    """The folder that each annotation's `image` is relative to."""
    classes: tuple[str, ...]
    count: int
    annotations: Callable[[], Iterable[Annotation]]
    """Each call starts a new pass over the images. A generated dataset is streamed from disk."""
    fingerprint: str
    """Changes whenever an image or a label does."""
    recipe: Recipe | None = None
    """The settings that generated it, if its images and labels are still as they were generated."""
    given_splits: Mapping[str, str] = field(default_factory=dict)
    """For each image that came in a split: train, valid or test."""
    unlisted: tuple[Annotation, ...] = ()
    """Labelled images that it leaves out, as they are in none of its splits."""
    has_masks: bool = False
    """Whether any object has a mask."""
    is_generated: bool = False
    """Whether synthdet generated it, even if its labels have been edited since."""
    is_edited: bool = False
    """Whether it was generated, and its labels have been corrected or added to."""
    notices: tuple[str, ...] = ()
    """What reading it left out or changed. Only the caller that opens it for the user says them."""
    held_out: tuple[Path, ...] = ()
    """If it is the training part of a dataset, the images that were kept out of it."""

    def sample(self, most: int) -> list[Annotation]:
        """Its images at even steps, or all of them if there are no more than `most`."""
        return picked(self.annotations(), evenly_spaced(range(self.count), most))

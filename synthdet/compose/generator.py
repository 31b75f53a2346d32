"""Image `i` as a pure function of the recipe, the source files and `i`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2

from synthdet.compose.plan import Planner
from synthdet.compose.render import render
from synthdet.compose.scene import Scene
from synthdet.core.annotations import Annotation, Box, image_name
from synthdet.core.arrays import Pixels
from synthdet.core.files import StrPath
from synthdet.recipe import RecipeSource, load_recipe
from synthdet.sources.catalog import Catalog

BACKGROUND_TRIES = 8
CLEAR_ON_FLAT, CLEAR_ON_BUSY = 48, 16  # contrast; dim objects in busy scenes are good lessons


@dataclass(frozen=True)
class Sample:
    bgr: Pixels
    """Height x width x 3, uint8, in OpenCV's channel order."""
    annotation: Annotation
    drawn_in: list[Box[int]] | None
    """If set, the image is one colour outside these boxes."""

    @property
    def pixels(self) -> Pixels:
        """Height x width x 3, uint8, RGB."""
        return cv2.cvtColor(self.bgr, cv2.COLOR_BGR2RGB)


class Generator:
    """An endless sequence of labelled images: `generator[i]` is image `i` of the dataset that `generate` writes.

    `recipe` is a Recipe, a preset's name, a file, or a mapping of recipe keys.
    """

    def __init__(self, sprites: StrPath | None = None, recipe: RecipeSource = None, *, check_photos: bool = False):
        self.recipe = load_recipe(recipe, sprites)
        self.catalog = Catalog(self.recipe, check_photos)
        self.classes = self.catalog.classes
        self.planner = Planner(self.recipe, self.catalog)

    def __getitem__(self, index: int) -> Sample:
        return next(self.samples([index]))

    def samples(self, indices: Sequence[int]) -> Iterator[Sample]:
        """The same as indexing each. Planning them together is faster, as pixels do not come between."""
        if min(indices, default=0) < 0:
            raise IndexError("the sequence has no end to count back from")
        return map(self._sample, indices, [self.planner.plan(index) for index in indices])

    def _sample(self, index: int, scene: Scene) -> Sample:
        drawn = render(scene, self.recipe, self.catalog)
        # An object that melts into its background would be a label on nothing: try other backgrounds.
        for attempt in range(1, BACKGROUND_TRIES):
            if drawn.contrast >= (CLEAR_ON_FLAT if scene.scenery.backdrop.is_flat else CLEAR_ON_BUSY):
                break
            again = render(other := self.planner.plan(index, attempt), self.recipe, self.catalog)
            if again.contrast > drawn.contrast:
                scene, drawn = other, again
        name, size = image_name(index, self.recipe.format), self.recipe.size
        annotation = Annotation(name, *size, drawn.objects, scene.shrunk, scene.left_out + drawn.unseen)
        return Sample(drawn.image, annotation, drawn.drawn_in)

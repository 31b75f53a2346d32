"""Image `i` as a pure function of the recipe, the source files and `i`."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self, Unpack

import cv2

from synthdet.compose.drawable import Source
from synthdet.compose.plan import Planner
from synthdet.compose.render import render
from synthdet.compose.scene import Scene
from synthdet.compose.sprites import SpriteSource
from synthdet.core.annotations import Annotation, Box, image_name
from synthdet.core.arrays import Pixels
from synthdet.core.bundled import STARTER_SPRITES
from synthdet.core.errors import notice
from synthdet.core.files import StrPath
from synthdet.recipe import Recipe, RecipeOptions, RecipeSource, load_recipe
from synthdet.sources.catalog import load_catalog
from synthdet.sources.loader import Loader

BACKGROUNDS_TRIED = 8
# The contrast, in levels, at which an object is clear enough. A dim object in a busy scene is a useful hard example.
CLEAR_ON_FLAT, CLEAR_ON_BUSY = 48, 16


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

    It takes the recipe and its options as `generate` does. With `check_photos`, every background photo is read now, so
    that a bad one is named at once; otherwise each is read when it is first drawn.
    """

    def __init__(
        self,
        sprites: StrPath | None = None,
        config: RecipeSource = None,
        *,
        check_photos: bool = False,
        **options: Unpack[RecipeOptions],
    ) -> None:
        self._loader = Loader()
        self._set_recipe(load_recipe(config, sprites, **options), check_photos)

    def with_options(
        self, sprites: StrPath | None = None, config: RecipeSource = None, **options: Unpack[RecipeOptions]
    ) -> Self:
        """A generator for a changed recipe, which reuses the pictures that this one has loaded.

        The options are laid over this generator's recipe, or over `config` if that is given.
        """
        if config is None and options.get("recipe") is None:
            config = self.recipe
        changed = copy.copy(self)
        changed._set_recipe(load_recipe(config, sprites, **options), check_photos=False)
        return changed

    def __getitem__(self, index: int) -> Sample:
        return next(self.samples([index]))

    def samples(self, indices: Sequence[int]) -> Iterator[Sample]:
        """The same as indexing each. Planning them together is faster, as pixels do not come between."""
        if min(indices, default=0) < 0:
            raise IndexError("the sequence has no end to count back from")
        return map(self._sample, indices, [self.planner.plan(index) for index in indices])

    def count_for(self, per_class: int) -> int:
        """How many images `per_class` asks for."""
        return self.planner.classes.count_for(per_class)

    def _set_recipe(self, recipe: Recipe, check_photos: bool) -> None:
        """The one place that chooses between sprites and text."""
        self.source: Source
        if recipe.is_text:
            from synthdet.text.source import TextSource  # its libraries are slow to import

            self.catalog = load_catalog(None, recipe, self._loader, check_photos)
            self.source = TextSource(recipe, self._loader)
        else:
            if not recipe.sprites:
                notice("No sprites given, so using the starter set. Name a folder of your own cut-outs to use those.")
            self.catalog = load_catalog(recipe.sprites or STARTER_SPRITES, recipe, self._loader, check_photos)
            self.source = SpriteSource(recipe, self.catalog)
        self.recipe = recipe
        self.classes = tuple(self.source.classes)
        self._class_set = frozenset(self.classes)
        self.planner = Planner(recipe, self.catalog, self.source)

    def _sample(self, index: int, scene: Scene) -> Sample:
        drawn = render(scene, self.recipe)
        # An object that melts into its background would be a label on nothing: try other backgrounds.
        for attempt in range(1, BACKGROUNDS_TRIED):
            if drawn.contrast >= (CLEAR_ON_FLAT if scene.background.is_flat else CLEAR_ON_BUSY):
                break
            other_scene = self.planner.plan(index, attempt)
            other = render(other_scene, self.recipe)
            if other.contrast > drawn.contrast:
                scene, drawn = other_scene, other
        objects = tuple([each for each in drawn.objects if each.label in self._class_set])
        name, (width, height) = image_name(index, self.recipe.format), self.recipe.size
        annotation = Annotation(name, width, height, objects, scene.shrunk, scene.left_out + drawn.unseen)
        return Sample(drawn.image, annotation, drawn.drawn_in)

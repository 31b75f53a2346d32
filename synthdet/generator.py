"""Image `i` as a pure function of the recipe, the source files and `i`."""

import copy
import operator
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Self, Unpack, overload

from synthdet.compose.drawable import Source
from synthdet.compose.plan import Planner
from synthdet.compose.render import render
from synthdet.compose.sample import Sample
from synthdet.compose.scene import Scene
from synthdet.compose.sprites import SpriteSource
from synthdet.core.annotations import Annotation, image_name
from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, a_few, notice
from synthdet.core.system.files import STARTER_SPRITES
from synthdet.recipe import Recipe, RecipeOptions, RecipeSource, load_recipe
from synthdet.recipe.ignored import refuse_ignored
from synthdet.sources.catalog import load_catalog
from synthdet.sources.folders import check_class_names, ordered_classes
from synthdet.sources.like import fitted
from synthdet.sources.loader import Loader
from synthdet.sources.sprites.class_names import labelled_files
from synthdet.sources.sprites.in_memory import Sprites

BACKGROUNDS_TRIED = 8
# The contrast, in levels, at which an object is clear enough. A dim object in a busy scene is a useful hard example.
CLEAR_ON_FLAT, CLEAR_ON_BUSY = 48, 16


class Generator:
    """An endless sequence of labelled images: `generator[i]` is image `i` of the dataset that `generate` writes.

    It takes the recipe and its options as `generate` does. With `check_photos`, every background photo is read now, so
    that a bad one is named at once; otherwise each is read when it is first drawn.
    """

    @checked
    def __init__(
        self,
        sprites: Sprites = None,
        config: RecipeSource = None,
        *,
        check_photos: bool = False,
        **options: Unpack[RecipeOptions],
    ) -> None:
        self._loader = Loader()
        self._set_recipe(load_recipe(config, self._loader.folder_of(sprites), **options), check_photos)

    @checked
    def with_options(
        self, sprites: Sprites = None, config: RecipeSource = None, **options: Unpack[RecipeOptions]
    ) -> Self:
        """A generator for a changed recipe, which reuses the pictures that this one has loaded.

        The options are laid over this generator's recipe, or over `config` if that is given.
        """
        if config is None and options.get("recipe") is None:
            config = self.recipe
        changed = copy.copy(self)
        changed._set_recipe(load_recipe(config, self._loader.folder_of(sprites), **options), check_photos=False)
        return changed

    @overload
    def __getitem__(self, index: int) -> Sample: ...

    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...

    def __getitem__(self, index: int | slice) -> Sample | list[Sample]:
        if not isinstance(index, slice):
            return next(self.samples([index]))
        if index.stop is None:
            raise UsageError("A generator has no end. Give the slice one, as in generator[:4].")
        start, stop, step = _whole_numbers([index.start or 0, index.stop, index.step or 1])
        return list(self.samples(range(start, stop, step)))

    def samples(self, indices: Iterable[int]) -> Iterator[Sample]:
        """The same as indexing each. Planning them together is faster, as pixels do not come between."""
        indices = _whole_numbers(indices)
        return map(self._sample, indices, [self.planner.plan(index) for index in indices])

    def count_for(self, per_class: int) -> int:
        """How many images `per_class` asks for."""
        return self.planner.classes.count_for(per_class)

    def check_output_folder(self, folder: Path) -> None:
        """A dataset's folder is passed over when sources are read, so pictures in it would vanish from later runs."""
        recipe, place = self.recipe, folder.resolve()
        for root in filter(None, (recipe.sprites, recipe.backgrounds, recipe.distractors, recipe.templates)):
            files = chain(self.catalog.files, (file for file, _ in self.source.files))
            if place.is_relative_to(root) and any(file.is_relative_to(place) for file in files):
                raise SynthdetError(f"{folder} holds source pictures. Give --out a folder of its own.")

    def _set_recipe(self, recipe: Recipe, check_photos: bool) -> None:
        """The one place that chooses between sprites and text."""
        self.source: Source
        if recipe.is_text:
            from synthdet.text.source import TextSource  # its libraries are slow to import

            if recipe.like:
                recipe = fitted(recipe, (), only=[recipe.text.label] if recipe.has_lines else None)
            self.catalog = load_catalog({}, recipe, self._loader, check_photos)
            self.source = TextSource(recipe, self._loader)
        else:
            if not recipe.sprites:
                notice("No sprites given, so using the starter set. Name a folder of your own cut-outs to use those.")
            sprite_files = dict(labelled_files(recipe.sprites or STARTER_SPRITES))
            if recipe.like:
                recipe = fitted(recipe, set(filter(None, sprite_files.values())))
            self.catalog = load_catalog(sprite_files, recipe, self._loader, check_photos)
            self.source = SpriteSource(recipe, self.catalog)

        has_labelled_photos = any(photo.annotation for photo in self.catalog.photos)
        refuse_ignored(recipe, bool(self.catalog.distractors), has_labelled_photos)
        self.recipe = recipe
        self.classes = _in_order({*self.source.classes, *self.catalog.photo_classes}, recipe)
        if has_labelled_photos:
            _notice_unlabelled(self.source.classes, self.catalog.photo_classes)
        self._class_set, sampled = frozenset(self.classes), frozenset(self.source.sampled_classes)
        for key in ("class_weights", "class_sizes", "class_rotations"):
            check_class_names(key, getattr(recipe, key), self.source.classes)
        self.planner = Planner(recipe, self.catalog, self.source, [name for name in self.classes if name in sampled])

    def _sample(self, index: int, scene: Scene) -> Sample:
        drawn = render(scene, self.recipe, self._class_set)
        # An object that melts into its background would be a label on nothing: try other backgrounds.
        for attempt in range(1, BACKGROUNDS_TRIED):
            if drawn.contrast >= (CLEAR_ON_FLAT if scene.background.is_flat else CLEAR_ON_BUSY):
                break
            other_scene = self.planner.plan(index, attempt)
            other = render(other_scene, self.recipe, self._class_set)
            if other.contrast > drawn.contrast:
                scene, drawn = other_scene, other
        name, (width, height) = image_name(index, self.recipe.format), self.recipe.size
        left_out = scene.left_out + drawn.unseen
        annotation = Annotation(name, width, height, drawn.objects, scene.shrunk, left_out, scene.group)
        return Sample(drawn.image, annotation, self.classes, drawn.drawn_in)


class _NegativeIndexError(UsageError, IndexError):
    pass


def _whole_numbers(indices: Iterable[int]) -> list[int]:
    try:
        numbers = list(map(operator.index, indices))
    except TypeError:
        raise UsageError("Give whole numbers, as in generator[3] or generator.samples(range(8)).") from None
    if min(numbers, default=0) < 0:
        raise _NegativeIndexError("A generator has no end to count back from. Give an index from 0.")
    return numbers


def _in_order(classes: set[str], recipe: Recipe) -> tuple[str, ...]:
    """A class that a saved recipe lists may have gone since. In the user's own list, an unknown one is a slip."""
    pinned = recipe.classes
    if "classes" not in recipe.choices.changed:
        pinned = tuple(name for name in pinned if name in classes)
        if pinned != recipe.classes[: len(pinned)]:
            gone = [name for name in recipe.classes if name not in classes]
            notice(f"Nothing has the class {a_few(gone)} any more, so later classes get other numbers than before.")
    return ordered_classes(classes, pinned)


def _notice_unlabelled(pasted: Sequence[str], in_photos: set[str]) -> None:
    if absent := [name for name in pasted if name not in in_photos]:
        notice(
            f"The labels of the backgrounds never name {a_few(absent)}. Any that those photos show is taught as "
            "background: label it there, or leave such photos out."
        )
    spellings = {name.casefold(): name for name in in_photos.difference(pasted)}
    if pairs := [f"{name} and {spellings[name.casefold()]}" for name in pasted if name.casefold() in spellings]:
        notice(f"These are two classes, as the sprites and the backgrounds spell them differently: {a_few(pairs)}.")

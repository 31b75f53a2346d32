"""Every random choice for image `i`."""

from collections.abc import Sequence
from dataclasses import replace

from synthdet.compose.backgrounds.background import Background
from synthdet.compose.backgrounds.crop import photos_for
from synthdet.compose.drawable import Placement, Source
from synthdet.compose.effect_sampler import EffectSampler
from synthdet.compose.placement.classes import ClassSampler
from synthdet.compose.placement.negatives import NegativeSampler
from synthdet.compose.placement.objects import place_objects
from synthdet.compose.placement.occlusion import OcclusionStack
from synthdet.compose.randomness import stream
from synthdet.compose.scene import Scene, View
from synthdet.core.annotations import BACKGROUND_GROUP, IMAGES_PER_BACKGROUND, Box
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog

# An expensive background takes longer to draw than the objects do. The first images have one each, as a small dataset
# needs the variety. After those, neighbours show different parts of a larger one.
IMAGES_WITH_OWN_BACKGROUND = 256
IMAGES_WITH_OWN_PHOTO = 2048
SHARED_MARGIN_FRACTION = 8  # a shared background is an eighth larger than the canvas
_FLIPS = None, 0, 1, -1  # as OpenCV codes them: none, top to bottom, left to right, both


class Planner:
    def __init__(self, recipe: Recipe, catalog: Catalog, source: Source, classes: Sequence[str]) -> None:
        """`classes` are those to sample, in the dataset's order."""
        self._recipe, self._photos, self._source = recipe, catalog.photos, source
        self.classes = ClassSampler(recipe, classes)
        self._negatives = NegativeSampler(recipe, catalog, source)
        self._effects = EffectSampler(recipe)
        self._may_share = not (recipe.background.whole or any(photo.annotation for photo in catalog.photos))
        self._latest_background: dict[tuple[int, int], tuple[Background, tuple[Placement, ...]]] = {}

    def plan(self, index: int, attempt: int = 0) -> Scene:
        """A later `attempt` has the same classes in other light, on another background."""
        background, decoys = self._background(index, attempt)
        photo_objects = background.crop.objects() if background.crop else []
        seed, stack = self._recipe.seed, OcclusionStack(self._recipe, photo_objects)
        cycle, classes = self.classes.sample(index)
        if self._recipe.background.count_objects:  # the first class stays, as it is this image's turn to show it
            classes = classes[: max(1, len(classes) - len(photo_objects))]
        shrunk = left_out = 0
        if classes:
            rng = stream(seed, "objects", index)
            shrunk, left_out = place_objects(stack, self._recipe, self._source, classes, cycle, rng)
        # Seeding a stream takes time, so a stage that is off gets none.
        if self._negatives.adds_to_stack:
            self._negatives.add_to(stack, stream(seed, "negatives", index))
        placements = [candidate.placed for candidate in stack.placed]
        if self._effects.has_appearance_effects:
            rng = stream(seed, "appearance", index, attempt)
            placements = [self._effects.with_appearance(each, rng) for each in placements]
        camera = self._effects.camera(stream(seed, "camera", index)) if self._effects.has_camera_effects else ()

        view = self._view(background, index)
        return Scene(
            background=background,
            decoys=decoys,
            view=view,
            photo_objects=tuple(photo_objects),
            placements=tuple(placements),
            camera=camera,
            blur_unit=self._source.blur_unit(placements),
            group=self._group(background, index, attempt),
            shrunk=shrunk,
            left_out=left_out,
        )

    def _group(self, background: Background, index: int, attempt: int) -> str | None:
        if background.crop and background.crop.photo.annotation:
            return background.crop.photo.annotation.group
        if self._shares_background(index):
            return f"{BACKGROUND_GROUP}{index // IMAGES_PER_BACKGROUND}.{attempt}"
        return None

    def _shares_background(self, index: int) -> bool:
        if not self._may_share:
            return False
        if self._photos:
            return index >= IMAGES_WITH_OWN_PHOTO
        is_expensive = self._recipe.background.kind in ("texture", "interface")
        return is_expensive and index >= IMAGES_WITH_OWN_BACKGROUND

    def _background(self, index: int, attempt: int) -> tuple[Background, tuple[Placement, ...]]:
        """With its decoys."""
        width, height = self._recipe.size
        if self._shares_background(index):
            index -= index % IMAGES_PER_BACKGROUND
            width += width // SHARED_MARGIN_FRACTION
            height += height // SHARED_MARGIN_FRACTION
        if latest := self._latest_background.get((index, attempt)):
            return latest
        rng = stream(self._recipe.seed, "background", index, attempt)
        photos = photos_for(index, attempt, self._photos, self._recipe.seed)
        background = Background.sample(rng, (width, height), self._recipe, photos)
        if not self._source.allows_stray_words:
            background = replace(background, words=0)
        unlit = [] if background.is_labelled or background.is_calm else self._negatives.decoys(rng, width, height)
        # A decoy is lit like an object, or the light would give it away.
        decoys = tuple([self._effects.with_appearance(each, rng) for each in unlit])
        self._latest_background = {(index, attempt): (background, decoys)}
        return background, decoys

    def _view(self, background: Background, index: int) -> View | None:
        if not self._shares_background(index):
            return None
        rng, (width, height) = stream(self._recipe.seed, "view", index), self._recipe.size
        x, y = rng.randint(0, background.size[0] - width), rng.randint(0, background.size[1] - height)
        # A made-up background has no right way up, and turned over it is new to a detector.
        flip = _FLIPS[index % len(_FLIPS)] if background.can_flip else None
        return View(Box(x, y, x + width, y + height), flip)

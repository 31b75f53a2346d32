"""Every random choice for image `i`."""

from synthdet.compose.backgrounds.background import Background
from synthdet.compose.drawable import Placement, Source
from synthdet.compose.effects.sampler import EffectSampler
from synthdet.compose.placement.classes import ClassSampler
from synthdet.compose.placement.negatives import NegativeSampler
from synthdet.compose.placement.objects import place_objects
from synthdet.compose.placement.occlusion import OcclusionStack
from synthdet.compose.randomness import stream
from synthdet.compose.scene import Scene, View
from synthdet.core.annotations import Box
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog

# An expensive background takes longer to draw than the objects do. The first images have one each, as a small dataset
# needs the variety. After those, neighbours show different parts of a larger one.
IMAGES_WITH_OWN_BACKGROUND = 256
IMAGES_WITH_OWN_PHOTO = 2048
IMAGES_PER_BACKGROUND = 8
SHARED_MARGIN_FRACTION = 8  # a shared background is an eighth larger than the canvas
_FLIPS = None, 0, 1, -1  # as OpenCV codes them: none, top to bottom, left to right, both


class Planner:
    def __init__(self, recipe: Recipe, catalog: Catalog, source: Source) -> None:
        self._recipe, self._photos, self._source = recipe, catalog.photos, source
        self.classes = ClassSampler(recipe, source.sampled_classes)
        self._negatives = NegativeSampler(recipe, catalog, source)
        self._effects = EffectSampler(recipe)
        self._latest_background: dict[tuple[int, int], tuple[Background, tuple[Placement, ...]]] = {}

    def plan(self, index: int, attempt: int = 0) -> Scene:
        """A later `attempt` has the same objects in other light, on another background."""
        seed, stack = self._recipe.seed, OcclusionStack(self._recipe)
        cycle, classes = self.classes.sample(index)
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

        background, decoys = self._background(index, attempt)
        view, blur_unit = self._view(background, index), self._source.blur_unit(placements)
        return Scene(background, decoys, view, tuple(placements), camera, blur_unit, shrunk, left_out)

    def _shares_background(self, index: int) -> bool:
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
        has_words = self._source.allows_stray_words
        background = Background.sample(rng, (width, height), self._recipe.background, self._photos, has_words)
        unlit = self._negatives.decoys(rng, width, height)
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

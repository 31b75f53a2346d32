"""Hard negatives: unlabelled things, which teach a detector what to ignore and what to see past."""

import math
from random import Random

from synthdet.compose.backgrounds.textures import printed_colour
from synthdet.compose.drawable import Placement, Source
from synthdet.compose.paints import Badge, Collage, Paint, RandomFace, Solid
from synthdet.compose.placement.layouts import Scatter
from synthdet.compose.placement.occlusion import Candidate, OcclusionStack
from synthdet.compose.placement.pose import Pose
from synthdet.compose.randomness import new_seed, scale_between
from synthdet.compose.sprites import SpriteDrawable
from synthdet.core.annotations import Box
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.sources.sprites.plain_shapes import BADGE_SHAPES, BAR
from synthdet.sources.sprites.sprite import Sprite

POSITIONS_TRIED = 8
PLAIN_DECOY_PROBABILITY = 0.6  # the others have an object's own outline, so that shape alone is not enough
OCCLUDER_SIZES, BADGE_SIZES = (0.5, 1.3), (0.2, 0.45)  # over the size of the object beneath
OCCLUDER_OVERHANG = 0.6  # the share of its own size by which an occluder stands further out than a badge
LINE_LENGTHS, LINE_THINNING = (1.5, 2.5), (1.5, 4)  # over the size of the object beneath; how much thinner than a bar
COLLAGE_PIECES = 3
DISTANCES_FROM_CENTRE = 0.3, 0.55  # over the size of the object beneath, so that its middle stays clear


class NegativeSampler:
    def __init__(self, recipe: Recipe, catalog: Catalog, source: Source) -> None:
        self._recipe, self._catalog, self._source = recipe, catalog, source
        self.adds_to_stack = bool(catalog.distractors or recipe.negatives.covers_objects)

    def decoys(self, rng: Random, width: int, height: int) -> list[Placement]:
        """Anywhere on a background of this size."""
        settings, anywhere = self._recipe.negatives, Scatter(self._recipe, rng)
        made = [self._decoy(rng, anywhere.size()) for _ in range(rng.randint(*settings.decoys))]
        if settings.lookalikes[1]:
            made += filter(
                None, [self._lookalike(rng, anywhere.size()) for _ in range(rng.randint(*settings.lookalikes))]
            )
        decoys = []
        for decoy in made:
            x = round(rng.uniform(0, width - decoy.window.width))
            y = round(rng.uniform(0, height - decoy.window.height))
            decoys.append(decoy._replace(window=decoy.window.moved(x, y)))
        return decoys

    def add_to(self, stack: OcclusionStack, rng: Random) -> None:
        """Distractors go under the objects, occluders and badges over them. What finds no room is dropped."""
        settings, anywhere = self._recipe.negatives, Scatter(self._recipe, rng)
        objects = list(stack.placed)
        if self._catalog.distractors:
            for _ in range(rng.randint(*settings.distractors)):
                pose, sprite = anywhere.pose(), rng.choice(self._catalog.distractors)
                _lay_below(stack, pose.applied(SpriteDrawable(sprite), anywhere.size(), rng), anywhere)
        for target in objects:
            side = max(target.window.width, target.window.height)
            if rng.random() < settings.occluders:
                occluder = self._decoy(rng, side * scale_between(rng, *OCCLUDER_SIZES))
                _lay_over(stack, occluder, target.window, OCCLUDER_OVERHANG, rng)
            if rng.random() < settings.badges and target.may_be_covered:
                _lay_over(stack, self._badge(rng, side), target.window, 0, rng)
            if settings.lines and rng.random() < settings.lines:
                _lay_over(stack, self._line(rng, side), target.window, 0, rng)

    def _decoy(self, rng: Random, size: float) -> Placement:
        """A plain shape or an object's own outline, painted as something else."""
        sprite = self._source.decoy_outline(rng)
        if rng.random() < PLAIN_DECOY_PROBABILITY or sprite is None:
            sprite = rng.choice(self._catalog.plain_shapes)
        posed = self._posed(sprite, size, rng)
        return _painted(posed, sprite, RandomFace(new_seed(rng), is_wordless=not self._source.allows_stray_words))

    def _lookalike(self, rng: Random, size: float) -> Placement | None:
        """An object's outline, filled with pieces of objects. None if the sprite would still be recognisable."""
        outline, *others = (self._source.decoy_outline(rng) for _ in range(COLLAGE_PIECES))
        if outline is None:
            return None
        pieces = tuple(each or outline for each in (outline, *others))
        return _painted(self._posed(outline, size, rng), outline, Collage(new_seed(rng), pieces))

    def _badge(self, rng: Random, object_size: float) -> Placement:
        sprite = rng.choice(self._catalog.plain_shapes[:BADGE_SHAPES])
        posed = Pose().applied(SpriteDrawable(sprite), object_size * rng.uniform(*BADGE_SIZES), rng)
        return _painted(posed, sprite, Badge(new_seed(rng)))

    def _line(self, rng: Random, object_size: float) -> Placement:
        bar, angle = self._catalog.plain_shapes[BAR], rng.choice((0, 90, rng.uniform(0, 180)))
        pose = Pose(angle, stretch=scale_between(rng, *LINE_THINNING))
        posed = pose.applied(SpriteDrawable(bar), object_size * rng.uniform(*LINE_LENGTHS), rng)
        return _painted(posed, bar, Solid(printed_colour(rng)))

    def _posed(self, sprite: Sprite, size: float, rng: Random) -> Placement:
        pose = Pose.sample(rng, self._recipe.pose, self._recipe.rotation)._replace(tilt=0)
        return pose.applied(SpriteDrawable(sprite), size, rng)


def _painted(posed: Placement, sprite: Sprite, paint: Paint) -> Placement:
    return posed._replace(drawable=SpriteDrawable(sprite, paint))


def _lay_below(stack: OcclusionStack, negative: Placement, anywhere: Scatter) -> None:
    for attempt in range(POSITIONS_TRIED):
        window = anywhere.propose(negative.window.width, negative.window.height, [], attempt)
        if window is None:
            return
        # Prefer open ground: a negative that is hidden teaches nothing.
        is_last_try = attempt == POSITIONS_TRIED - 1
        if (is_last_try or stack.is_clear(window)) and stack.add_below(Candidate(negative), window):
            return


def _lay_over(stack: OcclusionStack, negative: Placement, target: Box[int], overhang: float, rng: Random) -> None:
    candidate, width, height = Candidate(negative), negative.window.width, negative.window.height
    for _ in range(POSITIONS_TRIED):
        angle, distance = rng.uniform(0, math.tau), rng.uniform(*DISTANCES_FROM_CENTRE)
        x = round(target.centre[0] + math.cos(angle) * distance * (target.width + overhang * width) - width / 2)
        y = round(target.centre[1] + math.sin(angle) * distance * (target.height + overhang * height) - height / 2)
        if stack.add_on_top(candidate, Box(x, y, x + width, y + height), may_cover=True):
            return

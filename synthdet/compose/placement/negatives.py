"""Unlabelled things, which teach a detector what to ignore and what to see past."""

import math
from random import Random

from synthdet.compose.backgrounds.clutter import Paint
from synthdet.compose.placement.layouts import Scatter
from synthdet.compose.placement.occlusion import Piece, Pile
from synthdet.compose.placement.pose import Pose
from synthdet.compose.randomness import scale_between
from synthdet.compose.scene import Placement
from synthdet.core.annotations import Box
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.sources.shapes import BADGES

TRIES = 8


def scatter_decoys(recipe: Recipe, catalog: Catalog, rng: Random, width: int, height: int) -> list[Placement]:
    """For scenery of this size."""
    decoys, anywhere = [], Scatter(recipe, rng, 0)
    for _ in range(rng.randint(*recipe.negatives.decoys)):
        decoy = _decoy(recipe, catalog, rng, anywhere.size())
        x, y = round(rng.uniform(0, width - decoy.window.width)), round(rng.uniform(0, height - decoy.window.height))
        decoys.append(decoy._replace(window=decoy.window.moved(x, y)))
    return decoys


def add_negatives(pile: Pile, recipe: Recipe, catalog: Catalog, rng: Random) -> None:
    """Distractors go under the objects, occluders and badges over them. What finds no room is dropped."""
    settings, anywhere = recipe.negatives, Scatter(recipe, rng, 0)
    targets = [piece.window for piece in pile.pieces]

    def lay_below(thing: Piece) -> None:
        for attempt in range(TRIES):
            window = anywhere.propose(thing.window.width, thing.window.height, [], attempt)
            # Prefer open ground: a negative that is hidden teaches nothing.
            if not window or ((attempt == TRIES - 1 or pile.is_clear(window)) and pile.add_below(thing, window)):
                return

    def lay_over(thing: Piece, target: Box[int], overhang: float) -> None:
        width, height = thing.window.width, thing.window.height
        for _ in range(TRIES):
            angle, reach = rng.uniform(0, math.tau), rng.uniform(0.3, 0.55)
            x = round(target.centre[0] + math.cos(angle) * reach * (target.width + overhang * width) - width / 2)
            y = round(target.centre[1] + math.sin(angle) * reach * (target.height + overhang * height) - height / 2)
            if pile.add_on_top(thing, Box(x, y, x + width, y + height), may_cover=True):
                return

    for _ in range(rng.randint(*settings.distractors) if catalog.distractors else 0):
        lay_below(
            Piece(catalog, anywhere.pose().applied(catalog, rng.choice(catalog.distractors), anywhere.size(), rng))
        )
    for target in targets:
        side = max(target.width, target.height)
        if rng.random() < settings.occluders:
            occluder = _decoy(recipe, catalog, rng, side * scale_between(rng, 0.5, 1.3))
            lay_over(Piece(catalog, occluder), target, overhang=0.6)
        if rng.random() < settings.badges and not catalog.typecase:
            badge = Pose().applied(catalog, rng.choice(catalog.blanks[:BADGES]), side * rng.uniform(0.2, 0.45), rng)
            lay_over(Piece(catalog, badge._replace(paint=Paint(rng.getrandbits(48), is_badge=True))), target, 0)


def _decoy(recipe: Recipe, catalog: Catalog, rng: Random, size: float) -> Placement:
    """A plain shape or an object's own outline, painted as something else. A silhouette would still be its class."""
    sprite = 0 if catalog.typecase else rng.choice(catalog.variants[rng.choice(catalog.classes)])
    if rng.random() < 0.6 or catalog.typecase or catalog.sprites[sprite].is_silhouette:
        sprite = rng.choice(catalog.blanks)
    posed = Pose.sample(rng, recipe)._replace(tilt=0).applied(catalog, sprite, size, rng)
    return posed._replace(paint=Paint(rng.getrandbits(48), is_wordless=catalog.has_loose_characters))

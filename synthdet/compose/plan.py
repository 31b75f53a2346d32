"""Every random choice for image `i`."""

from random import Random

from synthdet.compose.appearance import OBJECT_EFFECTS, Bloom, Markings, ObjectEffect
from synthdet.compose.backgrounds import Backdrop
from synthdet.compose.camera import CAMERA_EFFECTS
from synthdet.compose.chance import stream
from synthdet.compose.dealer import Dealer
from synthdet.compose.effects import doses, sample_effects
from synthdet.compose.layouts import Scatter, choose_layout
from synthdet.compose.negatives import add_negatives
from synthdet.compose.pile import Piece, Pile
from synthdet.compose.scene import Placement, Scene
from synthdet.recipe import Recipe
from synthdet.recipe.model import Dose
from synthdet.sources.catalog import Catalog

PLACES, POSES = 16, 2  # tried at each size
SHRINK = 0.8
SMALLEST = 6  # pixels; nothing is shrunk below this, or below half the least size asked for
GIVE_UP = 3  # objects left out of one image before the rest are not tried


class Planner:
    def __init__(self, recipe: Recipe, catalog: Catalog) -> None:
        self._recipe, self._catalog = recipe, catalog
        self.dealer = Dealer(recipe, catalog.classes)
        self._appearance = doses(recipe.appearance, OBJECT_EFFECTS)
        self._camera = doses(recipe.camera, CAMERA_EFFECTS)
        wanted = recipe.negatives
        self._has_negatives = bool(catalog.distractors or wanted.decoys[1] or wanted.occluders or wanted.badges)

    def plan(self, index: int, attempt: int = 0) -> Scene:
        """A later `attempt` has the same objects on another background."""
        recipe, seed = self._recipe, self._recipe.seed
        pile = Pile(recipe)
        shrunk, left_out = self._add_objects(pile, index)
        if self._has_negatives:
            add_negatives(pile, recipe, self._catalog, stream(seed, "negatives", index))
        placements = [piece.placed for piece in pile.pieces]
        if self._appearance:
            rng = stream(seed, "appearance", index, attempt)
            placements = [each._replace(effects=sample_effects(self._effects_for(each), rng)) for each in placements]
        camera = sample_effects(self._camera, stream(seed, "camera", index)) if self._camera else ()
        backdrop = Backdrop.sample(stream(seed, "background", index, attempt), recipe, len(self._catalog.photos))
        return Scene(backdrop, tuple(placements), camera, shrunk, left_out)

    def _effects_for(self, placement: Placement) -> list[tuple[type[ObjectEffect], Dose]]:
        """A decoy is lit like an object, or light would give it away; but its markings are random already."""
        return [each for each in self._appearance if not (placement.paint and each[0] in (Markings, Bloom))]

    def _add_objects(self, pile: Pile, index: int) -> tuple[int, int]:
        lap, labels = self.dealer.hand(index)
        if not labels:
            return 0, 0
        rng = stream(self._recipe.seed, "objects", index)
        layout = choose_layout(self._recipe, rng, len(labels))
        shrunk = 0
        for number, label in enumerate(labels):
            if number - len(pile.pieces) >= GIVE_UP:
                break
            variants = self._catalog.variants[label]
            # Leads take the variants in turn, so that a small dataset shows as many as it can.
            sprite = rng.choice(variants) if number else variants[lap % len(variants)]
            shrunk += self._add_object(pile, layout, sprite, label, rng)
        return shrunk, len(labels) - len(pile.pieces)

    def _add_object(self, pile: Pile, layout: Scatter, sprite: int, label: str, rng: Random) -> bool:
        """Try places, then poses, then smaller sizes, but never another class. True if it was placed shrunk."""
        size = wished = layout.size()
        placed = [piece.window for piece in pile.pieces]
        smallest = max(SMALLEST, self._recipe.object_size[0] * min(self._recipe.size) / 2) if placed else 0.1
        while size == wished or size >= smallest:
            for _ in range(POSES):
                piece = Piece(self._catalog, layout.pose().applied(self._catalog, sprite, size, rng, label))
                for attempt in range(PLACES):
                    window = layout.propose(piece.window.width, piece.window.height, placed, attempt)
                    # Where overlap is allowed, early tries still seek open ground, so that some objects stay whole.
                    may_cover = self._recipe.layout.overlap and attempt >= layout.tries_apart
                    if window and pile.add_on_top(piece, window, may_cover):
                        return size < wished
            size *= SHRINK
        return False

"""Every random choice for image `i`."""

from random import Random

from synthdet.compose.backgrounds.background import Backdrop
from synthdet.compose.effects.base import doses, sample_effects
from synthdet.compose.effects.camera import CAMERA_EFFECTS
from synthdet.compose.effects.sampler import Dresser
from synthdet.compose.placement.classes import Dealer
from synthdet.compose.placement.layouts import Close, Scatter, choose_layout
from synthdet.compose.placement.negatives import add_negatives, scatter_decoys
from synthdet.compose.placement.occlusion import Piece, Pile
from synthdet.compose.randomness import stream
from synthdet.compose.scene import Placement, Scene, Scenery, View
from synthdet.core.annotations import Box
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.text.line import Lettering
from synthdet.text.typesetter import Typesetter

PLACES, POSES = 16, 2  # tried at each size
SMALLEST = 6  # pixels; nothing is shrunk below this, or below half the least size asked for
LEGIBLE_GRAIN = 0.3  # pixels: a line 8 high, or 15 for Chinese
GIVE_UP = 3  # objects left out of one image before the rest are not tried
OWN_SCENERY, OWN_PHOTO, SHARING = 256, 2048, 8  # images


class Planner:
    def __init__(self, recipe: Recipe, catalog: Catalog) -> None:
        self._recipe, self._catalog = recipe, catalog
        carrier = recipe.text.label if catalog.typecase else None
        self.dealer = Dealer(recipe, tuple(name for name in catalog.classes if name != carrier))
        self._dresser = Dresser(recipe.appearance)
        self._camera = doses(recipe.camera, CAMERA_EFFECTS)
        self._has_negatives = bool(catalog.distractors or recipe.negatives.occluders or recipe.negatives.badges)
        self._is_scenery_dear = bool(recipe.background.kind in ("texture", "interface") or catalog.photos)
        self._latest: dict[tuple[int, int], Scenery] = {}

    def plan(self, index: int, attempt: int = 0) -> Scene:
        """A later `attempt` has the same objects in other light, on other scenery."""
        recipe, seed = self._recipe, self._recipe.seed
        pile = Pile(recipe)
        shrunk, left_out = self._add_objects(pile, index)
        if self._has_negatives:
            add_negatives(pile, recipe, self._catalog, stream(seed, "negatives", index))
        placements = tuple([piece.placed for piece in pile.pieces])
        if self._dresser.has_effects:
            rng = stream(seed, "appearance", index, attempt)
            placements = tuple([self._dresser.dressed(each, rng) for each in placements])
        camera = sample_effects(self._camera, stream(seed, "camera", index)) if self._camera else ()

        scenery = self._scenery(index, attempt)
        return Scene(scenery, self._view(scenery, index), placements, camera, self._grain(placements), shrunk, left_out)

    def _view(self, scenery: Scenery, index: int) -> View | None:
        if scenery.size == self._recipe.size:
            return None
        rng, (width, height) = stream(self._recipe.seed, "view", index), self._recipe.size
        x, y = rng.randint(0, scenery.size[0] - width), rng.randint(0, scenery.size[1] - height)
        # Made-up scenery has no right way up, and turned over it is new to a detector.
        flip = (None, 0, 1, -1)[index % 4] if scenery.backdrop.can_flip else None
        return View(Box(x, y, x + width, y + height), flip)

    def _grain(self, placements: tuple[Placement, ...]) -> float:
        if self._catalog.typecase:
            lines = [(each.scale, each.sprite) for each in placements if isinstance(each.sprite, Lettering)]
            return min((scale * line.grain for scale, line in lines), default=1)
        return min(self._recipe.size) * min(1 / 320, self._recipe.object_size[0] / 16)

    def _scenery(self, index: int, attempt: int) -> Scenery:
        """The first images have one each, as a small dataset needs the variety. Later, neighbours share one."""
        is_shared = self._is_scenery_dear and index >= (OWN_PHOTO if self._catalog.photos else OWN_SCENERY)
        key = index - index % SHARING if is_shared else index, attempt
        if scenery := self._latest.get(key):
            return scenery
        recipe, rng = self._recipe, stream(self._recipe.seed, "background", *key)
        width, height = (side + side // 8 if is_shared else side for side in recipe.size)
        backdrop = Backdrop.sample(rng, recipe, self._catalog)
        decoys = scatter_decoys(recipe, self._catalog, rng, width, height)
        # A decoy is lit like an object, or light would give it away.
        scenery = Scenery((width, height), backdrop, tuple([self._dresser.dressed(each, rng) for each in decoys]))
        self._latest = {key: scenery}
        return scenery

    def _add_objects(self, pile: Pile, index: int) -> tuple[int, int]:
        lap, labels = self.dealer.hand(index)
        if not labels:
            return 0, 0
        rng = stream(self._recipe.seed, "objects", index)
        layout = choose_layout(self._recipe, rng, len(labels))
        labels, case = labels[:1] if isinstance(layout, Close) else labels, self._catalog.typecase
        setter = case and Typesetter(self._recipe, self._catalog, case, rng)
        shrunk = 0
        for number, label in enumerate(labels):
            if number - len(pile.pieces) >= GIVE_UP:
                break
            if case and setter:
                sprite: int | Lettering = setter.set(label, layout.aspect)
                label = self._recipe.text.label
            else:  # leads take the variants in turn, so that a small dataset shows as many as it can
                variants = self._catalog.variants[label]
                sprite = rng.choice(variants) if number else variants[lap % len(variants)]
            shrunk += self._add_object(pile, layout, sprite, label, rng)
        return shrunk, len(labels) - len(pile.pieces)

    def _add_object(self, pile: Pile, layout: Scatter, sprite: int | Lettering, label: str, rng: Random) -> bool:
        """Try places, then poses, then smaller sizes, but never another class. True if it was placed shrunk."""
        size = wished = layout.size()
        if isinstance(layout, Close):
            trial = layout.pose().applied(self._catalog, sprite, 1000, rng).window
            size = wished = 1000 * layout.fit(trial.width, trial.height)
        placed = [piece.window for piece in pile.pieces]
        smallest = max(SMALLEST, self._recipe.object_size[0] * min(self._recipe.size) / 2) if placed else 0.1
        if isinstance(sprite, Lettering):  # a label on a character that nobody could read teaches only to guess
            smallest = max(smallest, LEGIBLE_GRAIN / sprite.grain)
            size = wished = max(size, smallest)
        while size == wished or size >= smallest:
            for _ in range(POSES):
                piece = Piece(self._catalog, layout.pose().applied(self._catalog, sprite, size, rng, label))
                for attempt in range(PLACES):
                    window = layout.propose(piece.window.width, piece.window.height, placed, attempt)
                    # Where overlap is allowed, early tries still seek open ground, so that some objects stay whole.
                    may_cover = self._recipe.layout.overlap and attempt >= layout.tries_apart
                    if window and pile.add_on_top(piece, window, may_cover):
                        return size < wished and not isinstance(layout, Close)
            size *= layout.shrink
        return False

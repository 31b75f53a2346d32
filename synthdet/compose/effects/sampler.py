"""Which appearance effects each thing gets."""

from random import Random

from synthdet.compose.effects.appearance import OBJECT_EFFECTS
from synthdet.compose.effects.base import doses, sample_effects
from synthdet.compose.effects.markings import Markings
from synthdet.compose.scene import Placement
from synthdet.recipe.model import Appearance

SPARED = 1 / 3  # of the things; real objects often look just like their sprite


class Dresser:
    """Every effect keeps its chance, but they fall on the same things, so that some get none."""

    def __init__(self, appearance: Appearance) -> None:
        self._markings, self._effects = appearance.markings, doses(appearance, OBJECT_EFFECTS)
        likeliest = max(dose.chance for _, dose in appearance)
        self.has_effects = likeliest > 0
        self._dressed_share = max(1 - SPARED, likeliest)

    def dressed(self, placement: Placement, rng: Random) -> Placement:
        if rng.random() >= (share := self._dressed_share):
            return placement
        is_sprite = isinstance(placement.sprite, int) and not placement.paint  # letters would move off their boxes
        is_marked = is_sprite and rng.random() * share < self._markings.chance
        markings = Markings.sample(rng, self._markings.strength) if is_marked else None
        return placement._replace(markings=markings, effects=sample_effects(self._effects, rng, among=share))

"""Which effects each object and each image gets."""

from collections.abc import Mapping
from random import Random
from typing import TypeVar

from synthdet.compose.drawable import Placement
from synthdet.compose.effects.appearance import OBJECT_EFFECTS
from synthdet.compose.effects.base import Effect
from synthdet.compose.effects.camera import CAMERA_EFFECTS, CameraEffect
from synthdet.compose.effects.markings import Markings
from synthdet.recipe.model import EffectConfig, Recipe, Section

UNAFFECTED_SHARE = 1 / 3  # of the objects, since real ones often look just like their sprite

E = TypeVar("E", bound=Effect)


class EffectSampler:
    """Every appearance effect keeps its probability, but they fall on the same objects, so that some get none."""

    def __init__(self, recipe: Recipe) -> None:
        self._markings = recipe.appearance.markings
        self._appearance = _enabled(recipe.appearance, OBJECT_EFFECTS)
        self._camera = _enabled(recipe.camera, CAMERA_EFFECTS)
        likeliest = max(config.chance for _, config in recipe.appearance)
        self._affected_share = max(1 - UNAFFECTED_SHARE, likeliest)
        self.has_appearance_effects = likeliest > 0
        self.has_camera_effects = bool(self._camera)

    def with_appearance(self, placement: Placement, rng: Random) -> Placement:
        share = self._affected_share
        if rng.random() >= share:
            return placement
        markings = None
        if placement.drawable.may_be_deformed and rng.random() * share < self._markings.chance:
            markings = Markings.sample(rng, self._markings.strength)
        return placement._replace(markings=markings, effects=_sample(self._appearance, rng, share))

    def camera(self, rng: Random) -> tuple[CameraEffect, ...]:
        return _sample(self._camera, rng)


def _enabled(settings: Section, kinds: Mapping[str, type[E]]) -> dict[type[E], EffectConfig]:
    """The effects that are on, in the order in which they apply."""
    configs = {kind: getattr(settings, name) for name, kind in kinds.items()}
    return {kind: config for kind, config in configs.items() if config.chance}


def _sample(effects: Mapping[type[E], EffectConfig], rng: Random, share: float = 1) -> tuple[E, ...]:
    """Only this `share` of the objects get this far, so their probabilities rise to make up for the rest."""
    return tuple(
        kind.sample(rng, config.strength) for kind, config in effects.items() if rng.random() * share < config.chance
    )

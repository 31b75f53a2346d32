"""Drawing a scene. Nothing here is random."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2

from synthdet.compose.measure import Drawn, contrast_of, labels_of
from synthdet.compose.patch import Patch, paste, scaling, warp
from synthdet.compose.scene import Placement, Scene, Scenery
from synthdet.core.annotations import Box, Object
from synthdet.core.arrays import Pixels
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.sources.sprite import object_mask
from synthdet.text.line import Inked, Lettering

INVISIBLE = 8  # an object with less contrast than this gets no label


class Rendering(NamedTuple):
    image: Pixels
    objects: tuple[Object, ...]
    unseen: int
    """Placed, but too faint or hidden to label."""
    contrast: float
    """Of the faintest object."""
    drawn_in: list[Box[int]] | None


def render(scene: Scene, recipe: Recipe, catalog: Catalog) -> Rendering:
    frame, scenery = Box(0, 0, *recipe.size), scene.scenery
    if view := scene.view:
        seen = _shared_scenery(scenery, catalog)[view.window.inside(frame)]
        canvas = seen.copy() if view.flip is None else cv2.flip(seen, view.flip)
    else:
        canvas = _draw_scenery(scenery, catalog)
    flat = scaling(level / 255 for level in scenery.backdrop.colour) if scenery.is_bare else None
    drawn_in: list[Box[int]] = []
    things: list[Drawn] = []
    for placement in scene.placements:
        patch, mask, letters = _draw(placement, catalog, canvas)
        change = paste(patch, canvas, frame, None if any(map(patch.window.overlaps, drawn_in)) else flat)
        drawn_in.append(patch.window.clipped(frame))
        things.append(Drawn(placement.label, placement.window, mask, letters, change))
    for camera_effect in scene.camera:
        canvas = camera_effect.apply(canvas, scene.grain)

    objects: list[Object] = []
    faintest, unseen = math.inf, 0
    for number, thing in enumerate(things, 1):
        if thing.label is not None:
            contrast = contrast_of(thing, canvas, frame, bool(scene.camera))
            labels = labels_of(thing, things[number:], frame, recipe.boxes == "whole") if contrast >= INVISIBLE else []
            objects += labels[1:] if catalog.has_single_characters else labels  # their carriers have no class
            faintest, unseen = min(faintest, contrast), unseen + (not labels)
    return Rendering(
        canvas, tuple(objects), unseen, faintest, drawn_in if scenery.is_bare and not scene.camera else None
    )


def _draw(placement: Placement, catalog: Catalog, canvas: Pixels) -> tuple[Patch, Pixels, list[Inked]]:
    """The thing as it looks, which pixels of its window belong to it, and its letters."""
    sprite, matrix, scale, window, _, paint, markings, effects = placement
    if isinstance(sprite, Lettering):
        frame = Box(0, 0, *canvas.shape[1::-1])
        patch, letters = sprite.draw(catalog, matrix, scale, window, canvas[window.clipped(frame).inside(frame)])
    else:
        source = catalog.level(sprite, scale).copy()  # a warp waits on every read that misses the processor's cache
        source = markings.apply(source, catalog, sprite) if markings else source
        patch, letters = Patch.of(warp(source, catalog.sprites[sprite].bounds, matrix, window), window), []
    mask = object_mask(patch.alpha)
    if paint:
        patch = paint.apply(patch)
    for effect in effects:
        patch = effect.apply(patch)
    return patch, mask, letters


def _draw_scenery(scenery: Scenery, catalog: Catalog) -> Pixels:
    canvas = scenery.backdrop.draw(catalog, *scenery.size)
    for decoy in scenery.decoys:
        paste(_draw(decoy, catalog, canvas)[0], canvas, Box(0, 0, *scenery.size))
    return canvas


_shared_scenery: Callable[..., Pixels] = lru_cache(2)(_draw_scenery)

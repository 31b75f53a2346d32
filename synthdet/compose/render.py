"""Drawing a scene, and measuring its labels from the pixels that were drawn. Nothing here is random."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2

from synthdet.annotations import Box, Mask, Object
from synthdet.arrays import Pixels
from synthdet.compose.camera import grain_of
from synthdet.compose.patch import Patch, paste, scaling, warp
from synthdet.compose.pile import covered, in_frame
from synthdet.compose.scene import Placement, Scene, Scenery
from synthdet.recipe import Recipe
from synthdet.sources.catalog import Catalog
from synthdet.sources.sprite import object_mask

INVISIBLE = 8  # an object with less contrast than this gets no label


class Rendering(NamedTuple):
    image: Pixels
    objects: tuple[Object, ...]
    contrast: float
    """Of the faintest object: the root mean square distance, in levels, between it and what it covers."""
    drawn_in: list[Box[int]] | None


def render(scene: Scene, recipe: Recipe, catalog: Catalog) -> Rendering:
    frame, scenery = Box(0, 0, *recipe.size), scene.scenery
    if scenery.size == recipe.size:
        canvas = _draw_scenery(scenery, catalog)
    else:
        canvas = _shared_scenery(scenery, catalog)[scene.view.inside(frame)].copy()
    flat = scaling(level / 255 for level in scenery.backdrop.colour) if scenery.is_bare else None
    drawn_in: list[Box[int]] = []
    masks, contrasts = [], {}
    for number, placement in enumerate(scene.placements):
        patch, mask = _draw(placement, catalog)
        masks.append(mask)
        change = paste(patch, canvas, frame, None if any(map(patch.window.overlaps, drawn_in)) else flat)
        drawn_in.append(patch.window.clipped(frame))
        if placement.label is not None:
            contrasts[number] = math.sqrt(change / max(cv2.countNonZero(in_frame(mask, placement.window, frame)), 1))
    for camera_effect in scene.camera:
        canvas = camera_effect.apply(canvas, grain_of(recipe))
    for number in contrasts if scene.camera else ():  # overexposure can wipe an object out
        contrasts[number] = min(contrasts[number], _spread(canvas, scene.placements[number].window, frame))

    seen = [number for number, contrast in contrasts.items() if contrast >= INVISIBLE]
    objects = [_measure(scene, masks, number, frame, recipe.boxes == "whole") for number in seen]
    faintest, is_bare = min(contrasts.values(), default=math.inf), scenery.is_bare and not scene.camera
    return Rendering(canvas, tuple(filter(None, objects)), faintest, drawn_in if is_bare else None)


def _draw(placement: Placement, catalog: Catalog) -> tuple[Patch, Pixels]:
    """The thing as it looks, and which pixels of its window belong to it."""
    sprite, matrix, scale, window, _, paint, markings, effects = placement
    source = catalog.level(sprite, scale)
    if markings:
        source = markings.apply(source, catalog, sprite)
    patch = Patch.of(warp(source, catalog.sprites[sprite].bounds, matrix, window), window)
    mask = object_mask(patch.alpha)
    if paint:
        patch = paint.apply(patch)
    for effect in effects:
        patch = effect.apply(patch)
    return patch, mask


def _draw_scenery(scenery: Scenery, catalog: Catalog) -> Pixels:
    canvas = scenery.backdrop.draw(catalog, *scenery.size)
    for decoy in scenery.decoys:
        paste(_draw(decoy, catalog)[0], canvas, Box(0, 0, *scenery.size))
    return canvas


_shared_scenery = lru_cache(2)(_draw_scenery)


def _spread(canvas: Pixels, window: Box[int], frame: Box[int]) -> float:
    """About the distance between the most unlike colours in and just around a window."""
    around = Box(window.left - 3, window.top - 3, window.right + 3, window.bottom + 3).clipped(frame)
    return 4 * math.hypot(*cv2.meanStdDev(canvas[around.inside(frame)])[1].ravel().tolist())


def _measure(scene: Scene, masks: list[Pixels], number: int, frame: Box[int], whole: bool) -> Object | None:
    window, label = scene.placements[number].window, scene.placements[number].label
    visible = framed = in_frame(masks[number], window, frame)
    for above, cover in zip(scene.placements[number + 1 :], masks[number + 1 :], strict=True):
        if window.overlaps(above.window):
            visible = covered(visible, window, cover, above.window)
    box = _extent(visible, window)
    if label is None or not box.area:
        return None
    share = 1.0 if visible is masks[number] else cv2.countNonZero(visible) / cv2.countNonZero(masks[number])
    return Object(
        label, _extent(framed, window) if whole else box, Mask.encode(box, visible[box.inside(window)]), share
    )


def _extent(mask: Pixels, window: Box[int]) -> Box[int]:
    x, y, width, height = cv2.boundingRect(mask)
    return Box(window.left + x, window.top + y, window.left + x + width, window.top + y + height)

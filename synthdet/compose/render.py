"""Drawing a scene, and measuring its labels from the pixels that were drawn. Nothing here is random."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from synthdet.annotations import Box, Mask, Object
from synthdet.arrays import Pixels
from synthdet.compose.lettering import Inked, Lettering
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
    unseen: int
    """Placed, but too faint or hidden to label."""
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
    masks, letters, contrasts = [], [], {}
    for number, placement in enumerate(scene.placements):
        patch, mask, inked = _draw(placement, catalog, canvas)
        masks.append(mask)
        letters.append(inked)
        change = paste(patch, canvas, frame, None if any(map(patch.window.overlaps, drawn_in)) else flat)
        drawn_in.append(patch.window.clipped(frame))
        if placement.label is not None:
            contrasts[number] = math.sqrt(change / max(cv2.countNonZero(in_frame(mask, placement.window, frame)), 1))
    for camera_effect in scene.camera:
        canvas = camera_effect.apply(canvas, scene.grain)
    for number in contrasts:
        if letters[number]:
            contrasts[number] = min(_legibility(canvas, letter, frame) for letter in letters[number])
        elif scene.camera:  # overexposure can wipe an object out
            contrasts[number] = min(contrasts[number], _spread(canvas, scene.placements[number].window, frame))

    objects: list[Object] = []
    labelled = 0
    for number, contrast in contrasts.items():
        if contrast >= INVISIBLE and (whole := _measure(scene, masks, number, frame, recipe.boxes == "whole")):
            objects += (
                _with_letters(whole, letters[number], frame, whole.label in catalog.classes)
                if letters[number]
                else [whole]
            )
            labelled += 1
    faintest, is_bare = min(contrasts.values(), default=math.inf), scenery.is_bare and not scene.camera
    return Rendering(canvas, tuple(objects), len(contrasts) - labelled, faintest, drawn_in if is_bare else None)


def _draw(placement: Placement, catalog: Catalog, canvas: Pixels) -> tuple[Patch, Pixels, list[Inked]]:
    """The thing as it looks, which pixels of its window belong to it, and its letters."""
    sprite, matrix, scale, window, _, paint, markings, effects = placement
    if isinstance(sprite, Lettering):
        frame = Box(0, 0, *canvas.shape[1::-1])
        patch, letters = sprite.draw(catalog, matrix, scale, window, canvas[window.clipped(frame).inside(frame)])
    else:
        source = catalog.level(sprite, scale)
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


def _spread(canvas: Pixels, window: Box[int], frame: Box[int]) -> float:
    """About the distance between the most unlike colours in and just around a window."""
    around = Box(window.left - 3, window.top - 3, window.right + 3, window.bottom + 3).clipped(frame)
    return 4 * math.hypot(*cv2.meanStdDev(canvas[around.inside(frame)])[1].ravel().tolist())


def _legibility(canvas: Pixels, letter: Inked, frame: Box[int]) -> float:
    """The distance between the mean colours of a letter's ink and of what surrounds it."""
    shown = letter.window.clipped(frame)
    pixels, ink = canvas[shown.inside(frame)], letter.mask[shown.inside(letter.window)]
    if not ink.any():
        return 0
    around = canvas[Box(shown.left - 2, shown.top - 2, shown.right + 2, shown.bottom + 2).clipped(frame).inside(frame)]
    inside, count, total = np.array(cv2.mean(pixels, ink)), cv2.countNonZero(ink), around.size // 3
    return math.dist(inside, cv2.mean(around)) * total / max(total - count, 1)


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


def _with_letters(carrier: Object, letters: list[Inked], frame: Box[int], is_line: bool) -> list[Object]:
    """The carrier, if it has a class, and then its characters."""
    objects = [carrier._replace(text="".join(letter.character for letter in letters))] * is_line
    for character, window, mask in letters:
        box = _extent(in_frame(mask, window, frame), window)
        objects.append(Object(character, box, Mask.encode(box, mask[box.inside(window)])))
    return objects


def _extent(mask: Pixels, window: Box[int]) -> Box[int]:
    x, y, width, height = cv2.boundingRect(mask)
    return Box(window.left + x, window.top + y, window.left + x + width, window.top + y + height)

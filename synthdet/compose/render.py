"""Drawing a scene. Nothing here is random."""

import math
from collections.abc import Callable, Container
from functools import lru_cache
from typing import NamedTuple

import cv2

from synthdet.compose.backgrounds.background import Background
from synthdet.compose.drawable import Part, Placement
from synthdet.compose.measure import Drawn, contrast_of, labels_of, labels_of_photo_object
from synthdet.compose.patch import Patch, paste
from synthdet.compose.scene import Scene
from synthdet.core.annotations import Box, Object
from synthdet.core.imaging import Pixels
from synthdet.cutouts.matte import object_mask
from synthdet.recipe import Recipe

LEAST_CONTRAST = 8  # levels; an object with less cannot be seen, and gets no label
HIDING_ALPHA = 170  # a glow or a shadow that is this dense hides what lies beneath


class Rendering(NamedTuple):
    image: Pixels
    objects: tuple[Object, ...]
    unseen: int
    """How many objects were placed, but are too faint or hidden to label."""
    contrast: float
    """Of the faintest object."""
    drawn_in: list[Box[int]] | None
    """If set, the image is one colour outside these boxes."""


def render(scene: Scene, recipe: Recipe, classes: Container[str]) -> Rendering:
    """A thing whose label is not among `classes` is not labelled, though its parts are."""
    frame, canvas = Box(0, 0, *recipe.size), _canvas(scene)
    is_one_colour = scene.background.is_one_colour and not scene.decoys
    drawn_in: list[Box[int]] = []
    things: list[Drawn] = []
    for placement in scene.placements:
        patch, mask, cover, parts = _draw(placement, canvas)
        squared_difference = paste(patch, canvas, frame)
        drawn_in.append(patch.window.clipped(frame))
        label = placement.label if placement.label in classes else None
        things.append(Drawn(label, placement.angle, placement.window, mask, cover, parts, squared_difference))
    for effect in scene.camera:
        canvas = effect.apply(canvas, scene.blur_unit)

    is_amodal = recipe.boxes == "whole"
    objects: list[Object] = []
    for each in scene.photo_objects:
        objects += labels_of_photo_object(each, things, frame, is_amodal)
    faintest, unseen = math.inf, 0
    for number, thing in enumerate(things):
        if thing.label is None and not thing.parts:
            continue
        contrast = contrast_of(thing, canvas, frame, has_camera_effects=bool(scene.camera))
        faintest = min(faintest, contrast)
        labels = labels_of(thing, things[number + 1 :], frame, is_amodal)
        if labels and contrast >= LEAST_CONTRAST:
            objects += labels
        else:
            unseen += 1
    return Rendering(canvas, tuple(objects), unseen, faintest, drawn_in if is_one_colour and not scene.camera else None)


def _canvas(scene: Scene) -> Pixels:
    if scene.view is None:
        return _draw_background(scene.background, scene.decoys)
    window = scene.view.window
    seen = _shared_background(scene.background, scene.decoys)[window.top : window.bottom, window.left : window.right]
    return seen.copy() if scene.view.flip is None else cv2.flip(seen, scene.view.flip)


def _draw(placement: Placement, canvas: Pixels) -> tuple[Patch, Pixels, Pixels, list[Part]]:
    """The thing as it looks, its mask and what it hides, and its labelled parts. No effect changes those masks."""
    patch, parts = placement.drawable.draw(placement, canvas)
    if patch.mask is None:
        mask = cover = object_mask(patch.alpha)
    else:
        mask, cover = patch.mask, patch.mask | (patch.alpha >= HIDING_ALPHA)
    for effect in placement.effects:
        patch = effect.apply(patch)
    return patch, mask, cover, parts


def _draw_background(background: Background, decoys: tuple[Placement, ...]) -> Pixels:
    canvas = background.draw()
    for decoy in decoys:
        patch, *_ = _draw(decoy, canvas)
        paste(patch, canvas, Box(0, 0, *background.size))
    return canvas


# Two are kept, so that a second attempt does not evict the first.
_shared_background: Callable[..., Pixels] = lru_cache(2)(_draw_background)

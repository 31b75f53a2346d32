"""Finding a size, a pose and a position for each labelled object of an image."""

from collections.abc import Sequence
from random import Random

from synthdet.compose.drawable import Drawable, Source
from synthdet.compose.placement.layouts import Close, Scatter, choose_layout
from synthdet.compose.placement.occlusion import Candidate, OcclusionStack
from synthdet.core.annotations import Box
from synthdet.recipe import Recipe

POSES_TRIED, POSITIONS_TRIED = 2, 16  # at each size
SMALLEST_OBJECT = 6  # pixels; nothing is shrunk below this, or below half the least size asked for
SMALLEST_FIRST_OBJECT = 0.1  # pixels; an object that has the canvas to itself shrinks until it fits
MOST_FAILURES = 3  # objects left out of one image before the rest are not tried


def place_objects(
    stack: OcclusionStack, recipe: Recipe, source: Source, classes: Sequence[str], cycle: int, rng: Random
) -> tuple[int, int]:
    """Add an object of each class to the stack. Return how many were shrunk to fit, and how many were left out."""
    layout = choose_layout(recipe, source, rng, classes)
    if isinstance(layout, Close):
        classes = classes[:1]
    placed = shrunk = failures = 0
    for name, (drawable, label) in zip(classes, source.pick(rng, classes, cycle, layout.aspect), strict=True):
        wanted = max(layout.size_for(drawable, name), drawable.least_size)
        size = _place(stack, layout, drawable, name, label, wanted)
        if size is None:
            failures += 1
            if failures == MOST_FAILURES:
                break
        else:
            placed += 1
            if size < wanted and not isinstance(layout, Close):
                shrunk += 1
    return shrunk, len(classes) - placed


def _place(
    stack: OcclusionStack, layout: Scatter, drawable: Drawable, name: str, label: str, size: float
) -> float | None:
    """Try positions, then poses, then smaller sizes, but never another class. Return the size that found room."""
    recipe = layout.recipe
    taken = [each.window for each in stack.placed]
    is_alone = stack.is_clear(Box(0, 0, *recipe.size))
    smallest = SMALLEST_FIRST_OBJECT if is_alone else max(SMALLEST_OBJECT, layout.size_range(name)[0] / 2)
    smallest = min(max(smallest, drawable.least_size), size)
    while size >= smallest:
        for _ in range(POSES_TRIED):
            candidate = Candidate(layout.pose_for(drawable, name).applied(drawable, size, layout.rng, label))
            for attempt in range(POSITIONS_TRIED):
                window = layout.propose(candidate.window.width, candidate.window.height, taken, attempt)
                # Where overlap is allowed, early tries still seek open ground, so that some objects stay whole.
                may_cover = recipe.layout.overlap and attempt >= layout.tries_apart
                if window and stack.add_on_top(candidate, window, may_cover):
                    return size
        size *= layout.shrink_step
    return None

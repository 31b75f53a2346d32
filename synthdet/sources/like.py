"""`--like`: a recipe's canvas, object counts and sizes, fitted to labelled real images."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError, a_few, blaming
from synthdet.formats.opening import is_labelled, labelled_images, open_dataset
from synthdet.recipe import Recipe, load_recipe
from synthdet.recipe.values import LEAST_CANVAS_SIDE, MAX_OBJECTS, SIZE_LIMITS
from synthdet.sources.held_out import training_part

FITTED_KEYS = frozenset({"size", "objects", "object_size"})
USUAL = 0.02, 0.98  # quantiles; what lies beyond may be a sliver at the frame, or a slip of the mouse
SIZE_MARGIN = 1.2  # a factor beyond the usual sizes
# A few boxes show little of a class's range, and are often close-ups. Over their number, these add to the margin.
FEW_BOXES_BELOW, FEW_BOXES_ABOVE = 8, 2
WIDEST_MARGIN = 3
COUNT_MARGIN, EXTRA_OBJECTS = 1.5, 3  # several objects an image teach more in the same time


@dataclass(frozen=True)
class RealScenes:
    size: tuple[int, int]
    """Of a typical image."""
    counts: list[int]
    """Objects in each image that has any."""
    sizes: dict[str, list[float]]
    """By class, each box's long side over its image's long side, which is the side that a detector scales by."""

    @classmethod
    def of(cls, annotations: Iterable[Annotation], only: Collection[str] | None = None) -> Self:
        shapes, counts, sizes = [], [], defaultdict(list)
        for annotation in annotations:
            shapes.append((annotation.width, annotation.height))
            objects = [each for each in annotation.objects if only is None or each.label in only]
            if objects:
                counts.append(len(objects))
            for each in objects:
                sizes[each.label].append(max(each.box.width, each.box.height) / max(shapes[-1]))
        shapes.sort(key=lambda shape: (shape[0] / shape[1], shape[0]))
        return cls(shapes[len(shapes) // 2] if shapes else (1, 1), counts, dict(sizes))

    def canvas(self, long_side: int) -> tuple[int, int]:
        """With the real proportions, and no larger than the real images."""
        scale = min(1, long_side / max(self.size))
        width, height = (max(round(side * scale), LEAST_CANVAS_SIDE) for side in self.size)
        return width, height

    def object_counts(self, in_real_scenes: bool = False) -> tuple[int, int]:
        """A real scene has no room for many more than it holds."""
        fewest, most = np.quantile(self.counts, USUAL)
        most = max(most, 1 + EXTRA_OBJECTS) if in_real_scenes else most * COUNT_MARGIN + EXTRA_OBJECTS
        most = min(math.ceil(most), MAX_OBJECTS)
        return min(max(1, math.floor(fewest if in_real_scenes else fewest / COUNT_MARGIN)), most), most

    def size_range(self, name: str | None, canvas: tuple[int, int]) -> tuple[float, float]:
        """As a recipe gives sizes, for one class or for all."""
        sizes = self.sizes[name] if name else [size for each in self.sizes.values() for size in each]
        below, above = (
            min(SIZE_MARGIN + extra / len(sizes), WIDEST_MARGIN) for extra in (FEW_BOXES_BELOW, FEW_BOXES_ABOVE)
        )
        least, most = np.quantile(sizes, USUAL) * max(canvas) / min(canvas)
        # The margin stops at what fits on the canvas.
        low, high = np.clip([least / below, min(most * above, max(most, 1))], *SIZE_LIMITS).round(3).tolist()
        return low, high


@blaming("like")
def fitted(recipe: Recipe, classes: Collection[str], only: Collection[str] | None = None) -> Recipe:
    """The recipe with numbers in place of `like`, for each key that the user has not given as well.

    Each of `classes` gets sizes of its own. If `only` is given, the boxes of other classes are not measured.
    """
    assert recipe.like
    dataset = labelled_images(recipe.like, masks=False) or open_dataset(recipe.like)  # which names the formats
    real = RealScenes.of(training_part(recipe.like, "like", dataset).annotations(), only)
    if not real.sizes:
        wanted = f"`{a_few(only)}` " if only else ""
        raise SynthdetError(f"like: the training images in {recipe.like} have no {wanted}box. Give another folder.")

    given = recipe.choices.over_like
    canvas = recipe.size if "size" in given else real.canvas(max(recipe.size))
    keys: dict[str, Any] = {"like": None, "size": canvas}
    if "objects" not in given:
        has_real_scenes = recipe.backgrounds is not None and is_labelled(recipe.backgrounds)
        keys["objects"] = real.object_counts(has_real_scenes)
        if has_real_scenes:
            keys["background.count_objects"] = True
    if "object_size" not in given:
        by_class = {name: real.size_range(name, canvas) for name in sorted(real.sizes) if name in classes}
        lows, highs = zip(real.size_range(None, canvas), *by_class.values(), strict=True)
        keys["object_size"] = min(lows), max(highs)  # for other classes, and for decoys
        keys["class_sizes"] = by_class | (recipe.class_sizes if "class_sizes" in given else {})
    return load_recipe(recipe, settings=keys).with_choices(recipe.choices)

"""The generated images that the page shows. It asks for one at a time, so no stale work waits here."""

import itertools
from collections.abc import Sequence
from typing import Any

import cv2
from cachetools import LRUCache

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.drawing import css_colour
from synthdet.cutouts.masks import resized
from synthdet.generator import Generator
from synthdet.recipe import Recipe
from synthdet.run.engine import encoded
from synthdet.show.thumbnails import data_url

KEPT = 16  # recipes; each open tab needs only its latest


class Previews:
    def __init__(self) -> None:
        self._latest: Generator | None = None
        self._generators: LRUCache[int, Generator] = LRUCache(KEPT)
        self._numbers = itertools.count()

    def open(self, recipe: Recipe) -> tuple[int, Generator]:
        """The recipe's generator, which reuses the pictures that are loaded, and a number to ask for its images by."""
        self._latest = self._latest.with_options(config=recipe) if self._latest else Generator(config=recipe)
        number = next(self._numbers)
        self._generators[number] = self._latest
        return number, self._latest

    def image(self, number: int, index: int, width: int | None) -> dict[str, Any]:
        """The file that `generate` would write, with its labels; or a smaller copy, if `width` pixels will do."""
        if number not in self._generators:
            raise SynthdetError("These images are out of date. Reload the page.")
        generator = self._generators[number]
        sample, recipe = generator[index], generator.recipe
        factor = recipe.size[0] // width if width else 1
        if factor > 1:
            smaller = resized(sample.bgr, 1 / factor)
            url = data_url(cv2.imencode(".jpg", smaller)[1].tobytes(), "jpeg")
        else:
            url = data_url(encoded(sample, recipe), recipe.format.replace("jpg", "jpeg"))
        return labelled_image(url, sample.annotation, generator.classes)


def labelled_image(url: str, annotation: Annotation, classes: Sequence[str]) -> dict[str, Any]:
    """As the page draws it. A class has the colour that it has in the report."""
    objects = [
        {"label": each.label, "box": each.box, "text": each.text, "colour": css_colour(classes.index(each.label))}
        for each in annotation.objects
    ]
    size = {"width": annotation.width, "height": annotation.height}
    return {"url": url, "name": annotation.image, "objects": objects} | size

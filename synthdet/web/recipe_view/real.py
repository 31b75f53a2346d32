"""The user's real images, which the page shows beside the generated ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.decode import read_rgb
from synthdet.core.sampling import evenly_spaced
from synthdet.formats.opening import holds_labels, labelled_images
from synthdet.show.sheet import IMAGES
from synthdet.show.thumbnails import webp
from synthdet.sources.folders import pictures_in
from synthdet.web.recipe_view.previews import labelled_image

SIDE = 1280  # pixels; enough for the large view


class RealImages:
    """A few, spread evenly over a labelled dataset or a folder of plain photos."""

    def __init__(self, place: Path) -> None:
        dataset = labelled_images(place, masks=False)
        self.place = place
        self.has_labels = dataset is not None
        self.suits_report = holds_labels(place)
        if dataset:
            self.count, self._annotations = dataset.count, evenly_spaced(list(dataset.annotations()), IMAGES)
            self._pictures = [_shrunk(dataset.images / each.image)[0] for each in self._annotations]
        else:
            files = pictures_in(place, "--real")
            shown = {file.name: _shrunk(file) for file in evenly_spaced(files, IMAGES)}
            self.count, self._pictures = len(files), [picture for picture, _ in shown.values()]
            self._annotations = [Annotation(name, *size, objects=()) for name, (_, size) in shown.items()]

    def described(self, generated_classes: Sequence[str]) -> list[dict[str, Any]]:
        """A class has the same colour as in the generated images."""
        labels = sorted({each.label for annotation in self._annotations for each in annotation.objects})
        classes = [*generated_classes, *labels]
        return [labelled_image(f"real/{number}", each, classes) for number, each in enumerate(self._annotations)]

    def picture(self, number: int) -> bytes:
        if number >= len(self._pictures):
            raise SynthdetError("There is no such image.")
        return self._pictures[number]


def _shrunk(file: Path) -> tuple[bytes, tuple[int, int]]:
    picture = read_rgb(file, SIDE)
    return webp(picture, SIDE), picture.size

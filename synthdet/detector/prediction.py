"""`predict`: detections drawn on images, and written as labels to correct."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.decode import read_rgb
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.extras import require
from synthdet.core.files import StrPath
from synthdet.core.names import SafeNames
from synthdet.dataset.export_folder import ExportMetadata, staged
from synthdet.detector.models import check_reads_text, weights_file
from synthdet.detector.scoring.reading import Text, text_of
from synthdet.detector.trainer import Inference, open_trainer
from synthdet.formats.createml import write_createml
from synthdet.formats.exporting import copy_image
from synthdet.show.drawing import Mark, class_colour, drawable, marked, save_signed
from synthdet.sources.folders import pictures_in

LISTING = Path("createml", "annotations.json")


@dataclass(frozen=True)
class Predicted:
    folder: Path
    detections: dict[Path, list[Object]]
    """By the image as it was given."""

    @property
    def texts(self) -> dict[Path, Text]:
        """What each image says, if the classes are characters."""
        return {file: text_of(found) for file, found in self.detections.items()}

    @property
    def table(self) -> str:
        """A line for each image: its file, its text and the confidence, with tabs between."""
        return "".join(f"{file}\t{text}\t{confidence:.3f}\n" for file, (text, confidence) in self.texts.items())


def predict(
    model: StrPath,
    images: StrPath | Iterable[StrPath],
    out: StrPath = "predictions",
    *,
    text: bool = False,
    conf: float = 0.25,
    imgsz: int | None = None,
    device: str | None = None,
) -> Predicted:
    """Run the weights `model` on pictures, or folders of them. Write `out/drawn/` and `out/createml/`.

    With `text`, the model must know characters, and `out/readings.tsv` is written too.
    """
    require("train")
    if not 0 <= conf <= 1:
        raise UsageError("--conf is a confidence from 0 to 1, such as 0.25.")
    weights, target = weights_file(model), Path(out)
    places = [images] if isinstance(images, str | os.PathLike) else images
    files = list(dict.fromkeys(file for place in places for file in pictures_in(Path(place), "images")))
    if any(file.resolve().is_relative_to(target.resolve()) for file in files):
        raise SynthdetError(f"{target} holds some of the images to read. Choose another folder with --out.")

    with staged(target, ExportMetadata("predictions")) as folder, open_trainer() as trainer:
        info = trainer.describe(weights)
        if info.task == "classify":
            raise SynthdetError(f"{model} is a classifier, which finds no boxes. Give a detector's weights.")
        if text:
            check_reads_text(weights, info)
        inference = Inference(imgsz, device, conf)
        detections = {file: list(trainer.predict(weights, np.asarray(read_rgb(file)), inference)) for file in files}
        (folder / LISTING.parent).mkdir()
        names = SafeNames()
        annotations = [
            _write(file, names.claim(file.stem), found, info.classes, folder) for file, found in detections.items()
        ]
        with (folder / LISTING).open("w", newline="\n") as stream:
            write_createml(annotations, stream)
        made = Predicted(target, detections)
        if text:
            (folder / "readings.tsv").write_bytes(made.table.encode(errors="replace"))
    return made


def _write(file: Path, stem: str, found: list[Object], classes: tuple[str, ...], folder: Path) -> Annotation:
    picture, marks = read_rgb(file), []
    for each in found:
        number = classes.index(each.label)
        marks.append(Mark(each.box, f"{drawable(each.label, number)} {each.confidence:.2f}", class_colour(number)))
    save_signed(marked(picture, marks), folder / "drawn" / f"{stem}.jpg")
    # Quarters are exact in binary, so the JSON gets short numbers.
    objects = tuple(Object(label, Box(*(round(4 * edge) / 4 for edge in box))) for label, box, *_ in found)
    return Annotation(copy_image(file, folder / LISTING.parent, stem), *picture.size, objects)

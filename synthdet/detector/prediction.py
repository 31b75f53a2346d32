"""`predict`: detections drawn on images and videos, and written as labels to correct."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
from PIL import Image
from tqdm import tqdm

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.arrays import Pixels
from synthdet.core.decode import read_bgr
from synthdet.core.drawing import Mark, caption_for, class_colour, marked, save_signed
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import StrPath, check_room
from synthdet.core.names import SafeNames
from synthdet.core.tables import tsv_row
from synthdet.core.video import frame_count, frame_rate, frames_of, is_video
from synthdet.dataset.export_folder import ExportMetadata, staged
from synthdet.detector.models import open_runner
from synthdet.detector.real import check_reads_text
from synthdet.detector.runner import DEFAULT_CONFIDENCE, Detections, Inference, Runner
from synthdet.detector.scoring.matching import confidence_of
from synthdet.detector.scoring.reading import Text, text_of
from synthdet.detector.video_writer import VideoWriter
from synthdet.formats.createml import write_createml
from synthdet.formats.exporting import JPEG_QUALITY, copy_image
from synthdet.sources.folders import pictures_in

DRAWN, LABELLED = "drawn", "createml"
CONFIDENCE_DECIMALS = 3


@dataclass(frozen=True)
class Predicted:
    folder: Path
    detections: dict[Path, list[Object]]
    """By the image as it was given. The frames of `clip.mp4` are `clip.mp4#0`, `clip.mp4#1` and so on."""

    @property
    def texts(self) -> dict[Path, Text]:
        """What each image says, if the classes are characters."""
        return {file: text_of(found) for file, found in self.detections.items()}

    @property
    def table(self) -> str:
        """A line for each image: its file, its text and the confidence, with tabs between."""
        return "".join(tsv_row(str(file), text, f"{confidence:.3f}") for file, (text, confidence) in self.texts.items())


def predict(
    model: StrPath,
    images: StrPath | Iterable[StrPath],
    out: StrPath = "predictions",
    *,
    text: bool = False,
    conf: float = DEFAULT_CONFIDENCE,
    imgsz: int | None = None,
    device: str | None = None,
) -> Predicted:
    """Run `model` on pictures, videos, or folders of them. Write `out/drawn/` and `out/createml/`.

    With `text`, the model must know characters, and `out/readings.tsv` is written too.
    """
    target = Path(out)
    if not 0 <= conf <= 1:
        raise UsageError("--conf is a confidence from 0 to 1, such as 0.25.")
    files = _files_in([images] if isinstance(images, str | os.PathLike) else images, target)

    with open_runner(model, imgsz) as runner, staged(target, ExportMetadata("predictions")) as folder:
        info = runner.info
        if info.task == "classify":
            raise SynthdetError(f"{model} is a classifier, which gives no bounding boxes. Give a detector.")
        if text:
            check_reads_text(info.classes, model)

        predictor = _Predictor(runner, Inference(imgsz, device, conf), folder)
        for are_videos, run in groupby(files, is_video):
            if are_videos:
                for file in run:
                    predictor.add_video(file)
            else:
                predictor.add_pictures(list(run))
        predictor.write_labels()
        made = Predicted(target, predictor.detections)
        if text:
            (folder / "readings.tsv").write_bytes(made.table.encode(errors="replace"))
    return made


def _files_in(places: Iterable[StrPath], target: Path) -> list[Path]:
    files = list(dict.fromkeys(file for place in places for file in pictures_in(Path(place), "images", videos=True)))
    if any(file.resolve().is_relative_to(target.resolve()) for file in files):
        raise SynthdetError(f"{target} holds some of the images to read. Choose another folder with --out.")
    return files


class _Predictor:
    """Runs the model on pictures and videos, and fills the output folder."""

    def __init__(self, runner: Runner, inference: Inference, folder: Path):
        self._runner, self._inference = runner, inference
        self._drawn, self._labelled = folder / DRAWN, folder / LABELLED
        self._drawn.mkdir()
        self._labelled.mkdir()
        self._names = SafeNames()
        self._annotations: list[Annotation] = []
        self.detections: dict[Path, list[Object]] = {}

    def add_pictures(self, files: list[Path]) -> None:
        progress = tqdm(files, unit="file", delay=1, leave=False, disable=None)
        for file, (bgr, found) in zip(progress, self._with_detections(map(read_bgr, files)), strict=True):
            stem = self._names.claim(file.stem)
            drawn = self._add(file, bgr, found, copy_image(file, self._labelled, stem))
            save_signed(drawn, self._drawn / f"{stem}.jpg")

    def add_video(self, file: Path) -> None:
        with VideoWriter(self._drawn / f"{self._names.claim(file.stem)}.mp4", frame_rate(file)) as video:
            frames = tqdm(frames_of(file), file.name, unit="frame", delay=1, leave=False, disable=None)
            for number, (bgr, found) in enumerate(self._with_detections(frames)):
                copy = self._names.claim(f"{file.stem}-{number:06d}") + ".jpg"
                jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
                (self._labelled / copy).write_bytes(jpeg.data)
                if number == 0:
                    count = frame_count(file)
                    check_room(self._labelled, count * jpeg.size, count)
                video.write(self._add(file.with_name(f"{file.name}#{number}"), bgr, found, copy))

    def write_labels(self) -> None:
        write_createml(self._annotations, self._labelled)

    def _with_detections(self, images: Iterable[Pixels]) -> Iterator[tuple[Pixels, Detections]]:
        waiting: deque[Pixels] = deque()  # not `tee`, which would hold on to dozens of images

        def read() -> Iterator[Pixels]:
            for image in images:
                waiting.append(image)
                yield image

        return ((waiting.popleft(), found) for found in self._runner.detect(read(), self._inference))

    def _add(self, source: Path, bgr: Pixels, found: Detections, copy: str) -> Image.Image:
        """Record the image's detections under the name of its `copy`, and return it with them drawn."""
        self.detections[source] = list(found)
        self._annotations.append(Annotation(copy, bgr.shape[1], bgr.shape[0], tuple(map(rounded, found))))
        return marked(bgr, map(self._mark, found))

    def _mark(self, detection: Object) -> Mark:
        number = self._runner.info.classes.index(detection.label)
        caption = f"{caption_for(detection.label, number)} {confidence_of(detection):.2f}"
        return Mark(detection.box, caption, class_colour(number))


def rounded(detection: Object) -> Object:
    """To quarters of a pixel, which are exact in binary, so that the JSON gets short numbers."""
    box = Box(*(round(4 * edge) / 4 for edge in detection.box))
    return Object(detection.label, box, confidence=round(confidence_of(detection), CONFIDENCE_DECIMALS))

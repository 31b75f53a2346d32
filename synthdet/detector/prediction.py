"""`predict`: detections drawn on images and videos, counted, and written as labels to correct."""

import csv
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
from PIL import Image
from tqdm import tqdm

from synthdet.core.annotations import Annotation, Object
from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.imaging.drawing import save_signed
from synthdet.core.imaging.video import Video, frames_of, is_video
from synthdet.core.system.files import StrPath, check_room, tsv_row
from synthdet.core.system.names import SafeNames
from synthdet.dataset.export_folder import ExportMetadata, staged
from synthdet.detector.data.real import check_reads_text
from synthdet.detector.detector import Detector
from synthdet.detector.inference.detections import Detections
from synthdet.detector.scoring.matching import confidence_of
from synthdet.detector.scoring.reading import Text, text_of
from synthdet.detector.video_writer import VideoWriter
from synthdet.formats.write.createml import write_createml
from synthdet.formats.write.exporting import JPEG_QUALITY, copy_image
from synthdet.sources.folders import pictures_in

DRAWN, LABELLED, COUNTS = "drawn", "createml", "counts.csv"
CONFIDENCE_DECIMALS = 6  # enough to keep the order of the detections, on which mAP depends


@dataclass(frozen=True)
class Predicted:
    folder: Path
    detections: dict[Path, list[Object]]
    """By the image as it was given. The frames of `clip.mp4` are `clip.mp4#0`, `clip.mp4#1` and so on."""
    conf: float
    """The threshold that they passed."""
    has_text: bool = False

    @property
    def texts(self) -> dict[Path, Text]:
        """What each image says, if the classes are characters."""
        return {file: text_of(found) for file, found in self.detections.items()}

    @property
    def table(self) -> str:
        """A line for each image: its file, its text and the confidence, with tabs between."""
        return "".join(tsv_row(str(file), text, f"{confidence:.3f}") for file, (text, confidence) in self.texts.items())


@checked
def predict(
    model: StrPath,
    images: StrPath | Iterable[StrPath],
    out: StrPath = "predictions",
    *,
    text: bool = False,
    conf: float | None = None,
    imgsz: int | None = None,
    device: str | int | None = None,
) -> Predicted:
    """Run `model` on pictures, videos, or folders of them. Write `drawn/`, `createml/` and `counts.csv` in `out`.

    With `text`, the model must know characters, and `out/readings.tsv` is written too. A reader implies it.
    """
    target = Path(out)
    files = _files_in([images] if isinstance(images, str | os.PathLike) else images, target)
    detector = Detector(model, conf=conf, imgsz=imgsz, device=device)
    text = text or bool(detector.description.reader)
    if text:
        check_reads_text(detector.classes, model)

    with staged(target, ExportMetadata("predictions")) as folder:
        predictor = _Predictor(detector, folder)
        for file in tqdm(files, unit="file", delay=1, leave=False, disable=None):
            if is_video(file):
                predictor.add_video(Video.open(file))
            else:
                predictor.add_picture(file)
        write_createml(predictor.annotations, folder / LABELLED)
        made = Predicted(target, predictor.detections, detector.conf, text)
        _write_counts(made.detections, detector.classes, folder / COUNTS)
        if text:
            (folder / "readings.tsv").write_bytes(made.table.encode(errors="replace"))
    return made


def as_labels(found: Detections, image: str) -> Annotation:
    """Detections as they are written for a labelling tool."""
    objects = (each._replace(confidence=round(confidence_of(each), CONFIDENCE_DECIMALS)) for each in found.objects)
    return Annotation(image, found.pixels.shape[1], found.pixels.shape[0], tuple(objects))


def _files_in(places: Iterable[StrPath], target: Path) -> list[Path]:
    places = list(places)
    if not all(isinstance(place, str | os.PathLike) for place in places):
        raise UsageError("`predict` takes the paths of pictures and videos. Give images in memory to a `Detector`.")
    files = list(dict.fromkeys(file for place in places for file in pictures_in(Path(place), "images", videos=True)))
    if any(file.resolve().is_relative_to(target.resolve()) for file in files):
        raise SynthdetError(f"{target} holds some of the images to read. Choose another folder with --out.")
    return files


def _write_counts(detections: dict[Path, list[Object]], classes: Sequence[str], file: Path) -> None:
    with file.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["image", *classes])
        for image, found in detections.items():
            counts = Counter(each.label for each in found)
            table.writerow([image, *(counts[name] for name in classes)])


class _Predictor:
    """Runs the detector on pictures and videos, and fills the output folder with their images."""

    def __init__(self, detector: Detector, folder: Path):
        self._detector = detector
        self._drawn, self._labelled = folder / DRAWN, folder / LABELLED
        self._drawn.mkdir()
        self._labelled.mkdir()
        self._names = SafeNames()
        self.annotations: list[Annotation] = []
        self.detections: dict[Path, list[Object]] = {}

    def add_picture(self, file: Path) -> None:
        found, stem = self._detector(file), self._names.claim(file.stem)
        self._record(file, found, copy_image(file, self._labelled, stem))
        save_signed(Image.fromarray(found.drawn()), self._drawn / f"{stem}.jpg")

    def add_video(self, video: Video) -> None:
        file = video.file
        with VideoWriter(self._drawn / f"{self._names.claim(file.stem)}.mp4", video) as writer:
            frames = tqdm(frames_of(file), file.name, video.count, unit="frame", delay=1, leave=False, disable=None)
            for number, bgr in enumerate(frames):
                copy = self._names.claim(f"{file.stem}-{number:06d}") + ".jpg"
                jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
                (self._labelled / copy).write_bytes(jpeg.data)
                if number == 0:
                    check_room(self._labelled, video.count * jpeg.size, video.count)
                found = self._detector(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
                self._record(file.with_name(f"{file.name}#{number}"), found, copy)
                writer.write(found.drawn())

    def _record(self, source: Path, found: Detections, copy: str) -> None:
        self.detections[source] = found.objects
        self.annotations.append(as_labels(found, copy))

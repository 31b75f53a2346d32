"""`evaluate`: a detector's score on the user's own labelled images."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Unpack

from tqdm import tqdm

from synthdet.core.annotations import Annotation, Object
from synthdet.core.arguments import checked
from synthdet.core.system.files import StrPath, tsv_row
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import ExportMetadata, staged
from synthdet.detector.data.leaks import notice_if_trained_on
from synthdet.detector.data.real import Real, check_outside, check_scorable, image_files, open_real, scorable_by
from synthdet.detector.data.truth import Transcripts
from synthdet.detector.detector import Detector
from synthdet.detector.evaluation_page import write_page
from synthdet.detector.scoring.average_precision import box_scores
from synthdet.detector.scoring.reading import text_of
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.scoring.text import TextScores, errors_in, text_scores
from synthdet.detector.trainer import TrainingJob
from synthdet.formats.masks import extent
from synthdet.formats.opening import ReadOptions
from synthdet.formats.outlines import oriented_box

LEAST_CONFIDENCE = 0.001  # mAP takes in the whole curve of precision and recall


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    """Holds report.html, scores.json, and the pictures of the worst mistakes."""
    images: int
    scores: Scores


@dataclass(frozen=True)
class TextEvaluation:
    folder: Path
    """Holds scores.json, and mistakes.tsv: each misread file, its truth and its reading."""
    images: int
    scores: TextScores


@checked
def evaluate(
    model: StrPath,
    real: StrPath,
    out: StrPath = "evaluation",
    *,
    imgsz: int | None = None,
    device: str | int | None = None,
    **read_options: Unpack[ReadOptions],
) -> Evaluation | TextEvaluation:
    """Score `model` on the labelled folder `real`. Classes are matched by name.

    If `real` holds `images/` and `truth.tsv`, the model's reading of the text is scored.
    """
    detector = Detector(model, imgsz=imgsz, device=device)
    is_reader = detector.description.reader is not None
    images = open_real(Path(real), read_options, is_reader)
    check_outside(Path(out), images.images)
    notice_if_trained_on(images, detector.file)
    check_scorable(images, detector.description.task)
    return score(detector, scorable_by(images, detector.classes, model, is_reader), Path(out))


def score(detector: Detector, real: Real, out: Path) -> Evaluation | TextEvaluation:
    """Write the scores and the mistakes in `out`."""
    with staged(out, ExportMetadata("evaluation")) as folder:
        made: Evaluation | TextEvaluation
        if isinstance(real, Transcripts):
            made = TextEvaluation(out, len(real.texts), _score_text(detector, real, folder))
        else:
            made = Evaluation(out, real.count, _score_boxes(detector, real, folder))
        _write_scores(folder, detector.file.resolve(), real.root, made.images, made.scores)
    return made


def validate(detector: Detector, job: TrainingJob) -> Scores | TextScores:
    """The scores on the job's valid split, or on an even sample of a large one."""
    annotations = job.valid.sample(job.schedule.validation_images)
    if job.settings.is_reader:
        truth = Transcripts.of(job.valid, annotations)
        return text_scores(truth.texts.values(), _read(detector, truth).values(), detector.classes)
    files = [job.valid.images / each.image for each in annotations]
    detections = _detect(detector, files, LEAST_CONFIDENCE, job.schedule.imgsz)
    is_oriented = job.settings.task == "obb"
    objects = [_around_oriented_boxes(each) if is_oriented else each.objects for each in annotations]
    return box_scores(objects, detections, detector.classes)


def _around_oriented_boxes(annotation: Annotation) -> list[Object]:
    """A model for oriented boxes gives the upright box around each, which is larger than the object's own."""
    objects = []
    for each in annotation.objects:
        if each.mask:
            corners = oriented_box(each.mask, annotation.width, annotation.height, each.angle)
            each = each._replace(box=extent([corners]))
        objects.append(each)
    return objects


def _detect(detector: Detector, files: Sequence[Path], conf: float, imgsz: int | None = None) -> list[list[Object]]:
    progress = tqdm(files, "Scoring", unit="image", delay=1, leave=False, disable=None)
    return [detector(file, conf=conf, imgsz=imgsz).objects for file in progress]


def _score_boxes(detector: Detector, real: Dataset, folder: Path) -> Scores:
    detections = _detect(detector, image_files(real), LEAST_CONFIDENCE)
    scores = box_scores([each.objects for each in real.annotations()], detections, real.classes)
    write_page(real, detections, scores, detector.file, folder)
    return scores


def _read(detector: Detector, real: Transcripts) -> dict[Path, str]:
    detections = _detect(detector, image_files(real), detector.conf)
    return {file: text_of(found).text for file, found in zip(real.texts, detections, strict=True)}


def _score_text(detector: Detector, real: Transcripts, folder: Path) -> TextScores:
    classes, readings = detector.classes, _read(detector, real)
    mistakes = [
        tsv_row(file.relative_to(real.images).as_posix(), truth, readings[file])
        for file, truth in real.texts.items()
        if errors_in(readings[file], truth, classes)
    ]
    (folder / "mistakes.tsv").write_bytes("".join(mistakes).encode(errors="replace"))
    return text_scores(real.texts.values(), readings.values(), classes)


def _write_scores(folder: Path, model: Path, real: Path, images: int, scores: Scores | TextScores) -> None:
    record = {"model": str(model), "real": str(real), "images": images, **asdict(scores)}
    record.pop("curves", None)
    (folder / "scores.json").write_text(json.dumps(record, indent=1))

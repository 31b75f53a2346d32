"""`evaluate`: a detector's score on the user's own labelled images."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Unpack

from tqdm import tqdm

from synthdet.core.annotations import Annotation, Object
from synthdet.core.decode import read_bgr
from synthdet.core.files import StrPath
from synthdet.core.sampling import evenly_spaced, picked
from synthdet.core.tables import tsv_row
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import ExportMetadata, staged
from synthdet.detector.leaks import notice_if_trained_on
from synthdet.detector.mistakes import draw_mistakes
from synthdet.detector.models import open_runner
from synthdet.detector.real import Real, check_outside, check_scorable, image_files, open_real, scorable_by
from synthdet.detector.runner import DEFAULT_CONFIDENCE, Detections, Inference, Runner
from synthdet.detector.scoring.average_precision import box_scores
from synthdet.detector.scoring.matching import confidence_of
from synthdet.detector.scoring.reading import text_of
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.scoring.text import TextScores, errors_in, text_scores
from synthdet.detector.trainer import TrainingJob
from synthdet.detector.truth import Transcripts
from synthdet.formats.masks import extent
from synthdet.formats.opening import Reading
from synthdet.formats.outlines import oriented_box

LEAST_CONFIDENCE = 0.001  # mAP takes in the whole curve of precision and recall


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    """Holds scores.json, and the pictures of the worst mistakes."""
    images: int
    scores: Scores


@dataclass(frozen=True)
class TextEvaluation:
    folder: Path
    """Holds scores.json, and mistakes.tsv: each misread file, its truth and its reading."""
    images: int
    scores: TextScores


def evaluate(
    model: StrPath,
    real: StrPath,
    out: StrPath = "evaluation",
    *,
    imgsz: int | None = None,
    device: str | None = None,
    **reading: Unpack[Reading],
) -> Evaluation | TextEvaluation:
    """Score `model` on the labelled folder `real`. Classes are matched by name.

    If `real` holds `images/` and `truth.tsv`, the model's reading of the text is scored.
    """
    with open_runner(model, imgsz) as runner:
        file, images = Path(model).resolve(), open_real(Path(real), reading)
        check_outside(Path(out), images.images)
        notice_if_trained_on(images, file)
        check_scorable(images, runner.info.task)
        return score(runner, file, scorable_by(images, runner.info.classes, model), Path(out), Inference(imgsz, device))


def score(runner: Runner, model: Path, real: Real, out: Path, inference: Inference) -> Evaluation | TextEvaluation:
    """Write the scores and the mistakes in `out`. `model` is the runner's file."""
    with staged(out, ExportMetadata("evaluation")) as folder:
        made: Evaluation | TextEvaluation
        if isinstance(real, Transcripts):
            made = TextEvaluation(out, len(real.texts), _score_text(runner, real, folder, inference))
        else:
            made = Evaluation(out, real.count, _score_boxes(runner, real, folder, inference))
        _write_scores(folder, model, real.root, made.images, made.scores)
    return made


def validate(runner: Runner, job: TrainingJob, inference: Inference) -> Scores:
    """The scores on the job's valid split, or on an even sample of a large one."""
    sample = evenly_spaced(range(job.valid.count), job.schedule.validation_images)
    annotations = picked(job.valid.annotations(), sample)
    files = [job.valid.images / each.image for each in annotations]
    detections = _detect(runner, files, replace(inference, confidence=LEAST_CONFIDENCE))
    is_oriented = job.settings.task == "obb"
    truth = [_around_oriented_boxes(each) if is_oriented else each.objects for each in annotations]
    return box_scores(truth, detections, runner.info.classes)


def _around_oriented_boxes(annotation: Annotation) -> list[Object]:
    """A model for oriented boxes gives the upright box around each, which is larger than the object's own."""
    objects = []
    for each in annotation.objects:
        if each.mask:
            corners = oriented_box(each.mask, annotation.width, annotation.height, each.angle)
            each = each._replace(box=extent([corners]))
        objects.append(each)
    return objects


def _detect(runner: Runner, files: Sequence[Path], inference: Inference) -> list[Detections]:
    progress = tqdm(files, "Scoring", unit="image", delay=1, leave=False, disable=None)
    return list(runner.detect(map(read_bgr, progress), inference))


def _score_boxes(runner: Runner, real: Dataset, folder: Path, inference: Inference) -> Scores:
    detections = _detect(runner, image_files(real), replace(inference, confidence=LEAST_CONFIDENCE))
    confident = [[each for each in found if confidence_of(each) >= DEFAULT_CONFIDENCE] for found in detections]
    draw_mistakes(real, confident, folder)
    return box_scores([each.objects for each in real.annotations()], detections, real.classes)


def _score_text(runner: Runner, real: Transcripts, folder: Path, inference: Inference) -> TextScores:
    classes, detections = runner.info.classes, _detect(runner, image_files(real), inference)
    readings = {file: text_of(found).text for file, found in zip(real.texts, detections, strict=True)}
    mistakes = [
        tsv_row(file.relative_to(real.images).as_posix(), truth, readings[file])
        for file, truth in real.texts.items()
        if errors_in(readings[file], truth, classes)
    ]
    (folder / "mistakes.tsv").write_bytes("".join(mistakes).encode(errors="replace"))
    return text_scores(real.texts.values(), readings.values(), classes)


def _write_scores(folder: Path, model: Path, real: Path, images: int, scores: Scores | TextScores) -> None:
    record = {"model": str(model), "real": str(real), "images": images, **asdict(scores)}
    (folder / "scores.json").write_text(json.dumps(record, indent=1))

"""`evaluate`: a detector's score on the user's own labelled images."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Unpack

from synthdet.core.decode import read_bgr
from synthdet.core.files import StrPath
from synthdet.core.tables import tsv_row
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import ExportMetadata, staged
from synthdet.detector.leaks import notice_if_trained_on
from synthdet.detector.mistakes import draw_mistakes
from synthdet.detector.models import check_imgsz, model_file
from synthdet.detector.real import Real, check_outside, check_scorable, open_real, scorable_by
from synthdet.detector.scoring.reading import text_of
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.scoring.text import TextScores, errors_in, text_scores
from synthdet.detector.trainer import Inference, Trainer, open_trainer
from synthdet.detector.truth import Transcripts
from synthdet.formats.opening import Reading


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
    file, images = model_file(model), open_real(Path(real), reading)
    check_outside(Path(out), images.images)
    notice_if_trained_on(images, file)
    with open_trainer() as trainer:
        info = trainer.describe(file)
        check_imgsz(model, info, imgsz)
        check_scorable(images, info.task)
        return score(trainer, file, scorable_by(images, info.classes, model), Path(out), Inference(imgsz, device))


def score(trainer: Trainer, model: Path, real: Real, out: Path, inference: Inference) -> Evaluation | TextEvaluation:
    with staged(out, ExportMetadata("evaluation")) as folder:
        if isinstance(real, Transcripts):
            return TextEvaluation(out, len(real.texts), _score_text(trainer, model, real, folder, inference))
        return Evaluation(out, real.count, _score_boxes(trainer, model, real, folder, inference))


def _score_boxes(trainer: Trainer, model: Path, real: Dataset, folder: Path, inference: Inference) -> Scores:
    validation = trainer.validate(model, real, inference)
    _write_scores(folder, model, real.root, real.count, validation.scores)
    draw_mistakes(real, validation.detections, folder)
    return validation.scores


def _score_text(trainer: Trainer, model: Path, real: Transcripts, folder: Path, inference: Inference) -> TextScores:
    classes = trainer.describe(model).classes
    detections = trainer.predict(model, map(read_bgr, real.texts), inference)
    readings = {file: text_of(found).text for file, found in zip(real.texts, detections, strict=True)}
    scores = text_scores(real.texts.values(), readings.values(), classes)
    _write_scores(folder, model, real.root, len(real.texts), scores)
    mistakes = [
        tsv_row(file.relative_to(real.images).as_posix(), truth, readings[file])
        for file, truth in real.texts.items()
        if errors_in(readings[file], truth, classes)
    ]
    (folder / "mistakes.tsv").write_bytes("".join(mistakes).encode(errors="replace"))
    return scores


def _write_scores(folder: Path, model: Path, real: Path, images: int, scores: Scores | TextScores) -> None:
    record = {"model": str(model), "real": str(real), "images": images, **asdict(scores)}
    (folder / "scores.json").write_text(json.dumps(record, indent=1))

"""`evaluate`: a detector's score on the user's own labelled images."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from synthdet.core.annotations import Object
from synthdet.core.decode import read_rgb
from synthdet.core.extras import require
from synthdet.core.files import StrPath
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.export_folder import ExportMetadata, staged
from synthdet.detector.mistakes import draw_mistakes
from synthdet.detector.models import check_reads_text, check_scorable, weights_file
from synthdet.detector.real import check_outside, image_files, with_classes
from synthdet.detector.scoring.reading import text_of
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.scoring.text import TextScores, errors_in, text_scores
from synthdet.detector.trainer import Inference, Trainer, open_trainer
from synthdet.detector.truth import TRUTH, read_truth
from synthdet.formats.opening import Reading, open_dataset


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
    require("train")
    weights, inference = weights_file(model), Inference(imgsz, device)
    if Path(real, TRUTH).is_file():
        truth = read_truth(Path(real))
        check_outside(Path(out), Path(real, "images"))
        with open_trainer() as trainer:
            return score_text(trainer, weights, Path(real), truth, Path(out), inference)
    dataset = open_dataset(real, **reading)
    check_outside(Path(out), dataset.images)
    with open_trainer() as trainer:
        info = trainer.describe(weights)
        check_scorable(info.task)
        return score_boxes(trainer, weights, with_classes(dataset, info.classes), Path(out), inference)


def score_boxes(trainer: Trainer, model: Path, real: Dataset, out: Path, inference: Inference) -> Evaluation:
    with staged(out, ExportMetadata("evaluation")) as folder:
        scores = trainer.validate(model, real, inference)
        _write_scores(folder, model, real.root, real.count, scores)
        detections = [_detect(trainer, model, file, inference) for file in image_files(real)]
        draw_mistakes(real, detections, folder)
    return Evaluation(out, real.count, scores)


def score_text(
    trainer: Trainer, model: Path, real: Path, truth: dict[Path, str], out: Path, inference: Inference
) -> TextEvaluation:
    info = trainer.describe(model)
    check_reads_text(model, info)
    with staged(out, ExportMetadata("evaluation")) as folder:
        readings = {file: text_of(_detect(trainer, model, file, inference)).text for file in truth}
        scores = text_scores(truth.values(), readings.values(), info.classes)
        _write_scores(folder, model, real, len(truth), scores)
        misread = [file for file in truth if errors_in(readings[file], truth[file], info.classes)]
        rows = "".join(f"{file.name}\t{truth[file]}\t{readings[file]}\n" for file in misread)
        (folder / "mistakes.tsv").write_bytes(rows.encode(errors="replace"))
    return TextEvaluation(out, len(truth), scores)


def _detect(trainer: Trainer, model: Path, file: Path, inference: Inference) -> tuple[Object, ...]:
    return trainer.predict(model, np.asarray(read_rgb(file)), inference)


def _write_scores(folder: Path, model: Path, real: Path, images: int, scores: Scores | TextScores) -> None:
    record = {"model": str(model), "real": str(real), "images": images, **asdict(scores)}
    (folder / "scores.json").write_text(json.dumps(record, indent=1))

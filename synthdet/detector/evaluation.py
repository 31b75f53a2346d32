"""`evaluate`: a detector's score on the user's own labelled images."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from synthdet.core.errors import SynthdetError
from synthdet.core.extras import require
from synthdet.core.files import StrPath
from synthdet.dataset.export_folder import Receipt, staged
from synthdet.detector.lines import check_reads, text_of
from synthdet.detector.mistakes import draw_mistakes
from synthdet.detector.real import check_outside, lay_out, matched
from synthdet.detector.results import Scores
from synthdet.detector.session import Backend, session, weights_file
from synthdet.detector.transcripts import TRUTH, TextScores, bare, read_truth, text_scores
from synthdet.formats.opening import Dataset, Reading, open_dataset
from synthdet.formats.yolo import Task, write_data_yaml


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
    """Score the weights `model` on the YOLO or CreateML folder `real`. Classes are matched by name.

    If `real` holds `images/` and `truth.tsv`, the model's reading of the text is scored.
    """
    require("train")
    if Path(real, TRUTH).is_file():
        return _score_text(weights_file(model), Path(real), Path(out), {"imgsz": imgsz, "device": device})
    weights, dataset = weights_file(model), open_dataset(real, **reading)
    check_outside(Path(out), dataset.images)
    with session() as backend:
        facts, arguments = (
            backend("facts", str(weights)),
            backend("checked_arguments", {"imgsz": imgsz, "device": device}),
        )
        check_scorable(facts.task)
        return score(backend, weights, facts.task, matched(dataset, facts.classes), Path(out), arguments)


def _score_text(weights: Path, real: Path, out: Path, arguments: dict[str, Any]) -> TextEvaluation:
    truth = read_truth(real)
    check_outside(out, real / "images")
    with staged(out, Receipt("evaluation")) as folder, session() as backend:
        check_reads(weights, classes := backend("facts", str(weights)).classes)
        found = backend("detect", str(weights), list(truth), backend("checked_arguments", arguments))
        readings = {file: text_of(each).text for file, each in zip(truth, found, strict=True)}
        scores = text_scores(truth, readings, classes)
        record = {"model": str(weights), "real": str(real), "images": len(truth), **asdict(scores)}
        (folder / "scores.json").write_text(json.dumps(record, indent=1))
        wrong = [file for file in truth if bare(truth[file], classes) != bare(readings[file], classes)]
        rows = "".join(f"{file.name}\t{truth[file]}\t{readings[file]}\n" for file in wrong)
        (folder / "mistakes.tsv").write_bytes(rows.encode(errors="replace"))
    return TextEvaluation(out, len(truth), scores)


def check_scorable(task: str) -> None:
    if task not in ("detect", "segment"):
        raise SynthdetError(f"Real images are scored on upright boxes, which {task} models lack. Use a detect model.")


def score(
    backend: Backend, weights: Path, task: Task, real: Dataset, out: Path, arguments: dict[str, Any]
) -> Evaluation:
    with staged(out, Receipt("evaluation")) as folder, TemporaryDirectory(prefix="synthdet-") as name:
        scratch = Path(name)
        images = str(lay_out(real, scratch, task))
        data = write_data_yaml(scratch, {"train": images, "val": images}, real.classes)
        scores: Scores = backend("validate", str(weights), {"data": str(data), "project": name, **arguments})
        record = {"model": str(weights), "real": str(real.root), "images": real.count, **asdict(scores)}
        (folder / "scores.json").write_text(json.dumps(record, indent=1))
        files = [real.images / each.image for each in real.annotations()]
        draw_mistakes(real, backend("detect", str(weights), files, arguments), folder)
    return Evaluation(out, real.count, scores)

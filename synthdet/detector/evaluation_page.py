"""The page that `evaluate` writes: precision-recall curves, a confusion matrix and the worst mistakes."""

from collections.abc import Sequence
from pathlib import Path

from synthdet.core.annotations import Object
from synthdet.core.imaging.drawing import css_colour
from synthdet.dataset.dataset import Dataset
from synthdet.detector.mistakes import draw_mistakes
from synthdet.detector.scoring.matching import confidence_of, confusions
from synthdet.detector.scoring.scores import Scores
from synthdet.show.page import rendered

PAGE = "report.html"
MOST_CLASSES, MOST_IN_MATRIX = 200, 40  # those that score lowest


def write_page(
    real: Dataset, detections: Sequence[Sequence[Object]], scores: Scores, model: Path, folder: Path
) -> None:
    """With the sheets of mistakes beside it. The matrix and the mistakes are at the best threshold."""
    confident = [[each for each in found if confidence_of(each) >= scores.threshold] for found in detections]
    confused = confusions((each.objects for each in real.annotations()), confident)
    involved = {name for pair in confused for name in pair}
    worst_first = sorted(scores.classes, key=lambda name: scores.classes[name].map50)
    in_matrix = dict.fromkeys([*worst_first, *(name for name in real.classes if name in involved)])
    page = rendered(
        "evaluation.html",
        model=model,
        real=real,
        scores=scores,
        names=worst_first[:MOST_CLASSES],
        colours={name: css_colour(number) for number, name in enumerate(real.classes)},
        in_matrix=sorted(list(in_matrix)[:MOST_IN_MATRIX], key=real.classes.index),
        matrix_classes=len(in_matrix),
        confused=confused,
        mistakes=draw_mistakes(real, confident, folder),
    )
    (folder / PAGE).write_bytes(page.encode())

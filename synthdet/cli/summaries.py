"""What each command says when it is done."""

from __future__ import annotations

import os
import shlex
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from synthdet.errors import counted

if TYPE_CHECKING:
    from synthdet.detector.evaluation import Evaluation, TextEvaluation
    from synthdet.detector.prediction import Predicted
    from synthdet.detector.results import Score, Scores
    from synthdet.detector.training import Trained
    from synthdet.formats.exporting import Exported
    from synthdet.generation import Generated
    from synthdet.show.page import Report

FLAT_ADVICE = (
    "Flat colours suit a first try. For camera images use --config photo (0.82 mAP50 on real road signs,\n"
    "against 0.24); for screenshots and games, --config screen."
)
FLAT_TEXT_ADVICE = "Flat colours suit a first try. For real images use --config glyphs, or --config plates for lines."


def typed(path: Path) -> str:
    """As it must be typed in a shell."""
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def generated(made: Generated, suggest_next: bool) -> str:
    kept = made.images - made.new_images
    contents = f"{counted(made.objects, 'object')} of {counted(len(made.classes), 'class')}"
    already = f" ({kept:,} were there already)" if kept else ""
    lines = [f"{counted(made.images, 'image')} with {contents} in {made.folder / 'createml'}{already}."]
    losses = {"shrunk to fit": made.shrunk, "left out for lack of room or contrast": made.left_out}
    if said := [f"{counted(number, 'object')} {how}" for how, number in losses.items() if number]:
        lines.append(f"{', and '.join(said)}. A lower --objects or --object-size makes room.")
    if made.recipe.background.kind == "colour" and not made.recipe.backgrounds:
        lines.append(FLAT_TEXT_ADVICE if made.recipe.is_text else FLAT_ADVICE)
    if suggest_next:
        lines.append(f"Next: synthdet to-yolo {typed(made.folder)}")
    return "\n".join(lines)


def exported(made: Exported) -> str:
    splits = ", ".join(f"{count:,} {split}" for split, count in made.images.items())
    return (
        f"{counted(sum(made.images.values()), 'image')} ({splits}) with {counted(made.objects, 'object')} of "
        f"{counted(len(made.classes), 'class')} in {made.folder}."
    )


def reported(made: Report) -> str:
    findings = [f"{each.title}. {each.text} {each.flags}".strip() for each in made.findings]
    return "\n".join([*findings, f"Wrote {made.file}"])


def trained(made: Trained) -> str:
    own = "synthetic" if made.is_synthetic else "validation"
    lines = [_table({own: made.validation} | ({"real": made.real.scores} if made.real else {})), ""]
    if made.real:
        lines.append(f"Scores on the real images, and their worst mistakes: {made.real.folder}")
    elif made.is_synthetic:
        lines.append("This score is on synthetic images, and says little about real ones. To find out, label a few:")
        lines.append(f"  synthdet evaluate {typed(made.weights)} --real DIR")
    return "\n".join([*lines, f"Weights: {made.weights}"])


def evaluated(made: Evaluation | TextEvaluation) -> str:
    from synthdet.detector.evaluation import TextEvaluation

    if isinstance(made, TextEvaluation):
        return (
            f"{counted(made.images, 'image')}: {made.scores.exact:.1%} read exactly, character error rate "
            f"{made.scores.cer:.1%}.\nscores.json and mistakes.tsv: {made.folder}"
        )
    table = _table({counted(made.images, "real image"): made.scores})
    return f"{table}\n\nscores.json, and pictures of the worst mistakes: {made.folder}"


def predicted(made: Predicted) -> str:
    found = counted(sum(map(len, made.detections.values())), "object")
    return (
        f"Found {found} in {counted(len(made.detections), 'image')}.\n"
        f"Drawn: {made.folder / 'drawn'}\nLabels to correct: {made.folder / 'createml'}"
    )


def _table(columns: dict[str, Scores]) -> str:
    def cells(score: Score | None) -> str:
        if not score:
            return f"{'-':>10}".ljust(46)
        return (
            f"{score.objects:>10}{score.map50:>7.3f}{score.map50_95:>10.3f}{score.precision:>11.3f}{score.recall:>8.3f}"
        )

    names = list(dict.fromkeys(name for scores in columns.values() for name in scores.classes))
    rows = [
        ("", [f"   {title}".ljust(46) for title in columns]),
        ("class", ["   objects  mAP50  mAP50-95  precision  recall"] * len(columns)),
        *((name, [cells(scores.classes.get(name)) for scores in columns.values()]) for name in names),
        ("all", [cells(scores.overall) for scores in columns.values()]),
    ]
    width = max(len(name) for name, _ in rows)
    return "\n".join((name.ljust(width) + "".join(row)).rstrip() for name, row in rows)

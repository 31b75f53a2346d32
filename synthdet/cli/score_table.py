"""Scores, as text for the terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from synthdet.detector.scoring.scores import Score, Scores
    from synthdet.detector.scoring.text import TextScores

HEADINGS = "   objects  mAP50  mAP50-95  precision  recall"


def score_table(columns: dict[str, "Scores"]) -> str:
    """A row for each class, and side by side, a group of columns for each set of images."""
    rows = [
        ("", [f"   {title}".ljust(len(HEADINGS)) for title in columns]),
        ("class", [HEADINGS for _ in columns]),
    ]
    for name in dict.fromkeys(name for scores in columns.values() for name in scores.classes):
        rows.append((name, [_cells(scores.classes.get(name)) for scores in columns.values()]))
    rows.append(("all", [_cells(scores.overall) for scores in columns.values()]))
    width = max(len(name) for name, _ in rows)
    return "\n".join((name.ljust(width) + "".join(cells)).rstrip() for name, cells in rows)


def text_score_line(images: str, scores: "TextScores") -> str:
    return f"{images}: {scores.exact:.1%} read exactly, character error rate {scores.cer:.1%}."


def _cells(score: "Score | None") -> str:
    if not score:
        return f"{'-':>10}".ljust(len(HEADINGS))
    return f"{score.objects:>10}{score.map50:>7.3f}{score.map50_95:>10.3f}{score.precision:>11.3f}{score.recall:>8.3f}"

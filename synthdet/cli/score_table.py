"""Scores by class, as a table for the terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from synthdet.detector.scoring.scores import Score, Scores


def score_table(columns: dict[str, "Scores"]) -> str:
    def cells(score: "Score | None") -> str:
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

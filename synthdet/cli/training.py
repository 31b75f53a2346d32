"""The train command, which generate and to-yolo also run under --train."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import synthdet
from synthdet.cli.dataset_options import ReadOptions
from synthdet.cli.groups import if_interrupted
from synthdet.cli.recipe_options import Overwrite, Recipe
from synthdet.cli.score_table import score_table, text_score_line
from synthdet.cli.training_options import Training
from synthdet.core.errors import UsageError, counted
from synthdet.core.system.shell import quoted

if TYPE_CHECKING:
    from synthdet.detector.training.train import Trained
    from synthdet.formats.write.yolo import Task


def train(
    *,
    folder: Annotated[
        str | None, Argument(metavar="DIR", help="A dataset in any format. With --stream, the sprites.")
    ] = None,
    training: Training,
    read_options: ReadOptions,
    stream: Annotated[bool, Option("--stream", help="Generate new images for every epoch, by the recipe.")] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="With --stream, the folder to write.  [default: stream]"),
    ] = None,
    overwrite: Overwrite = False,
    recipe: Recipe,
) -> None:
    """Train a detector. Start with --model dinov2, which needs no GPU."""
    folder = training.reclaim(folder)
    options, keys = training.given() | read_options.given(), recipe.given()
    if stream:
        with if_interrupted("Run the same command, with --resume if training had begun."):
            made = synthdet.train_stream(folder, out or "stream", overwrite=overwrite, **keys, **options)
        echo(trained(made))
    elif keys or out or overwrite:
        raise UsageError("Recipe options, --out and --overwrite go with --stream. Add that, or leave them out.")
    elif not folder:
        raise UsageError("Give the dataset to train on, such as: synthdet train output --model dinov2")
    else:
        run_training(Path(folder), options)


@contextmanager
def then_training(folder: Path, task: "Task | None", options: dict[str, Any]) -> Iterator[None]:
    """Check the options before the `with` block makes the dataset, and train after it."""
    from synthdet.detector.training.train import ready_to_train

    with ready_to_train(folder, task, **{key: value for key, value in options.items() if key != "resume"}):
        yield
        run_training(folder, options)


def run_training(folder: Path, options: dict[str, Any]) -> None:
    with if_interrupted(f"Carry on with: synthdet train {quoted(folder)} --resume"):
        echo(trained(synthdet.train(folder, **options)))


def trained(made: "Trained") -> str:
    from synthdet.detector.evaluation import Evaluation, TextEvaluation
    from synthdet.detector.scoring.text import TextScores

    title = "synthetic" if made.is_synthetic else "validation"
    if isinstance(made.validation, TextScores):
        lines, threshold = [text_score_line(f"{title.capitalize()} images", made.validation)], []
    else:
        columns = {title: made.validation}
        if isinstance(made.real, Evaluation):
            columns["real"] = made.real.scores
        lines, threshold = [score_table(columns), ""], [f"Confidence threshold: {made.threshold:g}"]
    if isinstance(made.real, TextEvaluation):
        lines.append(text_score_line(counted(made.real.images, "real image"), made.real.scores))
    if made.real:
        lines.append(f"Scores on the real images, and their worst mistakes: {made.real.folder}")
    elif made.is_synthetic and not made.diagnosis:
        lines.append("This score is on synthetic images, and says little about real ones. To find out, label a few:")
        lines.append(f"  synthdet evaluate {quoted(made.weights)} --real DIR")
    if made.model_labelled:
        lines.append(
            f"Your unlabelled images, model-labelled. Correct them, and give them to --mix: {made.model_labelled}"
        )
    if made.diagnosis:
        lines.append("Do not rely on these weights: the note above says why.")
    return "\n".join([*lines, *threshold, f"Weights: {made.weights}"])

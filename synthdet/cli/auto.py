"""The command that runs the others in turn: auto."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option, echo

from synthdet.cli.dataset_options import ReadOptions
from synthdet.cli.groups import if_interrupted
from synthdet.cli.recipe_options import Recipe
from synthdet.cli.training import trained
from synthdet.cli.training_options import Training
from synthdet.core.system.shell import quoted

if TYPE_CHECKING:
    from synthdet.detector.training.streaming import RecipeAndTrainOptions
    from synthdet.pipeline.building import Built

INPUT_HELP = "Sprites (cut-outs), photos of one object each (mug/*.jpg), a labelled dataset, or a recipe for text."


def auto(
    *,
    pictures: Annotated[str | None, Argument(metavar="INPUT", help=INPUT_HELP)] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("auto"),
    training: Training,
    recipe: Recipe,
    read_options: ReadOptions,
) -> None:
    """Go from a folder of pictures to a trained detector, in one command.

    It needs no option. It chooses --model dinov2, --config photo, the count, the sizes and the angles, and each option
    that you give overrides its choice. For close crops of text, it chooses --model reader.
    """
    from synthdet.pipeline.building import Builder

    named = training.reclaim(pictures)
    options = training.given() | recipe.given() | read_options.given()
    options.pop("resume", None)  # it always carries on
    config = options.pop("config", None)
    with if_interrupted("Run the same command to carry on."):
        made = Builder(out, lambda command: echo(f"$ {command}")).build(
            Path(named) if named else None, config, cast("RecipeAndTrainOptions", options)
        )
    echo(built(made, out))


def built(made: "Built", out: Path) -> str:
    from synthdet.detector.evaluation import Evaluation

    lines = ["", trained(made), f"ONNX: {made.onnx}", f"Report: {made.page}"]
    if made.photos_alone and isinstance(made.real, Evaluation):
        ours, alone = made.real.scores.overall.map50, made.photos_alone.overall.map50
        verdict = "helped" if round(ours, 2) > round(alone, 2) else "did not help"
        lines.append(
            f"Generating {verdict}: mAP50 on the held-out photos is {ours:.2f}; from the photos alone, {alone:.2f}."
        )
    return "\n".join([*lines, f"Next: synthdet predict {quoted(out)} PICTURES"])

"""The commands that make images and show them: generate, preview and report."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import synthdet
from synthdet.cli.dataset_options import Classes, Folder, ReadOptions
from synthdet.cli.groups import if_interrupted
from synthdet.cli.recipe_options import Overwrite, Recipe
from synthdet.cli.training import then_training
from synthdet.cli.training_options import Train, Training
from synthdet.core.errors import UsageError, a_few, counted
from synthdet.core.system.shell import quoted

if TYPE_CHECKING:
    from synthdet.run.generation import Generated
    from synthdet.show.page import Report


Sprites = Annotated[
    str | None,
    Argument(metavar="SPRITES", help="Cut-outs: cat.png, or cat/*.png.  [default: a starter set]"),
]
FLAT_ADVICE = (
    "Flat colours suit a first try, and train a detector that is poor on real images. Choose a preset with --config:\n"
    "photo for camera images, screen for screenshots and games, glyphs or plates for text."
)


def generate(
    *,
    sprites: Sprites = None,
    out: Annotated[Path, Option(metavar="DIR", help="The dataset folder.")] = Path("output"),
    overwrite: Overwrite = False,
    workers: Annotated[int | None, Option(metavar="N", help="Worker processes.  [default: one a core]")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")] = None,
    recipe: Recipe,
    train: Train = False,
    training: Training,
    classes: Classes = None,
) -> None:
    """Make a labelled dataset from sprites (cut-outs), or from fonts."""
    sprites = training.reclaim(sprites) if train else sprites
    options, keys = training.given() | {"classes": classes}, recipe.given()
    if not train:
        if classes:
            raise UsageError("--classes names the classes of --real and --mix. Add --train, or leave it out.")
        training.refuse()
    with then_training(out, None, options) if train else nullcontext():
        with if_interrupted("Run the same command to finish."):
            made = synthdet.generate(sprites, out, overwrite=overwrite, workers=workers, cluster=cluster, **keys)
        echo(generated(made, suggest_next=not train))


def preview(
    *,
    sprites: Sprites = None,
    out: Annotated[Path, Option(metavar="FILE", help="The picture to write.")] = Path("preview.jpg"),
    recipe: Recipe,
) -> None:
    """Draw a recipe's first images, with their labels, on one sheet."""
    echo(f"Wrote {synthdet.preview(sprites, out, **recipe.given())}")


def report(
    *,
    folder: Folder,
    out: Annotated[Path | None, Option(metavar="FILE", help="The page to write.  [default: DIR/report.html]")] = None,
    real: Annotated[Path | None, Option(metavar="DIR", help="Your own labelled images, to compare with.")] = None,
    read_options: ReadOptions,
) -> None:
    """Write one HTML page that shows and checks a dataset."""
    echo(reported(synthdet.report(folder, out, real=real, **read_options.given())))


def generated(made: "Generated", suggest_next: bool) -> str:
    kept = made.images - made.new_images
    contents = f"{counted(made.objects, 'object')} of {counted(len(made.classes), 'class')}"
    already = f" ({kept:,} were there already)" if kept else ""
    lines = [f"{counted(made.images, 'image')} with {contents} in {made.folder / 'createml'}{already}."]
    lines.append(f"Classes: {a_few(made.classes, 12)}")
    losses = {"shrunk to fit": made.shrunk, "left out for lack of room or contrast": made.left_out}
    if said := [f"{counted(number, 'object')} {how}" for how, number in losses.items() if number]:
        lines.append(f"{', and '.join(said)}. Fewer or smaller objects would make room.")
    if made.recipe.background.kind == "colour" and not made.recipe.backgrounds:
        lines.append(FLAT_ADVICE)
    if suggest_next:
        folder = quoted(made.folder)
        model, export = ("reader", "to-crops --lines") if made.recipe.is_for_reader else ("dinov2", "to-yolo")
        lines.append(f"Next: synthdet train {folder} --model {model}, or synthdet {export} {folder}")
    return "\n".join(lines)


def reported(made: "Report") -> str:
    findings = [f"{each.title}. {each.text} {each.flags}".strip() for each in made.findings]
    return "\n".join([*findings, f"Wrote {made.file}"])

"""One function a command. Each calls the package's function of the same name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer, echo

import synthdet
from synthdet.cli import options as o
from synthdet.cli import summaries
from synthdet.errors import UsageError

app = Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
Sprites = Annotated[
    str | None,
    Argument(metavar="SPRITES", help="A folder of cut-outs: cat.png, or cat/*.png.  [default: the starter set]"),
]


def command(function: Callable[..., None]) -> None:
    app.command()(o.with_groups(function))


def _print_version(wanted: bool) -> None:
    if wanted:
        echo(f"synthdet {synthdet.__version__}")
        raise Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Turn cut-out pictures into a labelled object-detection dataset, and then into a detector."""


@command
def generate(
    *,
    sprites: Sprites = None,
    out: Annotated[Path, Option(metavar="DIR", help="The dataset folder.")] = Path("output"),
    overwrite: o.Overwrite = False,
    workers: Annotated[int | None, Option(metavar="N", help="Processes.  [default: one a core]")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")] = None,
    recipe: o.Recipe,
    train: o.Train = False,
    training: o.Training,
    classes: o.Classes = None,
) -> None:
    """Make a labelled dataset from a folder of cut-outs, or from fonts."""
    sprites = training.reclaim(sprites) if train else sprites
    options, keys = training.given() | {"classes": classes}, recipe.given()
    _check_training(out, None, options) if train else training.refuse()
    with _if_interrupted("Run the same command to finish."):
        made = synthdet.generate(sprites, out, overwrite=overwrite, workers=workers, cluster=cluster, **keys)
    echo(summaries.generated(made, suggest_next=not train))
    if train:
        _train(out, options)


@command
def preview(
    *,
    sprites: Sprites = None,
    out: Annotated[Path, Option(metavar="FILE", help="The picture to write.")] = Path("preview.jpg"),
    recipe: o.Recipe,
) -> None:
    """Draw a recipe's first images, with their labels, on one sheet."""
    echo(f"Wrote {synthdet.preview(sprites, out, **recipe.given())}")


@command
def to_yolo(
    *,
    folder: o.Folder,
    exporting: o.Exporting,
    task: Annotated[Literal["detect", "segment", "obb"], Option(help="Boxes, outlines or turned boxes.")] = "detect",
    reading: o.Reading,
    train: o.Train = False,
    training: o.Training,
) -> None:
    """Export for Ultralytics YOLO."""
    place, options = exporting.out or folder, training.given() | reading.given()
    _check_training(place, task, options) if train else training.refuse()
    echo(summaries.exported(synthdet.to_yolo(folder, task=task, **exporting.given(), **reading.given())))
    if train:
        _train(place, options)
    else:
        echo(f"Next: synthdet train {summaries.typed(place)}")


@command
def to_coco(folder: o.Folder, exporting: o.Exporting, reading: o.Reading) -> None:
    """Export as COCO with masks, laid out for RF-DETR."""
    echo(summaries.exported(synthdet.to_coco(folder, **exporting.given(), **reading.given())))


@command
def to_voc(folder: o.Folder, exporting: o.Exporting, reading: o.Reading) -> None:
    """Export as Pascal VOC."""
    echo(summaries.exported(synthdet.to_voc(folder, **exporting.given(), **reading.given())))


@command
def to_crops(
    *,
    folder: o.Folder,
    exporting: o.Exporting,
    size: Annotated[str | None, Option(metavar="WxH", help="Fit each crop to this size, such as 20x20.")] = None,
    margin: Annotated[float, Option(metavar="SHARE", help="Room around the box, over its long side.")] = 0,
    grey: Annotated[bool, Option("--grey", "--gray", help="Write greyscale.")] = False,
    lines: Annotated[bool, Option("--lines", help="Whole lines with their transcripts, in DIR/lines.")] = False,
    reading: o.Reading,
) -> None:
    """Export each object as a picture, for classifiers and OCR."""
    options = exporting.given() | reading.given()
    echo(summaries.exported(synthdet.to_crops(folder, size=size, margin=margin, grey=grey, lines=lines, **options)))


@command
def report(
    *,
    folder: o.Folder,
    out: Annotated[Path | None, Option(metavar="FILE", help="The page to write.  [default: DIR/report.html]")] = None,
    real: Annotated[Path | None, Option(metavar="DIR", help="Your own labelled images, to compare with.")] = None,
    reading: o.Reading,
) -> None:
    """Write one HTML page that shows and checks a dataset."""
    echo(summaries.reported(synthdet.report(folder, out, real=real, **reading.given())))


@command
def train(
    *,
    folder: Annotated[str | None, Argument(metavar="DIR", help="A dataset; or with --stream, the sprites.")] = None,
    training: o.Training,
    reading: o.Reading,
    stream: Annotated[bool, Option("--stream", help="Make new images every epoch, by the options below.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For validation images and runs.  [default: stream]")
    ] = None,
    overwrite: o.Overwrite = False,
    recipe: o.Recipe,
) -> None:
    """Train a detector with Ultralytics."""
    folder = training.reclaim(folder)
    options, keys = training.given() | reading.given(), recipe.given()
    if stream:
        with _if_interrupted("Run the same command, with --resume if training had begun."):
            made = synthdet.train_stream(folder, out or "stream", overwrite=overwrite, **keys, **options)
        echo(summaries.trained(made))
    elif keys or out or overwrite:
        raise UsageError("Recipe options, --out and --overwrite go with --stream. Add that, or leave them out.")
    elif not folder:
        raise UsageError("Give the dataset to train on, such as: synthdet train output")
    else:
        _train(Path(folder), options)


@command
def evaluate(
    *,
    model: o.Weights,
    real: Annotated[Path, Option(metavar="DIR", help="Labelled images: YOLO, CreateML, or images/ and truth.tsv.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("evaluation"),
    reading: o.Reading,
    imgsz: o.Imgsz = None,
    device: o.Device = None,
) -> None:
    """Score a detector on real images, and show its worst mistakes."""
    echo(summaries.evaluated(synthdet.evaluate(model, real, out, imgsz=imgsz, device=device, **reading.given())))


@command
def predict(
    model: o.Weights,
    images: Annotated[list[Path], Argument(metavar="IMAGES...", help="Pictures, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("predictions"),
    text: Annotated[bool, Option("--text", help="Print each file, the text in it, and the confidence.")] = False,
    conf: Annotated[float, Option(metavar="SHARE", help="The least confidence to keep.")] = 0.25,
    imgsz: o.Imgsz = None,
    device: o.Device = None,
) -> None:
    """Draw a detector's finds on images, and write them as CreateML."""
    made = synthdet.predict(model, images, out, text=text, conf=conf, imgsz=imgsz, device=device)
    echo(made.table.removesuffix("\n") if text else summaries.predicted(made))


@command
def export(
    model: o.Weights,
    format: Annotated[Literal["coreml", "onnx"], Option(help="Core ML for Apple's Vision, or ONNX.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="The model to write.  [default: beside MODEL]")] = None,
    imgsz: o.Imgsz = None,
) -> None:
    """Convert trained weights for an app."""
    echo(f"Wrote {synthdet.export(model, format, out, imgsz=imgsz)}")


def _check_training(folder: Path, task: Any, options: dict[str, Any]) -> None:
    from synthdet.detector.training import check_training

    check_training(folder, task, **{key: value for key, value in options.items() if key != "resume"})


def _train(folder: Path, options: dict[str, Any]) -> None:
    with _if_interrupted(f"Carry on with: synthdet train {summaries.typed(folder)} --resume"):
        echo(summaries.trained(synthdet.train(folder, **options)))


@contextmanager
def _if_interrupted(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        echo(f"\nInterrupted. {advice}", err=True)
        raise Exit(130) from None

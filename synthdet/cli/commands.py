"""One function a command. Each reads its shared options from the context, and calls the package's function."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Exit, Option, Typer, echo

import synthdet
from synthdet.cli import options as o
from synthdet.cli import summaries

app = Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_SPRITES = "A folder of cut-outs: cat.png, or cat/*.png.  [default: the starter set]"


def _print_version(wanted: bool) -> None:
    if wanted:
        echo(f"synthdet {synthdet.__version__}")
        raise Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Turn cut-out pictures into a labelled object-detection dataset, and then into a detector."""


@app.command()
def generate(
    context: Context,
    sprites: Annotated[str | None, Argument(metavar="[SPRITES]", help=_SPRITES)] = None,
    extra: o.Extra = None,
    per_class: o.PerClass = None,
    count: o.Count = None,
    out: Annotated[Path, Option(metavar="DIR", help="The dataset folder.")] = Path("output"),
    overwrite: Annotated[bool, Option("--overwrite", help="Replace what synthdet generated there.")] = False,
    workers: Annotated[int | None, Option(metavar="N", help="Processes.  [default: one a core]")] = None,
    config: o.Config = None,
    settings: o.Settings = None,
    seed: o.Seed = None,
    size: o.Size = None,
    objects: o.Objects = None,
    object_size: o.ObjectSize = None,
    rotation: o.Rotation = None,
    backgrounds: o.Backgrounds = None,
    distractors: o.Distractors = None,
    cutout: o.Cutout = False,
    chars: o.Chars = None,
    fonts: o.Fonts = None,
    pattern: o.Pattern = None,
    words: o.Words = None,
    templates: o.Templates = None,
    train: o.Train = False,
    model: o.Model = None,
    epochs: o.Epochs = None,
    imgsz: o.Imgsz = None,
    batch: o.Batch = None,
    device: o.Device = None,
    resume: o.Resume = False,
    real: o.Real = None,
    mix: o.Mix = None,
    classes: o.Classes = None,
) -> None:
    """Make a labelled dataset from a folder of cut-outs."""
    if train and sprites and "=" in sprites and not Path(sprites).exists():
        extra = [sprites, *(extra or [])]
        sprites = None
    training, recipe = o.training_options(context, extra), o.recipe_options(context)
    if train:
        _check_training(out, None, training)
    with _if_interrupted("Run the same command to finish."):
        made = synthdet.generate(sprites, out, overwrite=overwrite, workers=workers, **recipe)
    echo(summaries.generated(made, suggest_next=not train))
    if train:
        _train(out, resume, training)


@app.command()
def preview(
    context: Context,
    sprites: Annotated[Path | None, Argument(metavar="[SPRITES]", help=_SPRITES)] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The picture to write.")] = Path("preview.jpg"),
    config: o.Config = None,
    settings: o.Settings = None,
    seed: o.Seed = None,
    size: o.Size = None,
    objects: o.Objects = None,
    object_size: o.ObjectSize = None,
    rotation: o.Rotation = None,
    backgrounds: o.Backgrounds = None,
    distractors: o.Distractors = None,
    cutout: o.Cutout = False,
    chars: o.Chars = None,
    fonts: o.Fonts = None,
    pattern: o.Pattern = None,
    words: o.Words = None,
    templates: o.Templates = None,
    per_class: Annotated[int | None, Option(hidden=True)] = None,
    count: Annotated[int | None, Option(hidden=True)] = None,
) -> None:
    """Draw a recipe's first images, with their labels, on one sheet."""
    echo(f"Wrote {synthdet.preview(sprites, out, **o.recipe_options(context))}")


@app.command()
def to_yolo(
    context: Context,
    folder: o.Folder,
    extra: o.Extra = None,
    out: o.ExportTo = None,
    split: o.Split = None,
    task: Annotated[Literal["detect", "segment", "obb"], Option(help="Boxes, outlines or turned boxes.")] = "detect",
    anchor: o.Anchor = None,
    units: o.Units = None,
    train: o.Train = False,
    model: o.Model = None,
    epochs: o.Epochs = None,
    imgsz: o.Imgsz = None,
    batch: o.Batch = None,
    device: o.Device = None,
    resume: o.Resume = False,
    real: o.Real = None,
    mix: o.Mix = None,
    classes: o.Classes = None,
) -> None:
    """Export for Ultralytics YOLO."""
    training = o.training_options(context, extra)
    if train:
        _check_training(out or folder, task, training)
    echo(summaries.exported(synthdet.to_yolo(folder, out, split=split, task=task, **o.reading_options(context))))
    if train:
        _train(out or folder, resume, training)
    else:
        echo(f"Next: synthdet train {summaries.typed(out or folder)}")


@app.command()
def to_coco(
    context: Context,
    folder: o.Folder,
    out: o.ExportTo = None,
    split: o.Split = None,
    anchor: o.Anchor = None,
    units: o.Units = None,
) -> None:
    """Export as COCO with masks, laid out for RF-DETR."""
    echo(summaries.exported(synthdet.to_coco(folder, out, split=split, **o.reading_options(context))))


@app.command()
def to_voc(
    context: Context,
    folder: o.Folder,
    out: o.ExportTo = None,
    split: o.Split = None,
    anchor: o.Anchor = None,
    units: o.Units = None,
) -> None:
    """Export as Pascal VOC."""
    echo(summaries.exported(synthdet.to_voc(folder, out, split=split, **o.reading_options(context))))


@app.command()
def to_crops(
    context: Context,
    folder: o.Folder,
    out: o.ExportTo = None,
    split: o.Split = None,
    size: Annotated[str | None, Option(metavar="WxH", help="Fit each crop to this size, such as 20x20.")] = None,
    margin: Annotated[float, Option(metavar="SHARE", help="Room around the box, over its long side.")] = 0,
    grey: Annotated[bool, Option("--grey", "--gray", help="Write greyscale.")] = False,
    lines: Annotated[bool, Option("--lines", help="Whole lines with their transcripts, in DIR/lines.")] = False,
    anchor: o.Anchor = None,
    units: o.Units = None,
) -> None:
    """Export each object as a picture, for classifiers."""
    made = synthdet.to_crops(
        folder, out, split=split, size=size, margin=margin, grey=grey, lines=lines, **o.reading_options(context)
    )
    echo(summaries.exported(made))


@app.command()
def report(
    context: Context,
    folder: o.Folder,
    out: Annotated[Path | None, Option(metavar="FILE", help="The page to write.  [default: DIR/report.html]")] = None,
    real: Annotated[Path | None, Option(metavar="DIR", help="Your own labelled images, to compare with.")] = None,
    classes: o.Classes = None,
    anchor: o.Anchor = None,
    units: o.Units = None,
) -> None:
    """Write one HTML page that shows and checks a dataset."""
    echo(summaries.reported(synthdet.report(folder, out, real=real, **o.reading_options(context))))


@app.command()
def train(
    context: Context,
    folder: o.Folder,
    extra: o.Extra = None,
    model: o.Model = None,
    epochs: o.Epochs = None,
    imgsz: o.Imgsz = None,
    batch: o.Batch = None,
    device: o.Device = None,
    resume: o.Resume = False,
    real: o.Real = None,
    mix: o.Mix = None,
    classes: o.Classes = None,
    anchor: o.Anchor = None,
    units: o.Units = None,
) -> None:
    """Train a detector with Ultralytics."""
    _train(folder, resume, o.training_options(context, extra))


@app.command()
def evaluate(
    context: Context,
    model: o.Weights,
    real: Annotated[Path, Option(metavar="DIR", help="Labelled images: YOLO, CreateML, or images/ and truth.tsv.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("evaluation"),
    classes: o.Classes = None,
    anchor: o.Anchor = None,
    units: o.Units = None,
    imgsz: o.Imgsz = None,
    device: o.Device = None,
) -> None:
    """Score a detector on real images, and draw its worst mistakes."""
    result = synthdet.evaluate(model, real, out, imgsz=imgsz, device=device, **o.reading_options(context))
    echo(summaries.evaluated(result))


@app.command()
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


@app.command()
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

    check_training(folder, task, **options)


def _train(folder: Path, resume: bool, options: dict[str, Any]) -> None:
    with _if_interrupted(f"Carry on with: synthdet train {summaries.typed(folder)} --resume"):
        echo(summaries.trained(synthdet.train(folder, resume=resume, **options)))


@contextmanager
def _if_interrupted(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        echo(f"\nInterrupted. {advice}", err=True)
        raise Exit(130) from None

"""The commands that use a trained detector: evaluate, predict and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, echo

import synthdet
from synthdet.cli.dataset_options import ReadOptions
from synthdet.cli.score_table import score_table, text_score_line
from synthdet.cli.training_options import Device, Imgsz
from synthdet.core.errors import counted

if TYPE_CHECKING:
    from synthdet.detector.evaluation import Evaluation, TextEvaluation
    from synthdet.detector.prediction import Predicted


MODEL_HELP = "Trained weights or their ONNX export; or a dataset's or a run's folder, for its latest weights."
Model = Annotated[Path, Argument(metavar="MODEL", help=MODEL_HELP)]
REAL_HELP = "Labelled images in any format. To score the reading of text, a folder with images/ and truth.tsv."
SIZE_HELP = "The size of the app's images. An ONNX file then takes them as they are, and gives the final boxes."


def evaluate(
    *,
    model: Model,
    real: Annotated[Path, Option(metavar="DIR", help=REAL_HELP)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("evaluation"),
    read_options: ReadOptions,
    imgsz: Imgsz = None,
    device: Device = None,
) -> None:
    """Score a detector on real images, and show its worst mistakes."""
    echo(evaluated(synthdet.evaluate(model, real, out, imgsz=imgsz, device=device, **read_options.given())))


def predict(
    model: Model,
    images: Annotated[list[Path], Argument(metavar="IMAGES...", help="Pictures, videos, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("predictions"),
    text: Annotated[bool, Option("--text", help="Print the text of each image. A reader always does.")] = False,
    conf: Annotated[
        float | None, Option(metavar="SHARE", help="The confidence threshold, from 0 to 1.  [default: the model's own]")
    ] = None,
    imgsz: Imgsz = None,
    device: Device = None,
) -> None:
    """Run a detector on images or videos. Draw and count its detections, and write them as labels."""
    made = synthdet.predict(model, images, out, text=text, conf=conf, imgsz=imgsz, device=device)
    echo(made.table.removesuffix("\n") if made.has_text else predicted(made))


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="Trained weights, or a dataset's or a run's folder.")],
    format: Annotated[Literal["coreml", "onnx"], Option(help="Core ML for Apple's Vision, or ONNX.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="The model to write.  [default: beside MODEL]")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help=SIZE_HELP)] = None,
    imgsz: Imgsz = None,
) -> None:
    """Convert trained weights to Core ML or ONNX, for use in an app."""
    echo(f"Wrote {synthdet.export(model, format, out, size=size, imgsz=imgsz)}")


def evaluated(made: "Evaluation | TextEvaluation") -> str:
    from synthdet.detector.evaluation import TextEvaluation

    if isinstance(made, TextEvaluation):
        line = text_score_line(counted(made.images, "real image"), made.scores)
        return f"{line}\nscores.json and mistakes.tsv: {made.folder}"
    table = score_table({counted(made.images, "real image"): made.scores})
    return (
        f"{table}\n\nPrecision and recall are at the best threshold, --conf {made.scores.threshold:g}.\n"
        f"Curves, confusions and the worst mistakes: {made.folder / 'report.html'}"
    )


def predicted(made: "Predicted") -> str:
    found = sum(map(len, made.detections.values()))
    images = counted(len(made.detections), "image")
    advice = "" if found else " A lower --conf shows what the model is less sure of."
    return (
        f"Detected {counted(found, 'object')} in {images}, at --conf {made.conf:g}.{advice}\n"
        f"Drawn: {made.folder / 'drawn'}\nLabels to correct: {made.folder / 'createml'}\n"
        f"Counts: {made.folder / 'counts.csv'}"
    )

"""The commands that convert a dataset: to-yolo and its kin."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, echo

import synthdet
from synthdet.cli.dataset_options import Exporting, Folder, Link, ReadOptions
from synthdet.cli.training import then_training
from synthdet.cli.training_options import Train, Training
from synthdet.core.errors import counted
from synthdet.core.system.shell import quoted

if TYPE_CHECKING:
    from synthdet.formats.write.exporting import Exported


def to_yolo(
    *,
    folder: Folder,
    exporting: Exporting,
    task: Annotated[
        Literal["detect", "segment", "obb"],
        Option(help="Label type: bounding boxes, segmentation polygons or oriented boxes."),
    ] = "detect",
    link: Link = False,
    read_options: ReadOptions,
    train: Train = False,
    training: Training,
) -> None:
    """Export for Ultralytics YOLO."""
    place, options = exporting.out or folder, training.given() | read_options.given()
    if not train:
        training.refuse()
    with then_training(place, task, options) if train else nullcontext():
        echo(exported(synthdet.to_yolo(folder, task=task, link=link, **exporting.given(), **read_options.given())))
    if not train:
        echo(f"Next: synthdet train {quoted(place)}{' --model dinov2' if task == 'detect' else ''}")


def to_coco(*, folder: Folder, exporting: Exporting, link: Link = False, read_options: ReadOptions) -> None:
    """Export as COCO with masks, laid out for RF-DETR."""
    echo(exported(synthdet.to_coco(folder, link=link, **exporting.given(), **read_options.given())))


def to_voc(*, folder: Folder, exporting: Exporting, link: Link = False, read_options: ReadOptions) -> None:
    """Export as Pascal VOC."""
    echo(exported(synthdet.to_voc(folder, link=link, **exporting.given(), **read_options.given())))


def to_createml(*, folder: Folder, exporting: Exporting, link: Link = False, read_options: ReadOptions) -> None:
    """Export for Apple's Create ML, with a folder for each split."""
    echo(exported(synthdet.to_createml(folder, link=link, **exporting.given(), **read_options.given())))


def to_crops(
    *,
    folder: Folder,
    exporting: Exporting,
    size: Annotated[str | None, Option(metavar="WxH", help="Fit each crop to this size, such as 20x20.")] = None,
    margin: Annotated[
        float, Option(metavar="SHARE", help="Padding on each side of a box, as a fraction of its long side.")
    ] = 0,
    grey: Annotated[bool, Option("--grey", "--gray", help="Write greyscale.")] = False,
    lines: Annotated[
        bool, Option("--lines", help="Crop whole lines of text, with their transcripts, into DIR/lines.")
    ] = False,
    read_options: ReadOptions,
) -> None:
    """Export each object as a cropped image, for classifiers and OCR."""
    options = exporting.given() | read_options.given()
    echo(exported(synthdet.to_crops(folder, size=size, margin=margin, grey=grey, lines=lines, **options)))


def exported(made: "Exported") -> str:
    splits = ", ".join(f"{count:,} {split}" for split, count in made.images.items())
    return (
        f"{counted(sum(made.images.values()), 'image')} ({splits}) with {counted(made.objects, 'object')} of "
        f"{counted(len(made.classes), 'class')} in {made.folder}."
    )

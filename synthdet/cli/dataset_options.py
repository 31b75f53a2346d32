"""The flags for reading a labelled folder, and for exporting one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from synthdet.cli.groups import Group, option
from synthdet.cli.help import READING

Folder = Annotated[
    Path, Argument(metavar="DIR", help="A generated dataset, or any CreateML, YOLO, COCO or Pascal VOC folder.")
]
Link = Annotated[
    bool, Option("--link", help="Hard-link the images to save space. Editing one then changes the original too.")
]
Classes = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Class names for YOLO labels that have none: a data.yaml, or a text file with one name a line.",
        rich_help_panel=READING,
    ),
]


@dataclass
class ReadOptions(Group):
    anchor: Annotated[
        str | None,
        option(
            "centre|corner", "Whether x, y in a CreateML file is the centre of a box or its top left corner.", READING
        ),
    ] = None
    units: Annotated[
        str | None,
        option("pixels|fractions", "Whether a CreateML file gives pixels or fractions of the image.", READING),
    ] = None
    classes: Classes = None


@dataclass
class Exporting(Group):
    out: Annotated[Path | None, option("DIR", "The folder to write.  [default: in DIR]")] = None
    split: Annotated[
        str | None,
        option(
            "85/10/5",
            "Percentages for train, valid and test, or `given` for the split that DIR came with.  "
            "[default: the split that DIR has, or else 85/10/5]",
        ),
    ] = None

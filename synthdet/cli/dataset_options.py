"""The flags for reading a labelled folder, and for exporting one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from synthdet.cli.groups import Group, option

Folder = Annotated[Path, Argument(metavar="DIR", help="A generated dataset, or any CreateML or YOLO folder.")]
Classes = Annotated[Path | None, Option(metavar="FILE", help="Names for YOLO labels, one a line.")]


@dataclass
class Reading(Group):
    anchor: Annotated[str | None, option("centre|corner", "What x, y mean in a CreateML file.")] = None
    units: Annotated[str | None, option("pixels|fractions", "The unit in a CreateML file.")] = None
    classes: Classes = None


@dataclass
class Exporting(Group):
    out: Annotated[Path | None, option("DIR", "The folder to write.  [default: in DIR]")] = None
    split: Annotated[str | None, option("85/10/5", "Shares of train, valid and test.")] = None

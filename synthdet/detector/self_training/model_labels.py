"""The user's images with the trained model's labels, as a dataset to correct."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from synthdet.core.annotations import Annotation
from synthdet.core.copying import copy_file
from synthdet.formats.createml import write_createml


def write_model_labelled(source: Path, annotations: Iterable[Annotation], target: Path) -> None:
    """As CreateML, with a copy of each image in `source`. The folder appears whole, or not at all."""
    partial = target.with_name(f".{target.name}")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    annotations = list(annotations)
    for each in annotations:
        copy_file(source / each.image, partial / each.image)
    write_createml(annotations, partial)
    partial.rename(target)

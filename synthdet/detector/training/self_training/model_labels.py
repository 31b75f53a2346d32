"""The user's images with the trained model's labels, as a dataset to correct."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from synthdet.core.system.copying import copy_file
from synthdet.detector.detector import Detector
from synthdet.detector.prediction import as_labels
from synthdet.formats.write.createml import write_createml


def write_model_labelled(pictures: Sequence[Path], detector: Detector, target: Path) -> None:
    """As CreateML, with a copy of each picture. The folder appears whole, or not at all."""
    if target.exists():  # it may hold corrections
        return
    partial = target.with_name(f".{target.name}")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    annotations = []
    for file in tqdm(pictures, "Labelling", unit="image", delay=2, leave=False, disable=None):
        copy_file(file, partial / file.name)
        annotations.append(as_labels(detector(file), file.name))
    write_createml(annotations, partial)
    partial.rename(target)

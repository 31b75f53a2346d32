"""`export`: trained weights as a model that an app can run."""

import shutil
from pathlib import Path

from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, notice
from synthdet.core.system.files import StrPath, unused
from synthdet.core.system.scratch import ScratchFolder
from synthdet.detector.inference.description import Description, Size
from synthdet.detector.inference.layout import layout_for
from synthdet.detector.inference.onnx_pipeline import wrap_in_pipeline
from synthdet.detector.inference.scaling import rounded_up
from synthdet.detector.models import WEIGHTS_SUFFIXES, model_file, open_trainer
from synthdet.detector.trainer import ExportFormat, ExportJob
from synthdet.recipe import load_recipe

_SUFFIXES = {"onnx": ".onnx", "coreml": ".mlpackage"}


@checked
def export(
    model: StrPath,
    format: ExportFormat,
    out: StrPath | None = None,
    *,
    size: str | int | Size | None = None,
    imgsz: int | None = None,
) -> Path:
    """Write `out`, by default a free name beside the weights. Core ML is a pipeline with NMS, as Vision takes it.

    `size` is that of the app's images. With it, an ONNX file takes such an image as it is, and gives the final boxes.
    """
    image_size = load_recipe(size=size).size if size else None
    weights = model_file(model, WEIGHTS_SUFFIXES)
    stem = "{}-{}x{}".format(weights.stem, *image_size) if image_size else weights.stem
    target = Path(out) if out else unused(weights.with_name(stem + _SUFFIXES[format]))
    if target.suffix != _SUFFIXES[format]:
        raise UsageError(f"--out must end in {_SUFFIXES[format]}, not `{target.name}`.")
    if target.exists():
        raise SynthdetError(f"{target} exists. Choose another name with --out.")

    with open_trainer(weights) as trainer, ScratchFolder() as scratch:
        description = trainer.describe(weights.resolve()).at_size(imgsz)
        _check_exportable(description, format, image_size, weights)
        if format == "coreml" and image_size:  # Vision gives a model the whole image
            description = description.changed(tiling=None)
        made = scratch / f"model{target.suffix}"
        trainer.export(ExportJob(weights.resolve(), description, _input_size(description, image_size), format, made))
        if format == "onnx" and image_size:
            wrap_in_pipeline(made, description, image_size)
        elif format == "onnx":
            _add_description(made, description)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(made, target)
    return target


def _check_exportable(description: Description, format: ExportFormat, size: Size | None, weights: Path) -> None:
    if description.reader and (format == "coreml" or size):
        raise UsageError(f"{weights} is a reader, which is exported with --format onnx, and with no --size.")
    if format == "coreml" and description.task != "detect":
        raise SynthdetError(f"Vision's labelled boxes need a detect model, and {weights} is for {description.task}.")
    if size and description.task not in ("detect", "segment"):
        raise UsageError(f"--size gives upright bounding boxes, and {weights} is for {description.task}. Leave it out.")
    if format == "coreml" and description.tiling and not size:
        side = round(description.tiling.side / (description.scale or 1))
        scaled = "" if description.scale else f", once an image's long side is {description.imgsz}"
        notice(f"The package takes one tile: give it squares of {side} pixels{scaled}.")
    is_tiled = size and len(layout_for(size, description).tiles) > 1
    if format == "coreml" and is_tiled and description.model == "dinov2":
        raise UsageError("dinov2 needs tiles for images of this size. Leave out --size, and give the package tiles.")


def _input_size(description: Description, image_size: Size | None) -> Size:
    """Without an image's size: a tile, or the square that any image fits in."""
    if description.reader:
        return description.reader.size
    if image_size or description.close_crop:
        return layout_for(image_size or (1, 1), description).input
    side = rounded_up(description.tiling.side if description.tiling else description.imgsz, description.stride)
    return side, side


def _add_description(file: Path, description: Description) -> None:
    import onnx

    model = onnx.load(file)
    for key, value in description.as_metadata().items():
        model.metadata_props.add(key=key, value=value)
    onnx.save(model, file)

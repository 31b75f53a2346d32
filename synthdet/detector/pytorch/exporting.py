"""Trained weights as an ONNX graph, or as a Core ML pipeline."""

import shutil
import warnings
from pathlib import Path

import torch

from synthdet.core.scratch import ScratchFolder
from synthdet.detector.onnx_metadata import add_metadata
from synthdet.detector.pytorch.inference import input_size
from synthdet.detector.pytorch.network import Network
from synthdet.detector.trainer import ExportFormat

OPSET = 17


def export(weights: Path, format: ExportFormat, target: Path, imgsz: int | None) -> None:
    network = Network.load(weights)
    description = network.description
    network.description = description.model_copy(update={"imgsz": imgsz or description.imgsz})
    width, height = input_size(description.close_crop or (1, 1), network.description.imgsz)
    example = torch.zeros(1, 3, height, width)
    with ScratchFolder() as scratch, warnings.catch_warnings(action="ignore"), torch.no_grad():
        made = scratch / f"model{target.suffix}"
        if format == "onnx":
            _write_onnx(network, example, made)
        else:
            from synthdet.detector.pytorch.coreml import write_coreml

            write_coreml(network, example, made)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(made, target)


def _write_onnx(network: Network, example: torch.Tensor, file: Path) -> None:
    """It takes any width and height, since padding an image would change what DINOv2 sees in all of it."""
    torch.onnx.export(
        network,
        (example,),
        file,
        input_names=["images"],
        output_names=["boxes", "scores"],
        dynamic_axes={"images": {2: "height", 3: "width"}, "boxes": {0: "proposals"}, "scores": {0: "proposals"}},
        opset_version=OPSET,
        dynamo=False,
    )
    add_metadata(file, network.description.as_metadata())

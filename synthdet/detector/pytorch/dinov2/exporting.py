"""Trained weights as an ONNX graph, or as a Core ML pipeline."""

import warnings
from pathlib import Path

import torch

from synthdet.detector.inference.onnx_pipeline import OPSET
from synthdet.detector.pytorch.dinov2.network import Network
from synthdet.detector.trainer import ExportJob


def export(job: ExportJob) -> None:
    network = Network.load(job.weights)
    network.description = job.description
    width, height = job.input_size
    example = torch.zeros(1, 3, height, width)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        if job.format == "onnx":
            _write_onnx(network, example, job.target)
        else:
            from synthdet.detector.pytorch.dinov2.coreml import write_coreml

            write_coreml(network, example, job.target)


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

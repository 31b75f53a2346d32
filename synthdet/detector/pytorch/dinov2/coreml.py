"""The pipeline that Apple's Vision takes for an object detector: the network, and then non-maximum suppression."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from synthdet.detector.inference.runner import NMS_IOU
from synthdet.detector.pytorch.dinov2.network import Network

CLASS_MULTIPLE = 80  # Core ML's NMS reads an ML Program's scores wrongly unless their number is a multiple of this
RAW_OUTPUTS, OUTPUTS = ("raw_confidence", "raw_coordinates"), ("confidence", "coordinates")
THRESHOLDS = "iouThreshold", "confidenceThreshold"


class _ForVision(nn.Module):  # type: ignore[misc]
    """Only a box's likeliest class has a score, as Vision adds them up, and boxes are shares of the image."""

    def __init__(self, network: Network, width: int, height: int, padding: int) -> None:
        super().__init__()
        self.network, self._padding = network, padding
        self.register_buffer("size", torch.tensor([width, height, width, height], dtype=torch.float32))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        boxes, scores = self.network(image)
        scores = scores * (scores >= scores.max(1, keepdim=True).values)
        return nn.functional.pad(scores, (0, self._padding)), boxes / self.size


def write_coreml(network: Network, example: Tensor, package: Path) -> None:
    classes, (height, width) = network.description.classes, example.shape[2:]
    threshold = network.description.threshold
    padding = -len(classes) % CLASS_MULTIPLE
    labels = [*classes, *map(str, range(len(classes), len(classes) + padding))]
    with _quiet():
        import coremltools

        program = torch.export.export(_ForVision(network, width, height, padding).eval(), (example,))
        detector = coremltools.convert(
            program.run_decompositions({}),
            inputs=[coremltools.ImageType("image", example.shape, scale=1 / 255)],
            outputs=[coremltools.TensorType(name) for name in RAW_OUTPUTS],
            compute_precision=coremltools.precision.FLOAT32,
            skip_model_load=True,
        )
        first = detector.get_spec()
        pipeline = coremltools.proto.Model_pb2.Model(specificationVersion=first.specificationVersion)
        suppression = _suppression(coremltools.proto.Model_pb2.Model(), first, labels, threshold)
        pipeline.pipeline.models.extend([first, suppression])
        pipeline.description.input.extend([*first.description.input, *suppression.description.input[2:]])
        pipeline.description.output.extend(suppression.description.output)
        pipeline.description.metadata.userDefined.update(network.description.as_metadata())
        coremltools.models.MLModel(pipeline, weights_dir=detector.weights_dir, skip_model_load=True).save(str(package))


def _suppression(model: Any, detector: Any, labels: list[str], threshold: float) -> Any:
    """Fill the empty specification `model`, to follow that of `detector`."""
    model.specificationVersion = detector.specificationVersion
    model.description.input.extend(detector.description.output)
    for name in THRESHOLDS:
        option = model.description.input.add(name=name)
        option.type.doubleType.SetInParent()
        option.type.isOptional = True
    for name, raw, columns in zip(OUTPUTS, detector.description.output, (len(labels), 4), strict=True):
        array = model.description.output.add(name=name).type.multiArrayType
        array.dataType = raw.type.multiArrayType.dataType
        array.shapeRange.sizeRanges.add(lowerBound=0, upperBound=-1)
        array.shapeRange.sizeRanges.add(lowerBound=columns, upperBound=columns)

    nms = model.nonMaximumSuppression
    nms.confidenceInputFeatureName, nms.coordinatesInputFeatureName = RAW_OUTPUTS
    nms.confidenceOutputFeatureName, nms.coordinatesOutputFeatureName = OUTPUTS
    nms.iouThresholdInputFeatureName, nms.confidenceThresholdInputFeatureName = THRESHOLDS
    nms.iouThreshold, nms.confidenceThreshold = NMS_IOU, threshold
    nms.pickTop.perClass = False
    nms.stringClassLabels.vector.extend(labels)
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """coremltools draws a dozen progress bars, and warns of each library that it was not tested with."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)

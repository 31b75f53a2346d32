"""Running an ONNX export."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from synthdet.core.arrays import Floats, Pixels
from synthdet.core.errors import UsageError
from synthdet.core.extras import require
from synthdet.detector.onnx_metadata import read_metadata
from synthdet.detector.pytorch.description import KEY, NAME, Description
from synthdet.detector.pytorch.inference import detect
from synthdet.detector.runner import Detections, Inference, ModelInfo


def is_our_export(model: Path) -> bool:
    require(NAME, "onnx")
    return KEY in read_metadata(model)


class OnnxRunner:
    def __init__(self, model: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        self._description = Description.from_metadata(self._session.get_modelmeta().custom_metadata_map, model)
        self.info = ModelInfo("detect", self._description.classes)

    def detect(self, images: Iterable[Pixels], inference: Inference) -> Iterator[Detections]:
        if inference.device not in (None, "cpu"):
            raise UsageError(f"--device {inference.device}: an ONNX export runs on the CPU. Give the weights instead.")
        return (detect(self._forward, self._description, bgr, inference) for bgr in images)

    def _forward(self, image: Floats) -> tuple[Floats, Floats]:
        boxes, scores = self._session.run(["boxes", "scores"], {"images": image})
        return boxes, scores

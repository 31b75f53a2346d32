"""Running ONNX files, which needs only onnxruntime."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.imaging import Floats, Pixels
from synthdet.detector.inference.description import Description, Size
from synthdet.detector.inference.runner import Candidates

NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
ONLY_ERRORS = 3


class OnnxSession:
    def __init__(self, file: Path, device: str | None) -> None:
        if not find_spec("onnxruntime"):
            raise SynthdetError("Running an ONNX file needs onnxruntime. Install it with:\n  pip install onnxruntime")
        with _without_telemetry():
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.log_severity_level = ONLY_ERRORS
            provider = _provider(device, onnxruntime.get_available_providers())
            try:
                self._session = onnxruntime.InferenceSession(file, options, [provider])
            except Exception:  # it has a dozen error classes, with no base of their own
                raise SynthdetError(f"{file} is not an ONNX model, or it is damaged. Export it again.") from None
        self.file = file
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._input = self._session.get_inputs()[0]

    @property
    def fixed_size(self) -> Size | None:
        """For a network, whose input is N x 3 x height x width."""
        height, width = self._input.shape[2:]
        return (width, height) if isinstance(width, int) and isinstance(height, int) else None

    def run(self, inputs: dict[str, Any]) -> list[Floats]:
        return self._session.run(None, inputs)  # type: ignore[no-any-return]

    def run_network(self, rgb: Pixels) -> list[Floats]:
        return self.run({self._input.name: cv2.dnn.blobFromImage(rgb, 1 / 255)})


def _provider(device: str | None, available: list[str]) -> object:
    if device in (None, "cpu"):
        return "CPUExecutionProvider"
    if device and device.isdigit() and "CUDAExecutionProvider" in available:
        return "CUDAExecutionProvider", {"device_id": device}
    raise UsageError(f"--device {device}: this onnxruntime runs on the CPU. Leave it out, or give the weights instead.")


@contextmanager
def _without_telemetry() -> Iterator[None]:
    """onnxruntime reports to Microsoft unless this is set when it starts."""
    is_ours = NO_TELEMETRY not in os.environ
    os.environ.setdefault(NO_TELEMETRY, "1")
    try:
        yield
    finally:
        if is_ours:
            del os.environ[NO_TELEMETRY]


class Dinov2OnnxRunner:
    fixed_size: Size | None = None

    def __init__(self, session: OnnxSession, description: Description) -> None:
        self._session, self.description = session, description

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        return Candidates.above(threshold, *self._session.run_network(rgb))

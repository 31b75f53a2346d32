"""Running an ONNX export of the network."""

from synthdet.core.imaging import Pixels
from synthdet.detector.inference.description import Description, Size
from synthdet.detector.inference.onnx_session import OnnxSession
from synthdet.detector.inference.runner import Candidates


class Dinov2OnnxRunner:
    fixed_size: Size | None = None

    def __init__(self, session: OnnxSession, description: Description) -> None:
        self._session, self.description = session, description

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        return Candidates.above(threshold, *self._session.run_network(rgb))

"""Running an ONNX export of the network."""

from synthdet.core.imaging import Pixels
from synthdet.detector.inference.description import KEY, Description, Size
from synthdet.detector.inference.onnx_session import OnnxSession
from synthdet.detector.inference.runner import Candidates


class Dinov2OnnxRunner:
    fixed_size: Size | None = None

    def __init__(self, session: OnnxSession) -> None:
        self._session = session
        self.description = Description.from_metadata(session.metadata, session.file)

    @staticmethod
    def runs(session: OnnxSession) -> bool:
        return KEY in session.metadata and Description.from_metadata(session.metadata, session.file).model == "dinov2"

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        return Candidates.above(threshold, *self._session.run_network(rgb))

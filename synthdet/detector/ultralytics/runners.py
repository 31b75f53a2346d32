"""Running YOLO models in the caller's process, with no Ultralytics."""

import io
import warnings
from ast import literal_eval

import numpy as np

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Floats, Pixels
from synthdet.detector.inference.description import KEY, Description, Size
from synthdet.detector.inference.onnx_session import OnnxSession
from synthdet.detector.inference.runner import Candidates
from synthdet.detector.ultralytics.models import Traced


class TracedRunner:
    """Weights, as the child process has traced them."""

    fixed_size: Size | None = None

    def __init__(self, traced: Traced) -> None:
        import torch

        self.description, self._device, self._is_ranked = traced.description, traced.device, traced.is_ranked
        with warnings.catch_warnings(action="ignore"):  # torch.export, which it recommends, takes many seconds
            self._network = torch.jit.load(io.BytesIO(traced.program), self._device)

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        import torch

        # TorchScript's optimiser would stall the first calls at each new size, and gains nothing here.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            output = self._network(torch.tensor(rgb, device=self._device))
        return _candidates(output[0].cpu().numpy(), self.description, threshold, self._is_ranked)


class YoloOnnxRunner:
    """Each entry of Ultralytics' metadata is a Python literal."""

    def __init__(self, session: OnnxSession) -> None:
        metadata = session.metadata
        if not metadata.keys() >= {"task", "names", "imgsz"}:
            raise SynthdetError(
                f"{session.file} does not name its classes, so it is no export of a YOLO model or of dinov2. "
                "Give a file from `synthdet export --format onnx`, or the weights."
            )
        self._session, self.fixed_size = session, session.fixed_size
        self._is_ranked = metadata.get("end2end") == "True" or literal_eval(metadata.get("args", "{}")).get("nms")
        if KEY in metadata:
            self.description = Description.from_metadata(metadata, session.file)
        else:
            self.description = Description(
                model="yolo",
                task=metadata["task"],
                classes=tuple(map(str, literal_eval(metadata["names"]).values())),
                imgsz=max(literal_eval(metadata["imgsz"])),
                close_crop=literal_eval(metadata.get("close_crop", "None")),  # as synthdet 0.6 recorded it
                stride=literal_eval(metadata.get("stride", "32")),
            )

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        return _candidates(self._session.run_network(rgb)[0][0], self.description, threshold, self._is_ranked)


def _candidates(output: Floats, model: Description, threshold: float, is_ranked: bool) -> Candidates:
    """`output` has a column for each box: its centre and size, its scores, and then any mask, keypoints or angle.

    If the model ranks its boxes itself, it has a row for each: its corners, confidence and class, and then those.
    """
    rows = output if is_ranked else output.T
    boxes = _around_turned(rows[:, :4], rows[:, -1]) if model.task == "obb" else rows[:, :4]
    if not is_ranked:
        return Candidates.above(threshold, boxes, rows[:, 4 : 4 + len(model.classes)])
    if model.task == "obb":  # which has a centre and a size here too
        boxes = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    return Candidates(boxes, rows[:, 5].astype(np.int64), rows[:, 4]).only(rows[:, 4] > threshold)


def _around_turned(boxes: Floats, radians: Floats) -> Floats:
    """The centre and the size of the upright box around each."""
    x, y, width, height = boxes.T
    cos, sin = np.abs(np.cos(radians)), np.abs(np.sin(radians))
    return np.stack([x, y, width * cos + height * sin, width * sin + height * cos], axis=1)

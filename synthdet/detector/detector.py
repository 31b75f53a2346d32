"""`Detector`: a trained model, loaded once, for images in memory."""

from numbers import Real
from typing import overload

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.imaging import Pixels
from synthdet.core.system.files import StrPath
from synthdet.detector.inference.description import Size
from synthdet.detector.inference.detections import Detections
from synthdet.detector.inference.images import AnyImage, Batch, as_rgb
from synthdet.detector.inference.layout import PADDING, Layout, Tile, layout_for
from synthdet.detector.inference.reader import Reader
from synthdet.detector.inference.runner import Candidates, Runner
from synthdet.detector.inference.scaling import resized
from synthdet.detector.models import model_file, open_model


class Detector:
    """`model` is trained weights, their ONNX export, or a dataset's or a run's folder, for its latest weights.

    `conf` and `imgsz` override the model's own threshold and image size.
    """

    @checked
    def __init__(
        self, model: StrPath, *, conf: float | None = None, imgsz: int | None = None, device: str | int | None = None
    ) -> None:
        _check_threshold(conf)
        self.file = model_file(model)
        self._model = open_model(self.file, None if device is None else str(device))
        self.description = self._model.description
        if self.description.task == "classify":
            raise SynthdetError(f"{model} is a classifier, which gives no bounding boxes. Give a detector.")
        self._check_size(imgsz)
        self.description = self.description.at_size(imgsz)
        self.classes = self.description.classes
        self.conf = self.description.threshold if conf is None else conf

    @overload
    def __call__(self, images: AnyImage, *, conf: float | None = None, imgsz: int | None = None) -> Detections: ...

    @overload
    def __call__(self, images: Batch, *, conf: float | None = None, imgsz: int | None = None) -> list[Detections]: ...

    def __call__(
        self, images: AnyImage | Batch, *, conf: float | None = None, imgsz: int | None = None
    ) -> Detections | list[Detections]:
        """Detect in a Pillow image, an RGB array or a file. A list of those, or an array of images, gives a list."""
        _check_threshold(conf)
        self._check_size(imgsz)
        threshold = self.conf if conf is None else conf
        if isinstance(images, list | tuple) or (isinstance(images, np.ndarray) and images.ndim == 4):
            return [self._detect(as_rgb(image), threshold, imgsz) for image in images]
        return self._detect(as_rgb(images), threshold, imgsz)

    def __repr__(self) -> str:
        return f"Detector({str(self.file)!r}, conf={self.conf:g})"

    def _detect(self, rgb: Pixels, threshold: float, imgsz: int | None) -> Detections:
        description = self.description.at_size(imgsz)
        if isinstance(self._model, Reader):
            return self._model(rgb, threshold)
        height, width, _ = rgb.shape
        layout = layout_for((width, height), description, self._model.fixed_size)
        found = _candidates(self._model, resized(rgb, layout.scaled), layout, threshold).suppressed()

        limits = np.array([width, height, width, height], np.float32)
        boxes = np.clip(found.boxes * (limits / (2 * layout.scaled)), 0, limits, dtype=np.float32)
        found = found._replace(boxes=boxes).only((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
        return Detections(*found, self.classes, rgb)

    def _check_size(self, imgsz: int | None) -> None:
        fixed = None if isinstance(self._model, Reader) else self._model.fixed_size
        if imgsz and fixed and imgsz != max(fixed) and not self.description.tiling:
            raise UsageError(
                f"{self.file} takes images of {max(fixed)} pixels only. Leave out --imgsz, or export it again with "
                f"--imgsz {imgsz}."
            )


def _candidates(runner: Runner, scaled: Pixels, layout: Layout, threshold: float) -> Candidates:
    if len(layout.tiles) == 1:
        return runner(_padded(scaled, layout.input), threshold)
    parts = [_in_tile(runner, scaled, tile, layout.input, threshold) for tile in layout.tiles]
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def _in_tile(runner: Runner, scaled: Pixels, tile: Tile, size: Size, threshold: float) -> Candidates:
    pixels = scaled[tile.window.inside(Box(0, 0, *scaled.shape[1::-1]))]
    found = runner(_padded(pixels, size), threshold)
    boxes = found.boxes + 2 * tile.window[:2]
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    is_own = ((centres >= tile.core[:2]) & (centres <= tile.core[2:])).all(axis=1)
    return found._replace(boxes=boxes).only(is_own)


def _check_threshold(conf: float | None) -> None:
    if conf is not None and not (isinstance(conf, Real) and 0 <= conf <= 1):
        raise UsageError("--conf is a confidence from 0 to 1, such as 0.25.")


def _padded(image: Pixels, size: Size) -> Pixels:
    below, right = size[1] - image.shape[0], size[0] - image.shape[1]
    if not (below or right):
        return image
    return cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=3 * [PADDING])

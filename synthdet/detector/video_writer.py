"""Writing a video, frame by frame."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np
from PIL import Image

from synthdet.core.errors import SynthdetError

CODEC = cv2.VideoWriter.fourcc(*"mp4v")  # MPEG-4 Part 2, as OpenCV's wheels have no H.264 encoder


class VideoWriter:
    """An MP4 file without sound. Its size is that of its first frame, rounded down to even numbers."""

    def __init__(self, file: Path, frame_rate: float) -> None:
        self._file, self._frame_rate = file, frame_rate
        self._video: cv2.VideoWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._video is not None:
            self._video.release()

    def write(self, frame: Image.Image) -> None:
        if self._video is None:
            # The codec takes only a rate that is a fraction of small numbers, which a phone's mean rate is not.
            rate = round(self._frame_rate, 2)
            self._video = cv2.VideoWriter(str(self._file.resolve()), cv2.CAP_FFMPEG, CODEC, rate, frame.size)
        if not self._video.isOpened():
            raise SynthdetError(
                f"Could not write {self._file.name}, a video of {frame.width}x{frame.height} pixels at "
                f"{self._frame_rate:g} frames a second. Save the original smaller, or at a usual frame rate."
            )
        self._video.write(cv2.cvtColor(np.asarray(frame), cv2.COLOR_RGB2BGR))

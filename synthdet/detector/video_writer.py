"""Writing a video, frame by frame, in step with the one that it was made from."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.video import Video

CODEC = cv2.VideoWriter.fourcc(*"mp4v")  # MPEG-4 Part 2, as OpenCV's wheels have no H.264 encoder
FRAME_RATES = 1, 240


class VideoWriter:
    """An MP4 file without sound. Its size is that of its first frame, rounded down to even numbers.

    Its frame rate is steady. Where that of `original` is not, frames are repeated or dropped to keep their times.
    """

    def __init__(self, file: Path, original: Video) -> None:
        self._file, self._ends = file, iter(original.times[1:])
        # The codec takes only a rate that is a fraction of small numbers, which a phone's mean rate is not.
        self._rate = round(float(np.clip(original.count / original.seconds, *FRAME_RATES)), 2)
        self._video: cv2.VideoWriter | None = None
        self._written = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._video is not None:
            self._video.release()

    def write(self, rgb: Pixels) -> None:
        height, width, _ = rgb.shape
        if self._video is None:
            self._video = cv2.VideoWriter(str(self._file.resolve()), cv2.CAP_FFMPEG, CODEC, self._rate, (width, height))
        if not self._video.isOpened():
            raise SynthdetError(
                f"Could not write {self._file.name}, a video of {width}x{height} pixels. Save the original smaller."
            )
        end = next(self._ends, (self._written + 1) / self._rate)
        while self._written < max(1, round(end * self._rate)):
            self._video.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
            self._written += 1

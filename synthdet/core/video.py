"""Reading the frames of a video file."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"}
USUAL_FRAME_RATE = 25.0  # for a file that states none


def is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES


def frames_of(file: Path, step: int = 1) -> Iterator[Pixels]:
    """Every `step`th frame, upright, as BGR."""
    video = _opened(file)
    try:
        number = 0
        while video.grab():
            if number % step == 0:
                yield video.retrieve()[1]
            number += 1
        if number == 0:
            raise _unreadable(file)
    finally:
        video.release()


def frame_count(file: Path) -> int:
    """As the file states it, which may be 0 or a little out."""
    return max(0, int(_opened(file).get(cv2.CAP_PROP_FRAME_COUNT)))


def frame_rate(file: Path) -> float:
    """Frames a second."""
    rate = _opened(file).get(cv2.CAP_PROP_FPS)
    return rate if rate > 0 else USUAL_FRAME_RATE


def _opened(file: Path) -> cv2.VideoCapture:
    video = cv2.VideoCapture(str(file.resolve()), cv2.CAP_FFMPEG)  # an absolute path is never taken for a URL
    if not video.isOpened():
        raise _unreadable(file)
    return video


def _unreadable(file: Path) -> SynthdetError:
    return SynthdetError(f"{file}: not a video that synthdet reads. Save it as H.264 in an MP4 file, or remove it.")

"""Reading the frames of a video file, and the times at which they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from synthdet.core.errors import SynthdetError, notice
from synthdet.core.imaging import Floats, Pixels
from synthdet.core.imaging.decode import is_animated

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".3gp", ".mts", ".m2ts"}
TRANSPORT_PACKET, SYNC_BYTE = 188, b"G"  # each packet of a .ts file starts with it
USUAL_FRAME_RATE = 25.0  # for a file that states none
WHOLE_SHARE = 0.95  # of its stated length; the sound may run a little longer than the picture


def is_video(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix == ".gif":
        return is_animated(file)
    if suffix == ".ts" and file.is_file():  # which TypeScript has too
        with file.open("rb") as stream:
            return stream.read(3 * TRANSPORT_PACKET)[::TRANSPORT_PACKET] == 3 * SYNC_BYTE
    return suffix in VIDEO_SUFFIXES


@dataclass(frozen=True)
class Video:
    """The rate and the count that a file states are often wrong: a browser's recorder states 1,000 frames a second."""

    file: Path
    times: Floats
    """When each frame appears, in seconds from the first, and then when the last one ends."""

    @classmethod
    def open(cls, file: Path) -> Self:
        packets = _opened(file, cv2.CAP_PROP_FORMAT, -1)  # which are not decoded
        stated_rate, stated_count = packets.get(cv2.CAP_PROP_FPS), packets.get(cv2.CAP_PROP_FRAME_COUNT)
        stated_rate = stated_rate if stated_rate > 0 else USUAL_FRAME_RATE
        stamps = []
        while packets.grab():
            stamps.append(packets.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        starts = np.sort([stamp for stamp in stamps if stamp >= 0])  # a trimmed clip hides its earlier frames
        if not len(starts):
            raise _unreadable(file)
        if len(np.unique(starts)) < WHOLE_SHARE * len(starts):  # its frames have no timestamps
            starts = np.arange(len(starts)) / stated_rate
        last_interval = np.median(np.diff(starts)) if len(starts) > 1 else 1 / stated_rate
        video = cls(file, np.append(starts, starts[-1] + last_interval) - starts[0])
        if max(len(stamps), video.seconds * stated_rate) < WHOLE_SHARE * stated_count:
            stated = stated_count / stated_rate
            notice(f"{file} seems to be cut off: it has {video.seconds:.1f} of its {stated:.1f} seconds. Using those.")
        return video

    @property
    def count(self) -> int:
        return len(self.times) - 1

    @property
    def seconds(self) -> float:
        return float(self.times[-1])

    def frames_every(self, seconds: float) -> Iterator[tuple[int, Pixels]]:
        """The first frame of each such interval, with its number."""
        _, wanted = np.unique(self.times[:-1] // seconds, return_index=True)
        numbers = set(wanted.tolist())
        return ((number, video.retrieve()[1]) for number, video in _grabbed(self.file) if number in numbers)


def frames_of(file: Path, step: int = 1) -> Iterator[Pixels]:
    """Every `step`th frame, upright, as BGR."""
    return (video.retrieve()[1] for number, video in _grabbed(file) if number % step == 0)


def _grabbed(file: Path) -> Iterator[tuple[int, cv2.VideoCapture]]:
    """The video at each of its frames. Converting a frame's colours is left to those who want it."""
    video = _opened(file)
    try:
        number = 0
        while video.grab():
            yield number, video
            number += 1
        if number == 0:
            raise _unreadable(file)
    finally:
        video.release()


def _opened(file: Path, *settings: int) -> cv2.VideoCapture:
    video = cv2.VideoCapture(str(file.resolve()), cv2.CAP_FFMPEG, settings)  # an absolute path is never taken for a URL
    if not video.isOpened():
        raise _unreadable(file)
    return video


def _unreadable(file: Path) -> SynthdetError:
    return SynthdetError(f"{file}: not a video that synthdet reads. Save it as H.264 in an MP4 file, or remove it.")

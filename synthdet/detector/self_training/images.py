"""The user's unlabelled photos and videos, as a folder of upright pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from PIL import Image
from tqdm import tqdm

from synthdet.core.errors import SynthdetError, counted, muted, notice
from synthdet.core.names import SafeNames
from synthdet.core.similarity import read_thumbnail
from synthdet.core.video import frame_count, frame_rate, frames_of, is_video
from synthdet.dataset.split import held_out_images
from synthdet.formats.exporting import JPEG_QUALITY, copy_image
from synthdet.formats.opening import Reading, labelled_images
from synthdet.sources.folders import pictures_in
from synthdet.sources.loader import read_all, refuse_problems

MODEL_LABELLED = "model-labelled"  # the folder of the run that they end up in
MOST_IMAGES = 1000  # each is labelled again in every round
FRAMES_A_SECOND = 4  # frames that are closer together add little

Item = TypeVar("Item")


@dataclass(frozen=True)
class Unlabelled:
    place: Path
    files: list[Path]
    """Pictures and videos."""


def open_unlabelled(place: Path, reading: Reading) -> Unlabelled:
    """Any labels in `place` are ignored, but the images of its valid and test splits stay held out."""
    with muted():
        dataset = labelled_images(place, reading, masks=False) if place.is_dir() else None
    if not dataset:
        return _checked(place, pictures_in(place, "--unlabelled", videos=True))
    held_out = held_out_images(dataset)
    files = [dataset.images / each.image for each in dataset.annotations() if each.image not in held_out]
    if not files:
        raise SynthdetError(f"--unlabelled {place}: all of its images are in valid or test. Give other images.")
    if left_out := dataset.count - len(files):
        notice(f"--unlabelled leaves out the {counted(left_out, 'image')} in the valid and test splits of {place}.")
    return _checked(place, files)


def copy_pictures(files: Sequence[Path], folder: Path) -> list[Path]:
    """Copy the pictures, and save frames of the videos. If there are too many, they are taken at even steps."""
    counts = {file: math.ceil(frame_count(file) / _frame_step(file)) if is_video(file) else 1 for file in files}
    share = min(1, MOST_IMAGES / max(1, sum(counts.values())))
    if share < 1:
        notice(f"--unlabelled uses about {MOST_IMAGES:,} of the {sum(counts.values()):,} pictures and frames.")
    folder.mkdir(parents=True)
    names, copies = SafeNames(), []
    pictures = _evenly([file for file in files if not is_video(file)], share)
    for file in tqdm(pictures, "Copying", unit="file", delay=2, leave=False, disable=None):
        copies.append(folder / copy_image(file, folder, names.claim(file.stem)))
    for file in filter(is_video, files):
        step = math.ceil(_frame_step(file) / share)
        for number, bgr in enumerate(frames_of(file, step)):
            copies.append(folder / (names.claim(f"{file.stem}-{number * step:06d}") + ".jpg"))
            Image.fromarray(bgr[..., ::-1]).save(copies[-1], quality=JPEG_QUALITY)
    return copies


def _checked(place: Path, files: list[Path]) -> Unlabelled:
    """Name every file that cannot be read now, before there is a run."""
    problems: list[str] = []
    read_all(lambda file: frame_count(file) if is_video(file) else read_thumbnail(file, quickly=True), files, problems)
    refuse_problems(problems)
    return Unlabelled(place, files)


def _frame_step(video: Path) -> int:
    return max(1, round(frame_rate(video) / FRAMES_A_SECOND))


def _evenly(items: Sequence[Item], share: float) -> list[Item]:
    count = math.ceil(len(items) * share)
    return [items[number * len(items) // count] for number in range(count)]

"""The user's unlabelled photos and videos, as a folder of upright pictures."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from synthdet.core.errors import a_few, notice
from synthdet.core.imaging.similarity import read_thumbnail
from synthdet.core.imaging.video import Video, frames_of, is_video
from synthdet.core.sampling import evenly_spaced
from synthdet.core.system.names import SafeNames
from synthdet.dataset.dataset import Dataset
from synthdet.formats.opening import ReadOptions, read_part
from synthdet.formats.read.mask_names import looks_like_a_mask
from synthdet.formats.write.exporting import JPEG_QUALITY, copy_image
from synthdet.sources.backgrounds import pictures_and_videos
from synthdet.sources.folders import pictures_in
from synthdet.sources.held_out import Division, training_files
from synthdet.sources.loader import read_all, refuse_problems

MOST_IMAGES = 1000
FRAMES_A_SECOND = 4  # frames that are closer together add little
MASK_WORDS = re.compile("mask|segmentation", re.IGNORECASE)  # in the path of a dataset's mask files


def open_unlabelled(place: Path, read_options: ReadOptions) -> Division:
    """Any labels in `place` are ignored, but the images of its valid and test splits stay held out."""
    dataset = read_part(place, read_options, masks=False)
    files = _with_unlisted(place, dataset) if dataset else pictures_in(place, "--unlabelled", videos=True)
    division = training_files(place, "--unlabelled", dataset, files)
    _check_readable(division.usable)
    return division


def copy_pictures(files: Sequence[Path], folder: Path) -> list[Path]:
    """Copy the pictures, and save frames of the videos. If there are too many, they are taken at even steps."""
    videos = [Video.open(file) for file in files if is_video(file)]
    pictures = [file for file in files if not is_video(file)]
    count = len(pictures) + sum(min(video.count, math.ceil(video.seconds * FRAMES_A_SECOND)) for video in videos)
    share = min(1, MOST_IMAGES / max(1, count))
    if share < 1:
        notice(f"--unlabelled uses about {MOST_IMAGES:,} of the {count:,} pictures and frames.")
    folder.mkdir(parents=True)
    names, copies = SafeNames(), []
    pictures = evenly_spaced(pictures, math.ceil(len(pictures) * share))
    for file in tqdm(pictures, "Copying", unit="file", delay=2, leave=False, disable=None):
        copies.append(folder / copy_image(file, folder, names.claim(file.stem)))
    for video in videos:
        for number, bgr in video.frames_every(1 / (share * FRAMES_A_SECOND)):
            copies.append(folder / (names.claim(f"{video.file.stem}-{number:06d}") + ".jpg"))
            Image.fromarray(bgr[..., ::-1]).save(copies[-1], quality=JPEG_QUALITY)
    return copies


def _with_unlisted(place: Path, dataset: Dataset) -> list[Path]:
    """The dataset's images, and the pictures and videos beside them: the labels may cover only some of the folder."""
    files = [dataset.images / each.image for each in dataset.annotations()]
    listed = {file.resolve() for file in files}
    # Other folders may hold anything, such as Ultralytics' mosaics of the validation images.
    image_folders, elsewhere = {place.resolve(), *(file.parent for file in listed)}, []
    for file in pictures_and_videos(place) if place.is_dir() else []:
        name = file.relative_to(place)
        if file.resolve() in listed or _is_mask(name, file):
            continue
        if file.parent.resolve() in image_folders:
            files.append(file)
        else:
            elsewhere.append(name)
    if elsewhere:
        notice(f"--unlabelled passes over what lies apart from the labelled images of {place}: {a_few(elsewhere)}")
    return files


def _is_mask(name: Path, file: Path) -> bool:
    return bool(MASK_WORDS.search(str(name))) and looks_like_a_mask(file)


def _check_readable(files: list[Path]) -> None:
    """Name every file that cannot be read now, before there is a run."""
    problems: list[str] = []
    read_all(lambda file: next(frames_of(file)).shape if is_video(file) else read_thumbnail(file), files, problems)
    refuse_problems(problems)

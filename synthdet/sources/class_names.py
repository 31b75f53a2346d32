"""How the names of a sprite folder's files and subfolders become classes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from synthdet.core.decode import SUFFIXES, read_picture
from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.core.files import class_name
from synthdet.formats.opening import holds_labels
from synthdet.sources.folders import pictures_in

_APPLE_SUFFIX = re.compile(r"(?<=.)(@\d(\.\d+)?x(~\w+)?|\.imageset)$", re.IGNORECASE)  # tart@2x, tart.imageset
_NUMBERED = re.compile(r"(.*?[^\W\d_])[-_. ]*\(?\d+\)?")  # run-0, run_01, run (2)
_MASK_ENDING = re.compile(r"[-_.]mask$", re.IGNORECASE)
MOST_MASK_COLOURS = 256


def labelled_files(folder: Path) -> list[tuple[Path, str | None]]:
    """Each sprite with its class, or with None if it is a distractor."""
    if folder.is_dir() and holds_labels(folder):
        raise SynthdetError(
            f"sprites: {folder} is a labelled dataset, not a folder of cut-outs. "
            f"Cut its objects out with `synthdet extract {folder}`, and give the folder that it writes."
        )
    files = pictures_in(folder, "sprites")
    _refuse_masks(folder, files)
    paths = [file.relative_to(folder).parts or (file.name,) for file in files]
    top_folders = {parts[0].lower() if len(parts) > 1 else "" for parts in paths}
    if top_folders in ({"real"}, {"real", "confusion"}):
        paths = [parts[1:] if parts[0].lower() == "real" else () for parts in paths]
    _notice_subfolders(paths)
    _notice_numbered_files(paths)
    return [(file, _class_name(parts) if parts else None) for file, parts in zip(files, paths, strict=True)]


def _class_name(parts: tuple[str, ...]) -> str:
    is_file = len(parts) == 1 and Path(parts[0]).suffix.lower() in SUFFIXES
    name = Path(parts[0]).stem if is_file else parts[0]
    return class_name(_APPLE_SUFFIX.sub("", name), "sprites")


def _refuse_masks(folder: Path, files: Sequence[Path]) -> None:
    """A mask is told by its name, by a photo to go with it, and by its look: `masks/` may hold carnival masks."""
    photos = {(file.parent, file.stem) for file in files}
    photo_folders = {file.parent for file in files}
    for file in files:
        is_in_masks = file.parent.name.lower() in ("masks", "mask")
        stem = _MASK_ENDING.sub("", file.stem)
        if is_in_masks:
            above = file.parent.parent
            neighbours = [each for each in photo_folders - {file.parent} if above in (each, each.parent)]
            has_photo = any((each, stem) in photos or each.name.lower() == "images" for each in neighbours)
        else:
            has_photo = stem != file.stem and (file.parent, stem) in photos
        if has_photo and _looks_like_a_mask(file):
            raise SynthdetError(
                f"sprites: {file} is the mask of a photo, not an object. With the photos in images/ and their masks "
                f"in masks/, `synthdet extract {folder} --out cutouts` makes the cut-outs. Give that folder instead."
            )


def _looks_like_a_mask(file: Path) -> bool:
    return read_picture(file).convert("RGB").getcolors(MOST_MASK_COLOURS) is not None


def _notice_subfolders(paths: Sequence[tuple[str, ...]]) -> None:
    nested = list(dict.fromkeys(parts[:2] for parts in paths if len(parts) > 2))
    if len(nested) > 1:
        outer, inner = (list(dict.fromkeys(names)) for names in zip(*nested, strict=True))
        notice(
            f"The top folders are the classes: {a_few(outer)}. Their subfolders hold variants. "
            f"To make {a_few(inner)} the classes, move those folders up into the sprites folder."
        )


def _notice_numbered_files(paths: Sequence[tuple[str, ...]]) -> None:
    series: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(_class_name(parts) for parts in paths if len(parts) == 1):
        if found := _NUMBERED.fullmatch(name):
            series[found[1]].append(name)
    if stems := [stem for stem, names in series.items() if len(names) > 1]:
        notice(
            f"Each of these is a class of its own: {a_few([name for stem in stems for name in series[stem]])}. "
            f"If they are variants of one object, put them in a folder such as {stems[0]}/."
        )

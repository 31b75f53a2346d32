"""How the names of a sprite folder's files and subfolders become classes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from synthdet.core.decode import SUFFIXES
from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.files import EXTRACT_MARK, class_name, composed
from synthdet.formats.mask_names import MASK_ENDING, MASK_FOLDERS, looks_like_a_mask, masks_beside_photos
from synthdet.formats.opening import is_labelled
from synthdet.sources.folders import pictures_in
from synthdet.sources.removed import REMOVED_LIST, listed_name, removed_names

_APPLE_SUFFIX = re.compile(r"(?<=.)(@\d(\.\d+)?x(~\w+)?|\.imageset)$", re.IGNORECASE)  # tart@2x, tart.imageset
_NUMBERED = re.compile(r"(.*?[^\W\d_])[-_. ]*\(?\d+\)?")  # run-0, run_01, run (2)
CLASS_FOLDERS = f"{EXTRACT_MARK}/class-folders"
_CLASS_FOLDERS = TypeAdapter(dict[str, str])


def labelled_files(folder: Path) -> list[tuple[Path, str | None]]:
    """Each sprite that is in use, with its class, or with None if it is a distractor."""
    labelled, removed = all_labelled_files(folder), removed_names(folder)
    if not removed:
        return labelled
    in_use = [(file, label) for file, label in labelled if listed_name(folder, file) not in removed]
    mend = f"Restore sprites in `synthdet studio`, or delete {folder / REMOVED_LIST}."
    if not in_use:
        raise SynthdetError(f"sprites: every sprite in {folder} has been removed. {mend}")
    if left_out := len(labelled) - len(in_use):
        notice(f"Leaving out {counted(left_out, 'removed sprite')}, which {folder / REMOVED_LIST} lists.")
    return in_use


def all_labelled_files(folder: Path) -> list[tuple[Path, str | None]]:
    """The same, with the sprites that the user has removed."""
    if folder.is_dir() and is_labelled(folder):
        raise SynthdetError(
            f"sprites: {folder} is a labelled dataset, not a folder of cut-outs. "
            f"Cut its objects out with `synthdet extract {folder}`, and give the folder that it writes."
        )
    files = pictures_in(folder, "sprites")
    _refuse_masks(folder, files)
    paths = [file.relative_to(folder).parts or (file.name,) for file in files]
    if real_folder(paths):
        paths = [parts[1:] if parts[0].lower() == "real" else () for parts in paths]
    _notice_subfolders(paths)
    _notice_numbered_files(paths)
    renamed = class_folders(folder)
    names = [renamed.get(composed(parts[0])) or _class_name(parts) if parts else None for parts in paths]
    return list(zip(files, names, strict=True))


def real_folder(paths: Sequence[Sequence[str]]) -> str | None:
    """The name of `real/`, if the files with these path parts are all in it or in `confusion/`."""
    top_folders = {parts[0].lower(): parts[0] for parts in paths}
    has_only_folders = all(len(parts) > 1 for parts in paths)
    return top_folders.get("real") if has_only_folders and top_folders.keys() <= {"real", "confusion"} else None


def class_folders(sprites: Path) -> dict[str, str]:
    """The folders that `extract` had to give another name, such as `nut%2Fbolt`, each with its class."""
    file = sprites / CLASS_FOLDERS
    try:
        return _CLASS_FOLDERS.validate_json(file.read_bytes()) if file.is_file() else {}
    except ValidationError:
        raise SynthdetError(f"{file} is damaged. Delete it, and run `synthdet extract` again.") from None


def _class_name(parts: tuple[str, ...]) -> str:
    is_file = len(parts) == 1 and Path(parts[0]).suffix.lower() in SUFFIXES
    return class_of_folder(Path(parts[0]).stem if is_file else parts[0])


def class_of_folder(name: str) -> str:
    return class_name(_APPLE_SUFFIX.sub("", name), "sprites")


def _refuse_masks(folder: Path, files: Sequence[Path]) -> None:
    if mask := next(chain(masks_beside_photos(files).values(), _in_mask_folders(files)), None):
        raise SynthdetError(
            f"sprites: {mask} is the mask of a photo, not an object. With the photos in images/ and their masks "
            f"in masks/, `synthdet extract {folder} --out cutouts` makes the cut-outs. Give that folder instead."
        )


def _in_mask_folders(files: Sequence[Path]) -> Iterator[Path]:
    """A mask is told by its folder's name, by a photo to go with it, and by its look."""
    photos = {(file.parent, file.stem) for file in files}
    photo_folders = {file.parent for file in files}
    for file in files:
        if file.parent.name.lower() in MASK_FOLDERS:
            above, stem = file.parent.parent, MASK_ENDING.sub("", file.stem)
            neighbours = [each for each in photo_folders - {file.parent} if above in (each, each.parent)]
            has_photo = any((each, stem) in photos or each.name.lower() == "images" for each in neighbours)
            if has_photo and looks_like_a_mask(file):
                yield file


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

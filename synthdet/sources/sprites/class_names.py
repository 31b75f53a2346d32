"""How the names of a sprite folder's files and subfolders become classes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.imaging.decode import SUFFIXES
from synthdet.core.system.files import EXTRACT_MARK, class_name, nfc
from synthdet.core.system.shell import quoted
from synthdet.formats.opening import is_labelled
from synthdet.formats.read.mask_names import first_mask
from synthdet.sources.folders import pictures_in
from synthdet.sources.sprites.removed import REMOVED_LIST, RemovedSprites

_APPLE_SUFFIX = re.compile(r"(?<=.)(@\d(\.\d+)?x(~\w+)?|\.imageset)$", re.IGNORECASE)  # tart@2x, tart.imageset
_NUMBERED = re.compile(r"(.*?[^\W\d_])[-_. ]*\(?\d+\)?")  # run-0, run_01, run (2)
CLASS_FOLDERS = f"{EXTRACT_MARK}/class-folders"
_CLASS_FOLDERS = TypeAdapter(dict[str, str])


def labelled_files(folder: Path) -> list[tuple[Path, str | None]]:
    """Each sprite that is in use, with its class, or with None if it is a distractor."""
    home = extracted_home(folder)
    labelled, removed = all_labelled_files(folder), RemovedSprites(home).files
    if not removed:
        return labelled
    in_use = [(file, label) for file, label in labelled if file not in removed]
    fix = f"Restore sprites in `synthdet studio`, or delete {home / REMOVED_LIST}."
    if not in_use:
        raise SynthdetError(f"sprites: every sprite in {folder} has been removed. {fix}")
    left_out = len(labelled) - len(in_use)
    if left_out:
        notice(f"Leaving out {counted(left_out, 'removed sprite')}, which {home / REMOVED_LIST} lists.")
    return in_use


def all_labelled_files(folder: Path) -> list[tuple[Path, str | None]]:
    """The same, with the sprites that the user has removed."""
    if folder.is_dir() and is_labelled(folder):
        raise SynthdetError(
            f"sprites: {folder} is a labelled dataset, not a folder of cut-outs. "
            f"Cut its objects out with `synthdet extract {quoted(folder)}`, and give the folder that it writes."
        )
    files = pictures_in(folder, "sprites")
    _refuse_masks(folder, files)
    home = extracted_home(folder)
    paths = [file.relative_to(home).parts or (file.name,) for file in files]
    renamed = class_folders(home)
    if real_folder(paths, renamed):
        paths = [parts[1:] if parts[0].lower() == "real" else () for parts in paths]
    _notice_subfolders(paths)
    _notice_numbered_files(paths)
    return [(file, class_at(parts, renamed)) for file, parts in zip(files, paths, strict=True)]


def class_at(parts: tuple[str, ...], renamed: Mapping[str, str]) -> str | None:
    """Of the file with these path parts below the folder of the classes. A distractor has no such parts."""
    return renamed.get(nfc(parts[0])) or _class_name(parts) if parts else None


def extracted_home(folder: Path) -> Path:
    """The folder that `extract` wrote, if this is the folder of one of its classes; or else this one."""
    is_class = folder.is_dir() and not (folder / EXTRACT_MARK).is_dir() and (folder.parent / EXTRACT_MARK).is_dir()
    return folder.parent if is_class else folder


def real_folder(paths: Sequence[Sequence[str]], known_classes: Mapping[str, str]) -> str | None:
    """The name of `real/`, if the files with these path parts are all in it or in `confusion/`, and it is no class."""
    top_folders = {parts[0].lower(): parts[0] for parts in paths}
    if top_folders.get("real") in known_classes:
        return None
    has_only_folders = all(len(parts) > 1 for parts in paths)
    return top_folders.get("real") if has_only_folders and top_folders.keys() <= {"real", "confusion"} else None


def class_folders(sprites: Path) -> dict[str, str]:
    """The class of each folder of `extract` whose name does not tell it, such as `nut%2Fbolt` or `real`."""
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
    mask = first_mask(files)
    if mask:
        raise SynthdetError(
            f"sprites: {mask} is the mask of a photo, not an object. With the photos in images/ and their masks "
            f"in masks/, `synthdet extract {quoted(folder)} --out cutouts` makes the cut-outs. Give those instead."
        )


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
        found = _NUMBERED.fullmatch(name)
        if found:
            series[found[1]].append(name)
    stems = [stem for stem, names in series.items() if len(names) > 1]
    if stems:
        notice(
            f"Each of these is a class of its own: {a_few([name for stem in stems for name in series[stem]])}. "
            f"If they are variants of one object, put them in a folder such as {stems[0]}/."
        )

"""What a data.yaml says, and the other files that name YOLO's classes."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from synthdet.core.errors import SynthdetError, a_few
from synthdet.core.imaging.decode import SUFFIXES
from synthdet.core.system.files import class_name, text_lines
from synthdet.core.yaml_text import parse_yaml
from synthdet.dataset.dataset import LEVELS_UP
from synthdet.formats.read.folder import Folder, folded
from synthdet.formats.read.given_splits import images_in_list
from synthdet.formats.read.json_files import read_json
from synthdet.formats.read.labels import UnclearLabelsError

_YAML = (".yaml", ".yml")
_USUAL_YAML = ("data.yaml", "data.yml", "dataset.yaml")
_NAME_FILES = re.compile(r"_?classes\.txt|labels\.txt|.+\.names|.+\.labels", re.IGNORECASE)
MOST_CLASSES = 100_000
_SPLIT_KEYS = {"train": "train", "val": "valid", "valid": "valid", "validation": "valid", "test": "test"}


@dataclass(frozen=True)
class Config:
    file: Path
    names: list[str]
    splits: dict[str, set[str]]
    """The images of the folder that it lists."""
    keypoint_values: int = 0
    """How many numbers follow the box in each row of a pose dataset."""
    notices: tuple[str, ...] = ()
    """Of what it lists and the folder lacks."""

    def lists(self, image: str) -> bool:
        return any(image in images for images in self.splits.values())


class Configs:
    """Finds the class names for each image. A folder may hold several datasets, each with names of its own."""

    def __init__(self, folder: Folder, given: Path | None) -> None:
        self._folder, self._root = folder, folder.root.resolve()
        self._given = Config(given, _read_names(given), {}) if given else None
        inside = [self._root / name for name in folder.with_suffix(*_YAML)]
        self._yamls = _usual_first([self._config(file) for file in inside if _has_names(file)])
        self._name_files = [self._root / name for name in folder.files if is_name_file(name)]
        self._by_folder: dict[str, Config | None] = {}
        # A file further up also lists what lies outside this folder, which is no fault.
        self._notices = [text for config in self._yamls for text in config.notices]
        if not self._yamls:
            self._yamls = self._listing_from_above()

    def of(self, image: str, label_file: str) -> Config | None:
        """A data.yaml outranks --classes, which may be meant for another folder in the same command."""
        listing = [config for config in self._yamls if config.lists(image)]
        if listing:
            return self._agreed(listing)
        place = label_file.rpartition("/")[0]
        if place not in self._by_folder:
            self._by_folder[place] = self._nearest(self._root / place)
        return self._by_folder[place]

    def notices(self, used: Iterable[Config]) -> list[str]:
        given = self._given
        return self._notices + [
            f"{self._folder.root} is read with the class names in {config.file}, not {given.file}."
            for config in used
            if given and config.names != given.names
        ]

    def _nearest(self, start: Path) -> Config | None:
        places = [place for place in (start, *start.parents) if place.is_relative_to(self._root)]
        for place in [*places, self._root / "labels"]:
            yamls = [config for config in self._yamls if config.file.parent == place]
            if yamls:
                return self._agreed(yamls)
            files = [file for file in self._name_files if file.parent == place]
            if files and not self._given:
                return self._from_name_files(files)
        if self._given:
            return self._given
        # labelImg writes classes.txt only where it saves, and Darknet keeps its names in a folder of settings.
        above = [file for file in _files_in(self._root.parent) if is_name_file(file.name)]
        return self._from_name_files(self._name_files or above)

    def _from_name_files(self, files: list[Path]) -> Config | None:
        usual = [file for file in files if file.name.lower() != "labels.txt"]
        return self._agreed([Config(file, _names_beside(file), {}) for file in usual or files]) if files else None

    def _agreed(self, configs: list[Config]) -> Config:
        first = configs[0]
        if first.file.name in _USUAL_YAML or all(config.names == first.names for config in configs):
            return first
        if self._given:
            return next((config for config in configs if config.names == self._given.names), self._given)
        files = a_few([config.file for config in configs])
        raise UnclearLabelsError(f"{files} name different classes.", "--classes FILE, to say which to use")

    def _listing_from_above(self) -> list[Config]:
        """A file further up counts only if it lists this folder."""
        for parent in self._root.parents[:LEVELS_UP]:
            configs = []
            for file in _files_in(parent):
                with suppress(SynthdetError, OSError):  # it may have nothing to do with this dataset
                    if is_data_yaml(file):
                        configs.append(self._config(file))
            listing = [config for config in _usual_first(configs) if any(config.splits.values())]
            if listing:
                return listing
        return []

    def _config(self, file: Path) -> Config | None:
        """Its `download` key is code, and is never read."""
        keys = parse_yaml(file.read_bytes(), file)
        if not (isinstance(keys, dict) and "names" in keys):
            return None
        splits: dict[str, set[str]] = {}
        notices: list[str] = []
        for key, split in _SPLIT_KEYS.items():
            entries = keys.get(key) if isinstance(keys.get(key), list) else [keys.get(key)]
            for entry in entries or ():
                if entry and isinstance(entry, str):
                    splits.setdefault(split, set()).update(self._images_at(file, keys.get("path"), entry, notices))
        return Config(file, _names_in(keys, file), splits, _keypoint_values(keys, file), tuple(notices))

    def _images_at(self, file: Path, path: Any, entry: str, notices: list[str]) -> set[str]:
        is_own = file.is_relative_to(self._root)
        for place in _places(file.parent, path if isinstance(path, str) else "", entry):
            if place.is_relative_to(self._root):
                images = self._images_inside(place.relative_to(self._root).as_posix(), notices)
                if images:
                    return images
            elif not is_own and place.exists():
                return self._images_outside(place)
        fix = "Correct the path, or remove it."
        notices.append(f"{file} lists `{entry}`, where {self._folder.root} has no images. {fix}")
        return set()

    def _images_inside(self, name: str, notices: list[str]) -> set[str]:
        """The image of this name, or those that a list or a subfolder of the dataset holds."""
        file = self._folder.at(name)
        if file and _is_picture(file):
            return {file}
        if file:
            return images_in_list(self._folder, self._folder.root / file, file, notices)
        prefix = "" if name == "." else f"{folded(name)}/"
        return {image for image in self._folder.images if folded(image).startswith(prefix)}

    def _images_outside(self, place: Path) -> set[str]:
        """Those of this folder that a list or folder elsewhere holds."""
        if place.is_dir():
            return set(self._folder.images) if self._root.is_relative_to(place) else set()
        lines = [place.name] if _is_picture(place.name) else text_lines(place)
        paths = ((place.parent / line.strip()).resolve() for line in lines)
        return {each.relative_to(self._root).as_posix() for each in paths if self._root in each.parents}


def is_data_yaml(file: Path) -> bool:
    return file.suffix.lower() in _YAML and _has_names(file)


def is_name_file(name: str) -> bool:
    return bool(_NAME_FILES.fullmatch(name.rpartition("/")[2]))


def _is_picture(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SUFFIXES


def _places(home: Path, path: str, entry: str) -> Iterator[Path]:
    """Where an entry may point. `path` is often that of another machine, and Roboflow starts each entry with `../`."""
    path, entry = path.replace("\\", "/"), entry.replace("\\", "/")
    candidates = [home / path / entry, home / PurePosixPath(path).name / entry, home / entry]
    if entry.startswith("../"):
        candidates.insert(0, home / entry.removeprefix("../"))
    parts = PurePosixPath(entry).parts
    candidates += [home.joinpath(*parts[start:]) for start in range(1, len(parts))]
    return (place.resolve() for place in candidates)


def _usual_first(configs: list[Config | None]) -> list[Config]:
    """The deepest first, and data.yaml before others in its folder."""
    return sorted(filter(None, configs), key=lambda each: (-len(each.file.parts), each.file.name not in _USUAL_YAML))


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    except OSError:
        return []


def _has_names(file: Path) -> bool:
    return file.is_file() and bool(re.search(rb"\bnames\W{0,2}:", file.read_bytes().replace(b"\0", b"")))


def _read_names(file: Path) -> list[str]:
    if file.suffix.lower() in _YAML:
        return _names_in(parse_yaml(file.read_bytes(), file), file)
    return _checked([line.strip() for line in text_lines(file)], file)


def _names_beside(file: Path) -> list[str]:
    """Label Studio's rows use the ids in its notes.json, and its classes.txt may have another order."""
    notes = file.with_name("notes.json")
    keys = read_json(notes) if notes.is_file() else None
    if not (isinstance(keys, dict) and "categories" in keys):
        return _read_names(file)
    try:
        names = {int(each["id"]): str(each["name"]) for each in keys["categories"]}
    except (TypeError, KeyError, ValueError):
        raise SynthdetError(f"{notes}: each of `categories` needs an `id` and a `name`. Export it again.") from None
    listed, noted = _read_names(file), {class_name(name, notes) for name in names.values()}
    if not noted.issubset(listed):
        raise SynthdetError(f"{file} and {notes} name different classes. Give both the same names.")
    # The ids are the user's own, and may have gaps.
    if not 0 <= min(names, default=-1) <= max(names) < MOST_CLASSES:
        raise SynthdetError(f"{notes}: the ids of `categories` must be from 0 to {MOST_CLASSES - 1:,}.")
    by_id = [names.get(number, str(number)) for number in range(max(names) + 1)]
    return _checked(by_id + [name for name in listed if name not in noted], notes)


def _names_in(keys: Any, file: Path) -> list[str]:
    names = keys.get("names") if isinstance(keys, dict) else None
    if isinstance(names, dict):
        names = [names.get(str(number)) for number in range(len(names))]
    return _checked(names, file)


def _checked(names: Any, file: Path) -> list[str]:
    if not (isinstance(names, list) and names and all(isinstance(name, str) and name for name in names)):
        raise SynthdetError(f"{file}: the class names must be listed in order from 0, with no gap or blank line.")
    return [class_name(name, file) for name in names]


def _keypoint_values(keys: dict[str, Any], file: Path) -> int:
    try:
        points, values = map(int, keys.get("kpt_shape") or (0, 0))
    except (TypeError, ValueError):
        raise SynthdetError(f"{file}: `kpt_shape` takes two whole numbers, such as [17, 3].") from None
    return points * values

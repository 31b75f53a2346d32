"""Reading a YOLO folder: `images/` beside `labels/`, at any depth."""

import math
from pathlib import Path

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.decode import SUFFIXES, picture_size
from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.files import class_name, text_lines
from synthdet.core.yaml_text import parse_yaml


def read_yolo_folder(root: Path, files: list[Path], classes: Path | None) -> tuple[list[Annotation], list[str]]:
    """The images and the class names; both are empty if no image has a label file."""
    texts = {file.with_suffix(""): file for file in files if file.suffix.lower() == ".txt"}
    pairs = {file: _label_file(root, file, texts) for file in files if file.suffix.lower() in SUFFIXES}
    if not any(pairs.values()):
        return [], []
    if any("images" in image.relative_to(root).parts for image, label in pairs.items() if label):
        pairs = {image: label for image, label in pairs.items() if label or "images" in image.relative_to(root).parts}
    used = set(pairs.values())
    if orphans := [
        file.name
        for file in texts.values()
        if "labels" in file.relative_to(root).parts and file not in used and file.name != "classes.txt"
    ]:
        notice(f"Left out {counted(len(orphans), 'label file')} that no image's name matches: {a_few(orphans)}")
    names = _class_names(root, classes)
    annotations = []
    for image, label in pairs.items():
        width, height = picture_size(image)
        rows = dict.fromkeys(_rows(label, names, width, height) if label else [])
        annotations.append(Annotation(image.relative_to(root).as_posix(), width, height, tuple(rows)))
    return annotations, names


def _class_names(root: Path, given: Path | None) -> list[str]:
    """A folder's own data.yaml outranks --classes, which may be meant for another folder in the same command."""
    own = [root / name for name in ("data.yaml", "data.yml", "dataset.yaml")]
    # One split of a dataset, such as test/, has its names one folder up.
    nearby = [root / "classes.txt", root / "labels/classes.txt", root.resolve().parent / "data.yaml"]
    file = next(filter(Path.is_file, own), given) or next(filter(Path.is_file, nearby), None)
    if not file:
        raise SynthdetError(f"{root} has YOLO labels but no data.yaml. Add --classes FILE, with one class name a line.")
    names = _read_names(file)
    if given and _read_names(given) != names:
        notice(f"{root} is read with the class names in its own {file.name}, not those in {given}.")
    return names


def _label_file(root: Path, image: Path, texts: dict[Path, Path]) -> Path | None:
    head, found, tail = f"/{image.relative_to(root).with_suffix('').as_posix()}".rpartition("/images/")
    return texts.get(root / f".{head}/labels/{tail}" if found else image) or texts.get(image.with_suffix(""))


def _read_names(file: Path) -> list[str]:
    """Of a data.yaml only `names` is read: its `download` key is code."""
    if file.suffix.lower() in (".yaml", ".yml"):
        keys = parse_yaml(file.read_bytes(), file)
        names = keys.get("names") if isinstance(keys, dict) else None
        if isinstance(names, dict):
            names = [names.get(str(number)) for number in range(len(names))]
    else:
        names = [line.strip() for line in text_lines(file)]
    if not (isinstance(names, list) and names and all(isinstance(name, str) and name for name in names)):
        raise SynthdetError(f"{file}: the class names must be listed in order from 0, with no gap or blank line.")
    return [class_name(name, file) for name in names]


def _rows(file: Path, names: list[str], width: int, height: int) -> list[Object]:
    objects = []
    for number, line in enumerate(text_lines(file), 1):
        if not line.strip():
            continue
        try:
            index, *values = map(float, line.split())
        except ValueError:
            index, values = 0, []
        is_row = len(values) == 4 or (len(values) >= 6 and len(values) % 2 == 0)
        if not (is_row and all(math.isfinite(value) and -1 <= value <= 2 for value in values)):
            raise SynthdetError(f"{file}, line {number}: write `class x y width height`, as fractions of the image.")
        if index not in range(len(names)):
            raise SynthdetError(f"{file}, line {number}: class {index:g} has no name; only {len(names)} are listed.")
        xs, ys = values[::2], values[1::2]
        if len(values) == 4:
            xs, ys = ([centre - size / 2, centre + size / 2] for centre, size in (xs, ys))
        box = Box(min(xs) * width, min(ys) * height, max(xs) * width, max(ys) * height)
        objects.append(Object(names[int(index)], box))
    return objects

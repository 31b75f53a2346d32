"""Anyone's CreateML folder: matching entries to images, and making sure of what the numbers mean."""

import posixpath
from collections import defaultdict
from pathlib import Path
from typing import Literal

from synthdet.annotations import Annotation, Box, Object
from synthdet.errors import SynthdetError, a_few, bullets, counted, notice
from synthdet.files import composed
from synthdet.formats.createml import RawBox, read_createml
from synthdet.sources.decode import SUFFIXES, picture_size

Anchor = Literal["centre", "center", "corner"]
Units = Literal["pixels", "fractions"]


def read_createml_folder(
    root: Path, files: list[Path], anchor: Anchor | None, units: Units | None
) -> dict[Annotation, Path]:
    """Each labelled image, with the JSON that first names it. Empty if there is no CreateML JSON among `files`."""
    finder = _ImageFinder(root, files)
    boxes: dict[Path, list[RawBox]] = defaultdict(list)
    listed_in: dict[Path, Path] = {}
    sizes: dict[Path, tuple[int, int]] = {}
    problems, others = [], []
    for file in (file for file in files if file.suffix.lower() == ".json"):
        entries = read_createml(file)
        others += [file.name] if entries is None else []
        _check_units(file, [box for _, each in entries or [] for box in each], units)
        for name, each in entries or []:
            try:
                image = finder.find(name, file)
                sizes[image] = sizes.get(image) or picture_size(image)
            except SynthdetError as error:
                problems.append(str(error))
                continue
            boxes[image] += each
            listed_in.setdefault(image, file)
    if problems:
        raise SynthdetError(bullets(f"{counted(len(problems), 'problem')} with the images:", problems))
    if not boxes:
        return {}
    if others:
        notice(f"Not CreateML, so passed over: {a_few(others)}")
    if unlisted := [file.name for file in files if file.suffix.lower() in SUFFIXES and file not in boxes]:
        notice(f"Left out {counted(len(unlisted), 'image')} that no entry names: {a_few(unlisted)}")
    if repeats := sum(len(each) - len(set(each)) for each in boxes.values()):
        notice(f"Dropped {counted(repeats, 'box')} that repeated another exactly.")

    def read_as(corner: bool) -> dict[Annotation, Path]:
        return {
            _annotation(image.relative_to(root), *sizes[image], each, corner, units): listed_in[image]
            for image, each in boxes.items()
        }

    if not anchor:
        _check_anchor(root, list(read_as(corner=False)), list(read_as(corner=True)))
    return read_as(anchor == "corner")


class _ImageFinder:
    """Finds only files inside the folder, and forgives the spellings that Windows and macOS forgive."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        self._root = root
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            name = composed(file.relative_to(root).as_posix())
            for spelling in {name, f"/{name.casefold()}"}:
                self._by_name[spelling].append(file)

    def find(self, name: str, listing: Path) -> Path:
        wanted = composed(name.replace("\\", "/").removeprefix(f"{self._root.resolve().as_posix()}/"))
        here = composed(listing.parent.relative_to(self._root).as_posix())
        own_folder = f"{composed(listing.parent.resolve().name)}/"
        places = [posixpath.join(here, wanted), posixpath.join(here, wanted.removeprefix(own_folder)), wanted]
        places += [posixpath.join(here, folder, wanted) for folder in ("images", "../images")]
        if posixpath.normpath(places[0]).startswith(("../", "/")):
            raise SynthdetError(f"{listing}: `{name}` is outside {self._root}. Move the image in, and mend the entry.")
        for place in map(posixpath.normpath, places):
            for spelling in (place, f"/{place.casefold()}"):
                if len(found := self._by_name.get(spelling, [])) == 1:
                    return found[0]
        raise SynthdetError(f"{listing}: `{name}` is missing. Put it beside the JSON, or remove the entry.")


def _annotation(
    image: Path, width: int, height: int, boxes: list[RawBox], corner: bool, units: Units | None
) -> Annotation:
    across, down = (width, height) if units == "fractions" else (1, 1)
    objects = []
    for label, x, y, wide, tall in dict.fromkeys(boxes):
        left, top = (x, y) if corner else (x - wide / 2, y - tall / 2)
        objects.append(Object(label, Box(left * across, top * down, (left + wide) * across, (top + tall) * down)))
    return Annotation(image.as_posix(), width, height, tuple(objects))


def _check_units(file: Path, boxes: list[RawBox], units: Units | None) -> None:
    largest = max((max(box[1:]) for box in boxes), default=0)
    if not units and 0 < largest <= 1.1:
        raise SynthdetError(
            f"{file}: no coordinate is above {largest:g}, so they look like fractions of the image, not pixels. "
            "Add --units fractions if they are, or --units pixels if not."
        )
    if units == "fractions" and largest > 2:
        raise SynthdetError(f"{file}: {largest:g} is no fraction of an image. Leave out --units fractions.")


def _check_anchor(root: Path, as_centres: list[Annotation], as_corners: list[Annotation]) -> None:
    def outside(annotations: list[Annotation]) -> int:
        return sum(
            max(-box.left, -box.top, box.right - each.width, box.bottom - each.height) > 1
            for each in annotations
            for _, box, *_ in each.objects
        )

    total, centres, corners = sum(len(each.objects) for each in as_centres), outside(as_centres), outside(as_corners)
    evidence = f"{root}: {centres} of {total} boxes reach outside their image if x, y is the centre"
    if centres >= max(min(2, total), 0.02 * total, 1) and corners <= centres / 3:
        raise SynthdetError(
            f"{evidence}, but {corners} if it is the top left corner. "
            "Add --anchor corner to read corners, or --anchor centre to keep centres and clip."
        )
    if centres >= max(4, 0.3 * total):
        raise SynthdetError(
            f"{evidence}, and {corners} if it is a corner. Were the images resized or turned after labelling? "
            "If the boxes are right, add --anchor centre (or --anchor corner) to clip them."
        )

"""Anyone's CreateML folder: matching entries to images, and making sure of what the numbers mean."""

import posixpath
from collections import defaultdict
from itertools import combinations, product
from pathlib import Path, PureWindowsPath
from typing import Literal

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.decode import SUFFIXES, picture_size
from synthdet.core.errors import SynthdetError, a_few, bullets, counted, notice
from synthdet.core.files import composed
from synthdet.formats.createml import RawBox, read_createml

Anchor = Literal["centre", "center", "corner"]
Units = Literal["pixels", "fractions"]


def read_createml_folder(
    root: Path, files: list[Path], anchor: Anchor | None, units: Units | None
) -> dict[Annotation, Path]:
    """Each labelled image, with a JSON that names it. Empty if there is no CreateML JSON among `files`."""
    finder = _ImageFinder(root, files)
    listed: dict[Path, dict[Path, list[RawBox]]] = defaultdict(dict)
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
                listed[image].setdefault(file, []).extend(each)
            except SynthdetError as error:
                problems.append(str(error))
    if problems:
        raise SynthdetError(bullets(f"{counted(len(problems), 'problem')} with the images:", problems))
    if not listed:
        return {}
    boxes = {image: _merged(image, by_file) for image, by_file in listed.items()}
    if others:
        notice(f"Not CreateML, so passed over: {a_few(others)}")
    if unlisted := [file.name for file in files if file.suffix.lower() in SUFFIXES and file not in boxes]:
        notice(f"Left out {counted(len(unlisted), 'image')} that no entry names: {a_few(unlisted)}")
    if repeats := sum(len(each) - len(set(each)) for each in boxes.values()):
        notice(f"Dropped {counted(repeats, 'box')} that repeated another exactly.")

    as_centres, as_corners = (
        [_annotation(image.relative_to(root), *sizes[image], each, corner, units) for image, each in boxes.items()]
        for corner in (False, True)
    )
    if not anchor:
        _check_anchor(root, as_centres, as_corners)
    return dict(zip(as_corners if anchor == "corner" else as_centres, map(min, listed.values()), strict=True))


def _merged(image: Path, by_file: dict[Path, list[RawBox]]) -> list[RawBox]:
    """An image's own JSON, as labelImg saves it, holds all its boxes and outranks a list of many images."""
    if image.with_suffix(".json") in by_file:
        return by_file[image.with_suffix(".json")]
    for (one, these), (other, those) in combinations(by_file.items(), 2):
        for this, that in product(set(these).difference(those), set(those).difference(these)):
            if this.as_box(corner=False).iou(that.as_box(corner=False)) > 0.7:
                raise SynthdetError(
                    f"{one} and {other} label one object in {image.name} differently. Remove the older."
                )
    return [box for each in by_file.values() for box in each]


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
        places = [posixpath.join(here, wanted), posixpath.join(here, wanted.removeprefix(own_folder))]
        places += [wanted] * ("/" in wanted)  # a bare name at the top would be some other image
        places += [posixpath.join(here, folder, wanted) for folder in ("images", "../images")]
        if posixpath.normpath(places[0]).startswith(("../", "/")) or PureWindowsPath(wanted).root:
            raise SynthdetError(f"{listing}: `{name}` is outside {self._root}. Give each image's path from the JSON.")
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
    for raw in dict.fromkeys(boxes):
        left, top, right, bottom = raw.as_box(corner)
        objects.append(Object(raw.label, Box(left * across, top * down, right * across, bottom * down)))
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

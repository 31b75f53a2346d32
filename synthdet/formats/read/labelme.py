"""Reading the JSON that LabelMe and X-AnyLabeling save for each image."""

import base64
import io
import math
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from synthdet.core.annotations import Annotation, Box, Mask, Object
from synthdet.core.errors import SynthdetError, counted
from synthdet.core.imaging import Floats
from synthdet.core.system.files import class_name
from synthdet.formats.masks import extent, mask_of_polygons, merged_mask
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.json_files import check_other_json, looks_like_labelme, read_json
from synthdet.formats.read.labels import Collector, Labels, Reader, Request
from synthdet.formats.read.stated_size import stated_size
from synthdet.formats.rotated import object_with_corners

CIRCLE_POINTS = 64  # a multiple of four, so that the outline reaches each side of the box
WITHOUT_AREA = ("point", "points", "line", "linestrip")  # any other shape gives at least its extent
ROTATED = ("rotation", "oriented_rectangle")
IGNORED_LABELS = ("__ignore__", "_background_")


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: Annotated[str, Field(min_length=1)]
    points: list[tuple[FiniteFloat, FiniteFloat]]
    shape_type: str | None = None
    group_id: str | None = None
    score: float | None = None
    mask: str | None = None

    @property
    def kind(self) -> str:
        return (self.shape_type or "polygon").strip().lower()

    @property
    def is_object(self) -> bool:
        least_points = 4 if self.kind in ROTATED else 3 if self.kind == "polygon" else 2
        return self.kind not in WITHOUT_AREA and self.label not in IGNORED_LABELS and len(self.points) >= least_points


class _File(BaseModel):
    shapes: list[_Shape]
    imagePath: str | None = None
    imageWidth: Any = None
    imageHeight: Any = None


def _find(folder: Folder) -> list[str]:
    return [name for name in folder.with_suffix(".json") if looks_like_labelme(folder.root / name)]


def _read(folder: Folder, files: list[str], request: Request) -> Labels:
    collector = Collector(folder, request)
    left_out: Counter[str] = Counter()
    for name in files:
        with collector.problems.noted():
            document = _parsed(folder.root / name)
            image = folder.image_of(name, document.imagePath or "")
            size = stated_size(document.imageWidth, document.imageHeight) or collector.size_of(image)
            groups: dict[object, list[Object]] = defaultdict(list)
            for number, shape in enumerate(document.shapes):
                if not shape.is_object:
                    left_out[shape.kind] += 1
                else:
                    key = number if shape.group_id is None else (shape.label, shape.group_id)
                    groups[key].append(_object(shape, folder.root / name, size, request.masks))
            collector.add(name, Annotation(image, *size, tuple(map(_joined, groups.values()))))
    labels = collector.labels("with no JSON file")
    labels.notices += check_other_json(folder, files, "LabelMe")
    if left_out:
        kinds = ", ".join(sorted(left_out))
        labels.notices.append(f"Left out {counted(left_out.total(), 'shape')} that outline no object: {kinds}.")
    return labels


def _parsed(file: Path) -> _File:
    try:
        return _File.model_validate(read_json(file))
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise SynthdetError(f"{file}: `{key}`: {problem['msg']}. Save the image's labels again.") from None


def _object(shape: _Shape, file: Path, size: tuple[int, int], masks: bool) -> Object:
    label, points = class_name(shape.label, file), np.array(shape.points)
    if shape.kind in ROTATED:
        return object_with_corners(label, points[:4])._replace(confidence=shape.score)
    if shape.kind == "circle":
        points = _circle(points[0], math.dist(*points[:2]))
    box, mask = extent([points]), None
    if shape.kind == "mask" and shape.mask:
        mask = _painted(shape.mask, box, file, size)
        box = mask.box if mask else box
    elif shape.kind in ("polygon", "circle") and masks:
        mask = mask_of_polygons([points], *size)
    return Object(label, box, mask if masks else None, confidence=shape.score)


def _circle(centre: Floats, radius: float) -> Floats:
    angles = np.linspace(0, math.tau, CIRCLE_POINTS, endpoint=False)
    return np.asarray(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def _painted(png: str, box: Box[float], file: Path, size: tuple[int, int]) -> Mask | None:
    """A brush mask is a PNG that covers its box."""
    try:
        with Image.open(io.BytesIO(base64.b64decode(png)), formats=["PNG"]) as picture:
            pixels = (np.asarray(picture.convert("L")) > 0).astype(np.uint8)
    except (ValueError, OSError, Image.DecompressionBombError):
        raise SynthdetError(f"{file}: a mask is damaged. Save the image's labels again.") from None
    place = Box(0, 0, *pixels.shape[::-1]).moved(int(box.left), int(box.top))
    shown = place.clipped(Box(0, 0, *size))
    return Mask.of(pixels[shown.inside(place)], shown.left, shown.top) if shown.area else None


def _joined(parts: list[Object]) -> Object:
    """Shapes with one label and one group are the parts of one object."""
    if len(parts) == 1:
        return parts[0]
    masks = [each.mask for each in parts if each.mask]
    box = extent([np.reshape(each.box, (2, 2)) for each in parts])
    return Object(parts[0].label, box, merged_mask(masks) if len(masks) == len(parts) else None)


READER = Reader("LabelMe", _find, _read)

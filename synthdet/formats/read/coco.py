"""Reading COCO JSON: boxes, polygons and RLE."""

import json
import math
import posixpath
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synthdet.core.annotations import Annotation, Box, Mask, Object
from synthdet.core.errors import SynthdetError, a_few, counted
from synthdet.core.imaging import Floats
from synthdet.core.system.files import class_name
from synthdet.formats.masks import extent, mask_of_polygons, mask_of_rle
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.json_files import check_other_json, looks_like_coco, read_json
from synthdet.formats.read.labels import Collector, Labels, Reader, Request, Units, check_units
from synthdet.formats.read.stated_size import stated_size
from synthdet.formats.rotated import turned

_OTHER_TASKS = ("person_keypoints_", "captions_", "stuff_", "panoptic_", "labels_", "image_info_")
_NO_CLASSES = {"_background_", "__background__", "__ignore__"}  # unless they have objects


class RawObject(NamedTuple):
    image: str
    category: str
    box: Box[float] | None
    segmentation: list[Floats] | dict[str, Any] | None
    remark: str | None
    confidence: float | None
    text: str | None
    rotation: float
    is_polygon: bool


_CROWD = "Left out {} marked `iscrowd`, as a crowd is no single object."
_NO_IMAGE = "Left out {} whose `image_id` no image has."
_CVAT_MASK = "Kept {} marked `iscrowd`, as CVAT marks every brush mask that way."
_KEYPOINTS = "Read only the box and mask of {} with keypoints."


def _find(folder: Folder) -> list[str]:
    names = {name: posixpath.basename(name) for name in folder.with_suffix(".json")}
    has_instances = any(name.startswith("instances_") for name in names.values())
    wanted = [path for path, name in names.items() if not (has_instances and name.startswith(_OTHER_TASKS))]
    return [name for name in wanted if looks_like_coco(folder.root / name)]


def _read(folder: Folder, files: list[str], request: Request) -> Labels:
    collector, classes = Collector(folder, request), []
    remarks: Counter[str | None] = Counter()
    for name in files:
        file = _File(folder.root / name, request.masks, request.read_options.get("units"))
        classes += file.classes
        remarks += file.remarks
        for entry in file.images:
            with collector.problems.noted():
                image = folder.image_listed(entry["file_name"], name, search=True)
                collector.add(name, file.take_annotation(entry, image, collector.size_of(image)))
    labels = collector.labels("that no entry names")
    labels.classes = classes
    labels.notices += check_other_json(folder, files, "COCO")
    labels.notices += [remark.format(counted(count, "annotation")) for remark, count in remarks.items() if remark]
    return labels


class _File:
    """One JSON file, with its ids checked."""

    def __init__(self, path: Path, masks: bool, units: Units | None) -> None:
        self._path, self._masks, self._units = path, masks, units
        self._ids: dict[Any, str] = {}
        data = read_json(path, object_hook=self._parsed)
        self.images = self._list(data, "images", "file_name")
        categories = self._list(data, "categories", "name")
        self._names = {_id(each["id"]): class_name(each["name"], path) for each in categories}
        self._objects: dict[str, list[RawObject]] = {_id(entry["id"]): [] for entry in self.images}
        self.remarks: Counter[str | None] = Counter()
        used = set()
        for raw in self._annotations(data):
            remark = raw.remark if raw.image in self._objects else _NO_IMAGE
            self.remarks[remark] += 1
            if remark not in (_CROWD, _NO_IMAGE):
                self._objects[raw.image].append(raw)
                used.add(raw.category)
        check_units(path, (raw.box for each in self._objects.values() for raw in each if raw.box), units)
        info = data.get("info")
        self._is_label_studio = isinstance(info, dict) and info.get("contributor") == "Label Studio"
        # Roboflow adds a category of its own, as the parent of the others.
        parents = {str(each.get("supercategory")) for each in categories if each.get("supercategory") != each["name"]}
        only_if_used = parents | _NO_CLASSES
        in_order = sorted(self._names.items(), key=lambda item: (len(item[0]), item[0]))
        self.classes = [name for key, name in in_order if key in used or name not in only_if_used]

    def take_annotation(self, entry: dict[str, Any], image: str, upright: tuple[int, int]) -> Annotation:
        """It hands the objects over, so that a large file is never in memory twice."""
        raws = self._objects.pop(_id(entry["id"]))
        width, height = stated_size(entry.get("width"), entry.get("height")) or upright
        if self._units == "fractions":
            raws = [_scaled(raw, width, height) for raw in raws]
        if self._is_label_studio and (height, width) == upright:
            # It states the size before EXIF rotation, and scales polygons by that. Its boxes are upright.
            raws = [_scaled(raw, height / width, width / height) if raw.is_polygon else raw for raw in raws]
            width, height = upright
        return Annotation(image, width, height, tuple(self._as_objects(raws, entry, width, height)))

    def _as_objects(self, raws: list[RawObject], entry: dict[str, Any], width: int, height: int) -> Iterator[Object]:
        for raw in raws:
            mask = None
            if raw.segmentation and (self._masks or not raw.box):
                mask = self._mask(raw.segmentation, entry["file_name"], width, height)
            box = raw.box or (mask.box if mask else Box(0, 0, 0, 0))
            each = Object(self._names[raw.category], box, mask, 1.0, raw.text, raw.confidence)
            yield turned(each, raw.rotation) if raw.rotation else each

    def _mask(self, shape: list[Floats] | dict[str, Any], image: str, width: int, height: int) -> Mask | None:
        try:
            if isinstance(shape, dict):
                return mask_of_rle(shape, width, height)
            return mask_of_polygons(shape, width, height)
        except (ValueError, TypeError) as error:
            raise SynthdetError(f"{self._path}: a mask of {image} is damaged: {error}. Export it again.") from None

    def _list(self, data: Any, key: str, name: str) -> list[dict[str, Any]]:
        entries = data.get(key) if isinstance(data, dict) else None
        if not isinstance(entries, list):
            raise SynthdetError(f"{self._path}: COCO needs a list named `{key}` at the top. Export it again.")
        for entry in entries:
            if isinstance(entry, dict) and type(entry.get(name)) is int:
                entry[name] = str(entry[name])
            if not (isinstance(entry, dict) and "id" in entry and isinstance(entry.get(name), str) and entry[name]):
                raise SynthdetError(f"{self._path}: each of `{key}` needs an `id` and a `{name}`. Fix {_shown(entry)}")
        distinct = {(_id(entry["id"]), entry[name]): entry for entry in entries}
        uses = Counter(number for number, _ in distinct)
        twice = [number for number, count in uses.items() if count > 1]
        if twice:
            raise SynthdetError(f"{self._path}: several `{key}` share the id {a_few(twice)}. Give each its own.")
        return list(distinct.values())

    def _annotations(self, data: dict[str, Any]) -> Iterator[RawObject]:
        given = data.get("annotations") or []
        for raw in given if isinstance(given, list) else [given]:
            if not isinstance(raw, RawObject):
                raise SynthdetError(
                    f"{self._path}: an annotation needs an `image_id`, a `category_id`, and a `bbox` of four numbers "
                    f"or a `segmentation`. Fix {_shown(raw)}"
                )
            if raw.category not in self._names:
                raise SynthdetError(f"{self._path}: no category has the id {raw.category}. Add it to `categories`.")
            yield raw

    def _parsed(self, fields: dict[str, Any]) -> dict[str, Any] | RawObject:
        """A JSON object, as a RawObject if it is a sound annotation."""
        if "category_id" not in fields:
            return fields
        try:
            shape, box = _segmentation(fields.get("segmentation")), None
            if fields.get("bbox"):
                left, top, width, height = map(float, fields["bbox"])
                if not math.isfinite(left + top + width + height):
                    return fields
                box = Box(left, top, left + width, top + height)
            elif isinstance(shape, list):
                box = extent(shape)
            elif not shape:
                return fields
            is_polygon = isinstance(shape, list)
            rotation = 0 if isinstance(shape, dict) else _rotation(fields)
            if box and not self._masks:
                shape = None
            score, text = fields.get("score"), fields.get("text")
            image, category = self._shared_id(fields["image_id"]), self._shared_id(fields["category_id"])
            confidence = None if score is None else float(score)
            text = text if isinstance(text, str) else None
            return RawObject(image, category, box, shape, _remark(fields), confidence, text, rotation, is_polygon)
        except (TypeError, KeyError, ValueError, OverflowError):
            return fields

    def _shared_id(self, given: Any) -> str:
        """One string for all the annotations that give this id."""
        return self._ids.get(given) or self._ids.setdefault(given, _id(given))


def _id(given: Any) -> str:
    """Ids come as numbers and as text, even within a file."""
    return str(given).removesuffix(".0")


def _segmentation(given: Any) -> list[Floats] | dict[str, Any] | None:
    if not given or isinstance(given, dict):
        return given or None
    rings = given if isinstance(given[0], list) else [given]
    polygons = [np.array(ring, float).reshape(-1, 2) for ring in rings]
    if not all(np.isfinite(points).all() for points in polygons):
        raise ValueError("not finite")
    return [points for points in polygons if len(points) >= 3] or None


def _remark(fields: dict[str, Any]) -> str | None:
    if fields.get("iscrowd") in (1, "1"):
        is_from_cvat = "occluded" in (fields.get("attributes") or ())
        return _CVAT_MASK if is_from_cvat and isinstance(fields.get("segmentation"), dict) else _CROWD
    return _KEYPOINTS if fields.get("keypoints") else None


def _rotation(fields: dict[str, Any]) -> float:
    """CVAT's, in degrees clockwise. The user's own attribute of that name holds text."""
    attributes = fields.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else None
    return degrees if isinstance(degrees, int | float) and math.isfinite(degrees) else 0


def _scaled(raw: RawObject, across: float, down: float) -> RawObject:
    box = Box(*np.multiply(raw.box, (across, down, across, down)).tolist()) if raw.box else None
    shape = raw.segmentation
    return raw._replace(
        box=box, segmentation=[each * (across, down) for each in shape] if isinstance(shape, list) else shape
    )


def _shown(entry: Any) -> str:
    return json.dumps(entry, default=str)[:200]


READER = Reader("COCO", _find, _read)

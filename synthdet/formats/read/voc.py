"""Reading Pascal VOC: one XML file an image."""

import math
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.errors import SynthdetError, counted
from synthdet.core.system.files import class_name
from synthdet.formats.masks import extent, mask_of_polygons
from synthdet.formats.read.folder import Folder, stem_of
from synthdet.formats.read.labels import Collector, Labels, Reader, Request
from synthdet.formats.read.stated_size import stated_size
from synthdet.formats.rotated import turned

HEAD_BYTES = 4096
_EDGES = ("xmin", "ymin", "xmax", "ymax")
_SHAPES = ("bndbox", "robndbox", "polygon")


def _find(folder: Folder) -> list[str]:
    files = folder.with_suffix(".xml")
    found = {name for name in files if _looks_like_voc(folder.root / name)}
    # An image's file that is empty or damaged looks like nothing, and must be named too.
    return [name for name in files if name in found or folder.images_with_stem(stem_of(name))] if found else []


def _looks_like_voc(file: Path) -> bool:
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES).replace(b"\0", b"")  # which lets UTF-16 match as well
    return b"<annotation" in head.replace(b"<annotations", b"")  # the plural is CVAT's own format


def _read(folder: Folder, files: list[str], request: Request) -> Labels:
    collector = Collector(folder, request)
    shapeless = 0
    for name in files:
        with collector.problems.noted():
            file = folder.root / name
            document = _parse(file)
            if document.tag != "annotation":
                continue
            image = folder.image_of(name, _text(document, "filename"))
            size = stated_size(_text(document, "size/width"), _text(document, "size/height"))
            size = size or collector.size_of(image)
            elements = [each for each in document.findall("object") if len(each)]
            shaped = [each for each in elements if any(each.find(tag) is not None for tag in _SHAPES)]
            shapeless += len(elements) - len(shaped)
            objects = tuple(_object(each, file, *size, request.masks) for each in shaped)
            collector.add(name, Annotation(image, *size, objects))
    labels = collector.labels("with no XML file")
    if shapeless:
        count = counted(shapeless, "object")
        labels.notices.append(f"Left out {count} with no <bndbox>, as a point or a line has none.")
    return labels


def _parse(file: Path) -> Element:
    try:
        document: Element = fromstring(file.read_bytes().lstrip(b" \t\r\n"))
    except DefusedXmlException:
        raise SynthdetError(f"{file} declares XML entities, which synthdet does not expand. Remove them.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise SynthdetError(
            f"{file} is not valid XML ({error}). Save it as UTF-8, write & as &amp;, and close every tag."
        ) from None
    return document


def _object(element: Element, file: Path, width: int, height: int, masks: bool) -> Object:
    label = _text(element, "name")
    try:
        # Roboflow writes x1, y1, x2..., and LabelMe a `pt` with x and y for each point.
        numbers = [_number(each, ".") for each in element.iterfind("polygon//*") if each.tag[0] in "xy"]
        polygon = np.reshape(numbers, (-1, 2)) - 1
        has_polygon = len(polygon) >= 3
        if element.find("robndbox") is not None:
            box, degrees = _unturned_box(element), math.degrees(_number(element, "robndbox/angle"))
        else:
            box = extent([polygon]) if has_polygon and element.find("bndbox") is None else _box(element)
            degrees = _rotation(element)
        confidence = next((_number(element, tag) for tag in ("confidence", "score") if _text(element, tag)), None)
    except ValueError as error:
        raise SynthdetError(f"{file}, object `{label}`: {error}. Write a number there, such as 12 or 12.5.") from None
    if not label:
        raise SynthdetError(f"{file}: an object has no <name>. Give it its class.")
    mask = mask_of_polygons([polygon], width, height) if has_polygon and masks else None
    return turned(Object(class_name(label, file), box, mask, confidence=confidence), degrees)


def _unturned_box(element: Element) -> Box[float]:
    """roLabelImg's."""
    x, y, width, height = (_number(element, f"robndbox/{tag}") for tag in ("cx", "cy", "w", "h"))
    return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _rotation(element: Element) -> float:
    """CVAT's, in degrees clockwise."""
    for attribute in element.iterfind("attributes/attribute"):
        if _text(attribute, "name") == "rotation":
            with suppress(ValueError):  # the user's own attribute of that name holds text
                return _number(attribute, "value")
    return 0


def _box(element: Element) -> Box[float]:
    """Whole numbers count pixels from 1, with both ends inside. CVAT's decimals are pixel edges, from 0."""
    x1, y1, x2, y2 = (_number(element, f"bndbox/{edge}") for edge in _EDGES)
    (left, right), (top, bottom) = sorted((x1, x2)), sorted((y1, y2))
    if any("." in _text(element, f"bndbox/{edge}") for edge in _EDGES):
        return Box(left, top, right, bottom)
    return Box(left - 1 if left else 0, top - 1 if top else 0, right, bottom)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _number(element: Element, path: str) -> float:
    with suppress(ValueError):
        number = float(_text(element, path))
        if math.isfinite(number):
            return number
    found = f"holds `{_text(element, path)[:40]}`" if _text(element, path) else "is missing or empty"
    raise ValueError(f"<{element.tag if path == '.' else path}> {found}")


READER = Reader("Pascal VOC", _find, _read)

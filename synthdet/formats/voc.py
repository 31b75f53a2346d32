"""Writing Pascal VOC. Its pixels count from 1, and both ends of a box are inside it."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from synthdet.core.annotations import Annotation
from synthdet.core.files import StrPath
from synthdet.dataset.split import SplitOption
from synthdet.formats.exporting import Entry, Exported, export_dataset
from synthdet.formats.opening import Reading, open_dataset

_LISTS = {"train": ("train", "trainval"), "valid": ("val", "trainval"), "test": ("test",)}


def to_voc(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: SplitOption = None,
    link: bool = False,
    **reading: Unpack[Reading],
) -> Exported:
    """Write Annotations, JPEGImages and ImageSets in `out` (by default `folder/voc`)."""
    return export_dataset("voc", open_dataset(folder, masks=False, **reading), out, split, _write, link)


def _write(entries: Iterator[Entry], target: Path) -> None:
    for part in ("Annotations", "JPEGImages", "ImageSets/Main"):
        (target / part).mkdir(parents=True)
    with ExitStack() as files:
        names = "train", "val", "trainval", "test"
        lists = {name: files.enter_context((target / f"ImageSets/Main/{name}.txt").open("wb")) for name in names}
        for entry in entries:
            image = entry.place_image(target / "JPEGImages", only_jpeg=True)
            (target / "Annotations" / f"{entry.stem}.xml").write_bytes(_document(entry.annotation, image))
            for name in _LISTS[entry.split]:
                lists[name].write(f"{entry.stem}\n".encode())


def _document(annotation: Annotation, image: str) -> bytes:
    root = Element("annotation")
    size = {"width": annotation.width, "height": annotation.height, "depth": 3}
    _fill(root, {"folder": "JPEGImages", "filename": image, "size": size, "segmented": 0})
    for each in annotation.objects:
        left, top, right, bottom = map(round, each.box)
        left, top = min(left + 1, annotation.width), min(top + 1, annotation.height)
        box = {"xmin": left, "ymin": top, "xmax": max(left, right), "ymax": max(top, bottom)}
        flags = {"pose": "Unspecified", "truncated": int(each.visible < 1), "difficult": 0}
        _fill(root, {"object": {"name": each.label, **flags, "bndbox": box}})
    indent(root)
    return tostring(root, encoding="unicode").encode() + b"\n"


def _fill(parent: Element, children: Mapping[str, object]) -> None:
    for tag, value in children.items():
        if isinstance(value, Mapping):
            _fill(SubElement(parent, tag), value)
        else:
            SubElement(parent, tag).text = str(value)

"""Writing Pascal VOC. Its pixels count from 1, and both ends of a box are inside it."""

from collections.abc import Iterator
from contextlib import ExitStack
from html import escape
from pathlib import Path
from typing import Unpack

from synthdet.core.annotations import Annotation, Object
from synthdet.core.arguments import checked
from synthdet.core.system.files import StrPath
from synthdet.dataset.split import SplitOption
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.formats.write.exporting import Entry, Exported, export_dataset

_LISTS = {"train": ("train", "trainval"), "valid": ("val", "trainval"), "test": ("test",)}


@checked
def to_voc(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: SplitOption = None,
    link: bool = False,
    **read_options: Unpack[ReadOptions],
) -> Exported:
    """Write Annotations, JPEGImages and ImageSets in `out` (by default `folder/voc`)."""
    dataset = open_dataset(folder, masks=False, **read_options)
    return export_dataset("voc", dataset, out, split, _write, link)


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
    """As text, which is several times as fast as building a tree of elements."""
    objects = "".join([_object(each, annotation) for each in annotation.objects])
    return f"""<annotation>
  <folder>JPEGImages</folder>
  <filename>{escape(image, quote=False)}</filename>
  <size>
    <width>{annotation.width}</width>
    <height>{annotation.height}</height>
    <depth>3</depth>
  </size>
  <segmented>0</segmented>
{objects}</annotation>
""".encode()


def _object(each: Object, annotation: Annotation) -> str:
    left, top, right, bottom = map(round, each.box)
    left, top = min(left + 1, annotation.width), min(top + 1, annotation.height)
    return f"""  <object>
    <name>{escape(each.label, quote=False)}</name>
    <pose>Unspecified</pose>
    <truncated>{int(each.visible < 1)}</truncated>
    <difficult>0</difficult>
    <bndbox>
      <xmin>{left}</xmin>
      <ymin>{top}</ymin>
      <xmax>{max(left, right)}</xmax>
      <ymax>{max(top, bottom)}</ymax>
    </bndbox>
  </object>
"""

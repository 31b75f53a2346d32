"""Writing CreateML JSON. Coordinates are a box's centre and its size, in pixels."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO, Unpack

from synthdet.core.annotations import Annotation
from synthdet.core.arguments import checked
from synthdet.core.system.files import StrPath
from synthdet.dataset.split import SplitOption
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.formats.write.exporting import Entry, Exported, export_dataset, rounded

_END = "\n]\n"


@checked
def to_createml(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: SplitOption = None,
    link: bool = False,
    **read_options: Unpack[ReadOptions],
) -> Exported:
    """Write train, valid and test in `out` (by default `folder/createml`), each with its images and one JSON.

    A generated dataset keeps its own images in `createml`, so there the default is `folder/createml-split`.
    """
    dataset = open_dataset(folder, masks=False, **read_options)
    default = dataset.root / ("createml-split" if dataset.is_generated else "createml")
    return export_dataset("createml", dataset, out or default, split, _write_splits, link, files=0)


def write_createml(annotations: Iterable[Annotation], folder: Path) -> None:
    """The folder's annotations.json, with any confidences. `to_createml` omits those, as Create ML has no such key."""
    with (folder / "annotations.json").open("w", newline="\n") as stream:
        write_json_list((entry_of(annotation, confidences=True) for annotation in annotations), stream)


def write_json_list(entries: Iterable[str], stream: TextIO) -> None:
    stream.write("[")
    for number, entry in enumerate(entries):
        stream.write((",\n" if number else "\n") + entry)
    stream.write(_END)


def _write_splits(entries: Iterator[Entry], target: Path) -> None:
    with ExitStack() as files:
        streams: dict[str, TextIO] = {}
        for entry in entries:
            folder, before = target / entry.split, ",\n"
            if entry.split not in streams:
                folder.mkdir()
                streams[entry.split] = files.enter_context((folder / "annotations.json").open("w", newline="\n"))
                before = "[\n"
            streams[entry.split].write(before + entry_of(replace(entry.annotation, image=entry.place_image(folder))))
        for stream in streams.values():
            stream.write(_END)


def entry_of(annotation: Annotation, confidences: bool = False) -> str:
    """One image's JSON."""
    boxes = []
    for each in annotation.objects:
        left, top, right, bottom = each.box
        x, y, width, height = rounded((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
        box: dict[str, Any] = {"label": each.label, "coordinates": {"x": x, "y": y, "width": width, "height": height}}
        if confidences and each.confidence is not None:
            box["confidence"] = each.confidence
        boxes.append(box)
    return json.dumps({"image": annotation.image, "annotations": boxes})

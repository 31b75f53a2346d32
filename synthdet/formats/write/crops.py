"""Each object as a picture of its own, for classifiers."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO, Unpack

import numpy as np
from PIL import Image

from synthdet.core.annotations import Box, Object
from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, a_few, notice
from synthdet.core.imaging.decode import read_rgb
from synthdet.core.system.files import StrPath, is_empty, tsv_row
from synthdet.core.system.names import SafeNames
from synthdet.dataset.shares import SPLITS
from synthdet.dataset.split import SplitOption
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.formats.write.exporting import Entry, Exported, export_dataset
from synthdet.recipe.values import MAX_CANVAS_SIDE, sides

IMAGES_SAMPLED = 200  # to learn which classes carry lines of text, and how many crops to expect
Crops = Callable[[Entry], Iterator[tuple[str, Object, Image.Image]]]


@checked
def to_crops(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    split: SplitOption = None,
    size: str | int | tuple[int, int] | None = None,
    margin: float = 0,
    grey: bool = False,
    lines: bool = False,
    **read_options: Unpack[ReadOptions],
) -> Exported:
    """Write SPLIT/CLASS/*.png, labels.tsv and label_map.json in `out` (by default `folder/crops`).

    `margin` widens each box on every side by that share of its long side. `size` keeps proportions, and pads.
    With `lines`, write SPLIT/images/*.png, SPLIT/truth.tsv and labels.tsv (by default in `folder/lines`).
    """
    shape = None if size is None else _parse_size(size)
    if not 0 <= margin <= 1:
        raise UsageError(f"--margin is a share of the box's long side, from 0 to 1, such as 0.1; not {margin}.")
    dataset = open_dataset(folder, masks=False, **read_options)
    first = list(islice(dataset.annotations(), IMAGES_SAMPLED))
    carriers = {each.label for annotation in first for each in annotation.objects if each.text}
    if lines and not carriers:
        raise SynthdetError(f"{dataset.root} has no transcripts. Generate lines, with --pattern or --config plates.")

    written = 0

    def crops(entry: Entry) -> Iterator[tuple[str, Object, Image.Image]]:
        nonlocal written
        picture = read_rgb(entry.source).convert("L" if grey else "RGB")
        for number, each in enumerate(entry.annotation.objects):
            if bool(each.text) == lines:
                written += 1
                yield f"{entry.stem}_{number}.png", each, _crop(picture, each.box, margin, shape)

    per_image = sum(bool(each.text) == lines for annotation in first for each in annotation.objects) / len(first)
    classes = tuple(name for name in dataset.classes if name not in carriers)
    write = partial(_write_lines, crops) if lines else partial(_write_classes, crops, classes)
    target = out or dataset.root / ("lines" if lines else "crops")
    made = export_dataset("crops", dataset, target, split, write, files=per_image, lines=lines)
    return replace(made, classes=tuple(carriers) if lines else classes, objects=written)


def _write_classes(crops: Crops, classes: tuple[str, ...], entries: Iterator[Entry], target: Path) -> None:
    names = SafeNames()
    folders = {label: names.claim(label) for label in classes}
    with _table(target / "labels.tsv") as table:
        for entry in filter(lambda entry: entry.annotation.objects, entries):
            if not (target / entry.split).exists():  # readers number classes by folder, so none may be absent
                for name in folders.values():
                    (target / entry.split / name).mkdir(parents=True)
            for name, each, crop in crops(entry):
                path = f"{entry.split}/{folders[each.label]}/{name}"
                crop.save(target / path, compress_level=1, icc_profile=None)
                table.write(tsv_row(path, each.label))
    numbers = {label: number for number, label in enumerate(sorted(folders, key=folders.__getitem__))}
    (target / "label_map.json").write_bytes(json.dumps(numbers, indent=1).encode())
    empty = [f"{path.parent.name}/{path.name}" for path in sorted(target.glob("*/*")) if is_empty(path)]
    if empty:
        notice(f"No crops for {a_few(empty)}. Add images, or give torchvision's ImageFolder allow_empty=True.")


def _write_lines(crops: Crops, entries: Iterator[Entry], target: Path) -> None:
    for split in SPLITS:
        (target / split / "images").mkdir(parents=True)
    with ExitStack() as files:
        table = files.enter_context(_table(target / "labels.tsv"))
        truths = {split: files.enter_context(_table(target / split / "truth.tsv")) for split in SPLITS}
        for entry in entries:
            for name, each, crop in crops(entry):
                crop.save(target / entry.split / "images" / name, compress_level=1, icc_profile=None)
                table.write(tsv_row(f"{entry.split}/images/{name}", each.text or ""))
                truths[entry.split].write(tsv_row(name, each.text or ""))


def _table(file: Path) -> TextIO:
    return file.open("w", encoding="utf-8", newline="\n")


def _parse_size(size: object) -> tuple[int, int]:
    try:
        width, height = map(int, sides(size))
    except (ValueError, TypeError):
        width = height = 0
    if not 0 < min(width, height) <= max(width, height) <= MAX_CANVAS_SIDE:
        raise UsageError(f"--size takes WIDTHxHEIGHT, each from 1 to {MAX_CANVAS_SIDE}, such as 20x20; not `{size}`.")
    return width, height


def _crop(picture: Image.Image, box: Box[float], margin: float, size: tuple[int, int] | None) -> Image.Image:
    whole = box.padded(round(margin * max(box.width, box.height)))
    crop = picture.crop(whole.clipped(Box(0, 0, *picture.size)))
    if not size:
        return crop
    scale = min(size[0] / crop.width, size[1] / crop.height)
    crop = crop.resize(
        (max(1, round(crop.width * scale)), max(1, round(crop.height * scale))), Image.Resampling.BILINEAR
    )
    pixels = np.atleast_3d(np.asarray(crop))
    border = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
    padded = Image.new(crop.mode, size, tuple(int(level) for level in border))
    padded.paste(crop, ((size[0] - crop.width) // 2, (size[1] - crop.height) // 2))
    return padded

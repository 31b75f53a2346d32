"""Reading `truth.tsv`, which gives the true text of each image in `images/`."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.imaging.decode import picture_size
from synthdet.core.system.files import nfc, text_lines
from synthdet.dataset.dataset import Dataset
from synthdet.detector.scoring.reading import transcript_of
from synthdet.recipe.model import TextConfig
from synthdet.sources.folders import pictures_in

TRUTH = "truth.tsv"


@dataclass(frozen=True)
class Transcripts:
    root: Path
    images: Path
    texts: dict[Path, str]
    """By the image's file."""

    @classmethod
    def of(cls, dataset: Dataset, annotations: Iterable[Annotation]) -> Self:
        """Of some of the images of a dataset of close crops. A line that was too faint to label is left out."""
        texts = {dataset.images / each.image: transcript_of(each.objects) for each in annotations if each.objects}
        return cls(dataset.root, dataset.images, texts)

    def as_dataset(self) -> Dataset:
        """Each image is one object, with its text."""
        annotations = []
        for file, text in self.texts.items():
            size = picture_size(file)
            line = Object(TextConfig().label, Box(0, 0, *size), text=text)
            annotations.append(Annotation(file.relative_to(self.images).as_posix(), *size, (line,)))
        return Dataset(self.root, self.images, (TextConfig().label,), len(annotations), lambda: annotations, "")


def read_truth(folder: Path) -> Transcripts:
    file, images = folder / TRUTH, folder / "images"
    if not images.is_dir():
        raise SynthdetError(f"{folder} has no images/ beside its {TRUTH}. Move the pictures into that folder.")
    pictures = _Pictures(images)
    texts: dict[Path, str] = {}
    for place, name, text in _rows(file):
        if texts.setdefault(pictures.find(name, place), text) != text:
            raise SynthdetError(f"{place}: {name} has another text on an earlier line. Keep one.")
    if not texts:
        raise SynthdetError(f"{file} is empty. Write a file name, a tab and the text for each image.")
    if unlisted := [name for name, picture in pictures.by_name.items() if picture not in texts]:
        notice(f"Left out {counted(len(unlisted), 'image')} that {file} does not list: {a_few(unlisted)}")
    return Transcripts(folder, images, texts)


class _Pictures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.by_name = {nfc(file.relative_to(folder).as_posix()): file for file in pictures_in(folder, "images")}
        self._by_folded_name: dict[str, list[Path]] = defaultdict(list)
        for name, file in self.by_name.items():
            self._by_folded_name[name.casefold()].append(file)

    def find(self, name: str, place: str) -> Path:
        """By the path from images/ or from the folder above. Letter case counts only where two files differ in it."""
        path = name.replace("\\", "/")
        if exact := self.by_name.get(path.removeprefix("images/")):
            return exact
        alike = self._by_folded_name[path.casefold().removeprefix("images/")]
        if not alike:
            raise SynthdetError(f"{place}: {self._folder} has no `{name}`. Correct the name, and give no header row.")
        if len(alike) > 1:
            raise SynthdetError(f"{place}: `{name}` could be any of {a_few(alike)}. Write it in the file's own case.")
        return alike[0]


def _rows(file: Path) -> Iterator[tuple[str, str, str]]:
    """For each row that is not blank: its place in the file, the image's name, and the text."""
    reader = csv.reader((f"{line}\n" for line in text_lines(file)), dialect="excel-tab", strict=True)
    while True:
        place = f"{file}, line {reader.line_num + 1}"
        bad_quote = SynthdetError(
            f"{place}: a quoted cell does not end where it should. To begin a text with a double quote, "
            'put the cell in quotes and double that one: """AB" is the text "AB.'
        )
        try:
            cells = [nfc(cell).strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            raise bad_quote from None
        if any("\t" in cell for cell in cells):  # it ran on to a quote in a later row
            raise bad_quote
        if not any(cells):
            continue
        if len(cells) < 2:
            raise SynthdetError(f"{place} has no tab. Write a file name, one tab, and the text.")
        if any(cells[2:]):
            raise SynthdetError(f"{place} has more than two columns. Keep only the file name and the text.")
        yield place, cells[0], cells[1].replace(r"\n", " ")

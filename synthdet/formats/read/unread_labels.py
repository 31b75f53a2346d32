"""Label files in a format that synthdet does not read. Their photos hold objects, so they are no plain photos."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import is_junk, is_signed, nfc, walk
from synthdet.dataset.dataset import LEVELS_UP
from synthdet.formats.read.json_files import JSON_KINDS

DATA_SUFFIXES = {".json", ".jsonl", ".ndjson", ".manifest", ".xml", ".csv", ".tsv", ".txt", ".yaml", ".yml"}
HEAD_BYTES = 1 << 20
_IMAGE_FOLDER = re.compile(r"(jpeg)?(images?|imgs?|photos?)(_?\d+)?", re.IGNORECASE)
_NUMBER = r"-?(0|[1-9]\d*)(\.\d+)?"
# Four numbers in a row, or a key that only a shape has. Captions, credits and a photo's own metadata have neither.
_SHAPES = re.compile(
    rf"(?<![\w.]){_NUMBER}([ \t,;]+{_NUMBER}){{3}}"
    r"""|["'<\s](points|polygon\w*|b(ounding_?|nd)?box(es)?|box2d|all_points_x|x_?min|xtl|left|c?x1?)\\?["']*\s*[:=>]""",
    re.IGNORECASE,
)
_BOX_COLUMN = re.compile(r"\b(x_?min|xtl|c?x[01]?|x_cent\w+|left|bbox\w*|region_shape\w*)\b", re.IGNORECASE)
_WORD = re.compile(r"""[^"'<>,;=/\\\t\r\n]+""")


def holds_shapes(file: Path) -> bool:
    text = _head(file) if file.suffix.lower() in DATA_SUFFIXES else ""
    first_line = text.partition("\n")[0]
    if file.suffix.lower() in (".csv", ".tsv") and not _SHAPES.search(first_line):  # then it names the columns
        return bool(_BOX_COLUMN.search(first_line))
    return bool(_SHAPES.search(text))


def refuse_unread_labels(place: Path, pictures: Sequence[Path], flag: str) -> None:
    """`pictures` are those in `place`, for which no reader has found labels."""
    names = {nfc(picture.name).casefold() for picture in pictures}
    stems = {nfc(picture.stem).casefold() for picture in pictures}
    near = list(_files_around(place))
    for number, file in enumerate([*near, *_files_above(place)]):
        stem = nfc(file.stem).casefold()
        is_namesake = number < len(near) and (stem in stems or stem in names)
        if holds_shapes(file) and (is_namesake or not names.isdisjoint(_words_in(file))):
            raise SynthdetError(
                f"{flag}: {file} seems to label these photos, in a format that synthdet does not read, so their "
                "objects would be taught as background. Export the labels as COCO, YOLO, Pascal VOC, CreateML or "
                "LabelMe. If it holds no labels, move it away."
            )


def _files_around(place: Path) -> Iterator[Path]:
    """The labels of `images/` lie beside it, and those of one photo beside that."""
    if place.is_dir() and not _IMAGE_FOLDER.fullmatch(place.resolve().name):
        yield from walk(place)
        return
    with suppress(PermissionError):
        for entry in sorted(place.resolve().parent.iterdir()):
            if entry.is_dir() and place.is_dir() and not is_junk(entry.name):
                yield from walk(place) if entry == place.resolve() else entry.iterdir()
            elif entry.is_file():
                yield entry


def _files_above(place: Path) -> Iterator[Path]:
    """Those in a format that is read are for other photos, or a reader would have found them."""
    for parent in place.resolve().parents[:LEVELS_UP]:
        with suppress(PermissionError):
            for file in sorted(filter(Path.is_file, parent.iterdir())):
                if not (file.suffix.lower() == ".json" and any(looks(file) for looks in JSON_KINDS)):
                    yield file


def _head(file: Path) -> str:
    """Empty for our own files. Dropping the zeros lets UTF-16 match as well."""
    with suppress(OSError), file.open("rb") as stream:
        return "" if is_signed(file) else stream.read(HEAD_BYTES).replace(b"\0", b"").decode(errors="replace")
    return ""


def _words_in(file: Path) -> set[str]:
    """Whatever might be a file's name, with spaces in it or without."""
    text = nfc(_head(file)).casefold()
    return {word for cell in _WORD.findall(text) for word in (cell.strip(), *cell.split())}

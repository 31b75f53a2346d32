"""The file that records a dataset's split. It lies in the dataset's folder, and each export holds a copy."""

import csv
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.similarity import pixel_digest
from synthdet.core.system.files import SIGNATURE, digest, nfc, replacing, text_lines
from synthdet.dataset.shares import SPLITS, Shares

RECORD = "synthdet-split.tsv"  # not JSON, of which Create ML wants just one in a folder
IN_EXPORT = "synthdet-source-split.tsv"  # another name, as an export is a dataset too
HEADING = f"# {SIGNATURE.decode()}. Keep this file with the dataset, and its held-out images stay held out."


class Row(NamedTuple):
    split: str
    image: str
    """Empty once another picture has taken the name."""
    file_digest: str = ""
    pixel_digest: str = ""
    """Either digest finds the picture under a new name."""


@dataclass(frozen=True)
class SplitRecord:
    shares: Shares | None = None
    """As the user last asked for them. None keeps a given split, and otherwise means the default shares."""
    rows: tuple[Row, ...] = ()
    """For each image that was ever placed. Generated images need none."""

    @cached_property
    def by_name(self) -> dict[str, Row]:
        return {row.image: row for row in self.rows if row.image}

    @cached_property
    def by_digest(self) -> dict[str, str]:
        """The split. Of copies, the held-out one counts."""
        rows = sorted(self.rows, key=lambda row: SPLITS.index(row.split))
        return {key: row.split for row in rows for key in (row.file_digest, row.pixel_digest) if key}

    def split_of(self, image: str, file: Path) -> str | None:
        """A picture that has taken the name of another, as when files are renumbered, brings its own split along."""
        row, content = self.by_name.get(name_in_record(image)), digest(file) if self.by_digest else ""
        if row and row.file_digest == content:
            return row.split
        if content in self.by_digest:
            return self.by_digest[content]
        return row.split if row else self.by_digest.get(pixel_digest(file) if self.by_digest else "")

    def with_images(self, folder: Path, splits: Mapping[str, str]) -> Self:
        """An earlier row stays as long as its picture may come back."""
        known, new = {row.file_digest: row.pixel_digest for row in self.rows}, []
        for image, split in splits.items():
            content = digest(folder / image)
            new.append(Row(split, name_in_record(image), content, known.get(content) or pixel_digest(folder / image)))
        names, contents = {row.image for row in new}, {row.file_digest for row in new}
        absent = [row._replace(image="") if row.image in names else row for row in self.rows]
        absent = [row for row in absent if row.file_digest not in contents and any(row[1:])]
        return replace(self, rows=(*new, *absent))

    def write(self, file: Path) -> None:
        with replacing(file, file.parent, str(os.getpid())) as stream:
            table: list[Iterable[object]] = [[HEADING], ["shares", *(self.shares or ())], *self.rows]
            csv.writer(stream, "excel-tab", lineterminator="\n").writerows(table)

    @classmethod
    def read(cls, file: Path) -> Self | None:
        if not file.is_file():
            return None
        try:
            _, (title, *shares), *table = csv.reader((f"{line}\n" for line in text_lines(file)), "excel-tab")
            rows = tuple(Row(*cells[: len(Row._fields)]) for cells in table if any(cells))
            if title == "shares" and all(row.split in SPLITS for row in rows):
                return cls(_checked_shares([float(share) for share in shares if share]), rows)
        except (ValueError, TypeError, csv.Error):
            pass
        raise SynthdetError(f"{file}, which records a dataset's split, is damaged. Delete it, or restore it.")


def name_in_record(image: str) -> str:
    return nfc(image).encode(errors="backslashreplace").decode()


def _checked_shares(shares: list[float]) -> Shares | None:
    if shares and not (len(shares) == len(SPLITS) and shares[0] > 0 and min(shares) >= 0):
        raise ValueError(shares)
    return tuple(shares) or None

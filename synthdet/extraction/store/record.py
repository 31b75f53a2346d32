"""What extraction remembers of each photo, so that it can resume, and never brings back a deleted sprite."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from pydantic import BaseModel, TypeAdapter, ValidationError

from synthdet.core.errors import SynthdetError
from synthdet.core.system.files import digest, replacing, walk
from synthdet.extraction.screening import Reason
from synthdet.sources.sprites.finding import FileFinder, current_digest


class CutRecord(BaseModel):
    """One object that has been cut out."""

    photo: str
    """The photo's file name."""
    photo_digest: str
    label: str
    box: tuple[float, float, float, float]
    is_labelled: bool
    """If so, `box` is its label's."""
    is_by_hand: bool = False
    """Whether the user cut it out in the studio, and named its class."""
    file: str
    """Where its PNG was put, from the sprites folder. If it is not there, the user has deleted it."""
    reason: Reason | None = None
    severity: float = 0
    is_kept: bool
    """Whether it is in its class's folder. It may be, in spite of a `reason`, if its class has no better."""

    sprite_digest: str | None = None
    """Of the PNG as it was written, which finds it when the user has moved it."""
    mask_digest: str | None = None
    """Of the polygon or the mask files that it was cut by; empty if there were none."""
    source: str | None = None
    """The dataset or folder that the photo was in."""
    moved_to: str | None = None
    """The class that the user has put it in, while its photo still says `label`."""

    @property
    def is_withdrawn(self) -> bool:
        """Whether it was set aside for what became of its photo, and not for a flaw."""
        return self.reason in (Reason.HELD_OUT, Reason.RELABELLED)

    def moved(self, file: str, label: str | None) -> Self:
        """After the user has put it at `file`, which is in the class `label` or among the distractors."""
        return self.model_copy(update={"file": file, "moved_to": None if label == self.label else label})

    def may_show(self, label: str) -> bool:
        """Whether it may be the object that `extract` knows by this class. The user's own cut never changes class."""
        return not self.is_by_hand or label in (self.label, self.moved_to)


_ENTRIES = TypeAdapter(list[CutRecord])


def photo_key(files: Iterable[Path]) -> str:
    """Of a photo and its mask files. It follows the bytes, so renaming a photo or its folder changes nothing."""
    return hashlib.sha256("".join(map(digest, files)).encode()).hexdigest()[:20]


class Record:
    """A file of entries for each photo, named by the photo's key."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, photo: str) -> list[CutRecord]:
        file = self._folder / f"{photo}.json"
        try:
            return _ENTRIES.validate_json(file.read_bytes()) if file.exists() else []
        except ValidationError:
            raise SynthdetError(f"{file} is damaged. Delete it, and its photo is cut out again.") from None

    def write(self, photo: str, entries: list[CutRecord]) -> None:
        with replacing(self._folder / f"{photo}.json", self._folder) as stream:
            stream.write(_ENTRIES.dump_json(entries).decode())

    def photos_of(self, sprite_digests: str | None) -> set[str]:
        """The digests of the photos that these sprites were cut from. With None, of those whose sprites are in use."""
        photos, root = set(), self._folder.parent
        finder = FileFinder(walk(root) if self._folder.is_dir() else ())
        for entry in self.entries():
            file = root / entry.file
            if sprite_digests is None:
                is_used = (entry.is_kept and file.exists()) or bool(finder.find(entry.sprite_digest))
            else:
                versions = filter(None, (entry.sprite_digest, current_digest(file)))
                is_used = any(version in sprite_digests for version in versions)
            if is_used:
                photos.add(entry.photo_digest)
        return photos

    def update(self, photo: str, number: int, entry: CutRecord) -> None:
        entries = self.read(photo)
        entries[number] = entry
        self.write(photo, entries)

    def numbered(self) -> Iterator[tuple[str, int, CutRecord]]:
        """Each entry with its photo's key and its number."""
        for file in sorted(self._folder.glob("*.json")):
            yield from ((file.stem, number, entry) for number, entry in enumerate(self.read(file.stem)))

    def entries(self) -> Iterator[CutRecord]:
        return (entry for _, _, entry in self.numbered())

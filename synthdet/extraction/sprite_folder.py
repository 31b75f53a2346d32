"""The folder that extraction writes. The record and what is set aside have dot-names, which `generate` skips."""

import json
import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from PIL import Image

from synthdet.core.arrays import Pixels
from synthdet.core.errors import notice
from synthdet.core.files import DATASET_MARK, EXPORT_MARK, EXTRACT_MARK, composed, digest, is_litter, replacing, walk
from synthdet.core.names import MAX_BYTES, SafeNames
from synthdet.extraction.record import CutRecord, Record
from synthdet.sources.class_names import CLASS_FOLDERS, class_folders, class_of_folder, real_folder
from synthdet.sources.folders import picture_files
from synthdet.sources.removed import removed_names, set_removed

SET_ASIDE = ".set-aside"


def may_hold_sprites(root: Path) -> bool:
    return not (root.is_file() or (root / DATASET_MARK).exists() or (root / EXPORT_MARK).exists())


class SpriteFolder:
    """A PNG waits beside the record until the record names its place. So a kill never looks like a deletion."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.record = Record(root / EXTRACT_MARK)
        self._class_folders: dict[str, str] = {}
        self._renamed = class_folders(root)
        paths = [file.relative_to(root).parts for file in picture_files(root)]
        self._classes_in = real_folder(paths, self._renamed) or ""
        self._folder_names = {composed(each.name) for each in (root / self._classes_in).iterdir() if each.is_dir()}
        # A deleted sprite's name is not given to another, or the record would take that for it.
        self._taken = {each.file.casefold() for each in self.record.entries()}
        self._removed = removed_names(root)
        self._taken |= {name.casefold() for name in self._removed}
        for waiting in sorted((root / EXTRACT_MARK).glob("*-*.png")):
            self._deliver(waiting.stem.partition("-")[0])
        self._follow_moves({"/".join(parts) for parts in paths})

    def holds(self, entry: CutRecord) -> bool:
        return (self.root / entry.file).is_file()

    def has_sprites(self, label: str) -> bool:
        """The user's own count too."""
        folder = self.root / self._class_folder(label)
        return folder.is_dir() and any(walk(folder))

    def add(self, photo: str, sprites: Sequence[tuple[CutRecord, Pixels]]) -> range:
        """Each entry's `file` is the name that it would like. Returns the entries' numbers."""
        entries = self.record.read(photo)
        for entry, rgba in sprites:
            Image.fromarray(rgba).save(self._waiting(photo, len(entries)), compress_level=3)
            written = {"sprite_digest": digest(self._waiting(photo, len(entries)))}
            entries.append(self._placed(entry.model_copy(update=written)))
        self.record.write(photo, entries)
        self._deliver(photo)
        return range(len(entries) - len(sprites), len(entries))

    def change(self, photo: str, number: int, **changes: object) -> None:
        """Update an entry, and move its PNG to suit, unless that has been deleted."""
        entries = self.record.read(photo)
        was = entries[number]
        entries[number] = was.model_copy(update=changes)
        if self.holds(was):
            self._taken.discard(was.file.casefold())
            written = {"sprite_digest": was.sprite_digest or digest(self.root / was.file)}
            entries[number] = self._placed(entries[number].model_copy(update=written))
            if composed(was.file) in self._removed:  # it stays removed under its new name
                set_removed(self.root, composed(entries[number].file), True)
                self._removed = removed_names(self.root)
            (self.root / was.file).rename(self._waiting(photo, number))
            with suppress(OSError):  # it still holds something
                (self.root / was.file).parent.rmdir()
        self.record.write(photo, entries)
        self._deliver(photo)
        if was.file != entries[number].file and composed(was.file) in self._removed:
            set_removed(self.root, composed(was.file), False)
            self._removed.discard(composed(was.file))

    def _follow_moves(self, in_use: set[str]) -> None:
        """Find the sprites that the user has moved or renamed, or rescued from among those set aside."""
        entries = list(self.record.numbered())
        if not (missing := [each for each in entries if not self.holds(each[2])]):
            return
        unclaimed = in_use.difference(entry.file for _, _, entry in entries)
        by_digest = {digest(self.root / file): file for file in sorted(unclaimed) if (self.root / file).is_file()}
        for photo, number, entry in missing:
            # One that was retouched as well is known only by its name, in its own class.
            usual = entry.file.split("/", 2)[-1] if entry.file.startswith(SET_ASIDE) else None
            if (file := by_digest.get(entry.sprite_digest or "", usual)) in unclaimed:
                unclaimed.remove(file)
                self._taken.add(file.casefold())
                own = self.record.read(photo)
                own[number] = entry.model_copy(update={"file": file, "is_kept": True, "reason": None, "severity": 0})
                self.record.write(photo, own)

    def _waiting(self, photo: str, number: int) -> Path:
        return self.root / EXTRACT_MARK / f"{photo}-{number}.png"

    def _deliver(self, photo: str) -> None:
        for number, entry in enumerate(self.record.read(photo)):
            waiting, file = self._waiting(photo, number), self.root / entry.file
            if waiting.exists() and not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                waiting.rename(file)

    def _placed(self, entry: CutRecord) -> CutRecord:
        """With a file that nothing else has, in the folder for its class or for its reason."""
        folder = self._class_folder(entry.label)
        if not entry.is_kept:
            folder = f"{SET_ASIDE}/{str(entry.reason).replace(' ', '-')}/{folder}"
        stem = Path(entry.file).stem
        files = chain([f"{folder}/{stem}.png"], (f"{folder}/{stem}~{number}.png" for number in count(2)))
        free = (each for each in files if each.casefold() not in self._taken)
        file = next(each for each in free if not os.path.lexists(self.root / each))
        self._taken.add(file.casefold())
        return entry.model_copy(update={"file": file})

    def _class_folder(self, label: str) -> str:
        """The label itself wherever the disk allows, since `generate` takes the folder's name as the class."""
        if label not in self._class_folders:
            name = SafeNames().claim(label)
            if os.name != "nt" and "/" not in label and not is_litter(label) and len(label.encode()) <= MAX_BYTES:
                name = label
            parent = self.root / self._classes_in
            options = chain([name], (f"{name}~{number}" for number in count(2)))
            name = next(each for each in options if each in self._folder_names or not (parent / each).exists())
            self._folder_names.add(name)
            if name != label:
                notice(f"No folder can be named `{label}` here, so that class's sprites are in `{name}`.")
            if class_of_folder(name) != label or (name.lower() == "real" and not self._classes_in):
                self._renamed[name] = label
                with replacing(self.root / CLASS_FOLDERS, self.root / EXTRACT_MARK) as stream:
                    json.dump(self._renamed, stream)
            self._class_folders[label] = posixpath.join(self._classes_in, name)
        return self._class_folders[label]

"""The folder that extraction writes. The record and what is set aside have dot-names, which `generate` skips."""

import json
import os
import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path, PurePosixPath

from PIL import Image

from synthdet.core.errors import SynthdetError, notice
from synthdet.core.imaging import Pixels
from synthdet.core.system.files import DATASET_MARK, EXPORT_MARK, EXTRACT_MARK, digest, is_junk, nfc, replacing, walk
from synthdet.core.system.names import MAX_BYTES, SafeNames
from synthdet.extraction.store.record import CutRecord, Record
from synthdet.sources.folders import picture_files
from synthdet.sources.sprites.class_names import CLASS_FOLDERS, class_at, class_folders, class_of_folder, real_folder
from synthdet.sources.sprites.finding import FileFinder
from synthdet.sources.sprites.removed import RemovedSprites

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
        self._folder_names = {nfc(each.name) for each in (root / self._classes_in).iterdir() if each.is_dir()}
        # A deleted sprite's name is not given to another, or the record would take that for it.
        self._taken = {each.file.casefold() for each in self.record.entries()}
        self._removed = RemovedSprites(root)
        self._taken |= {name.casefold() for name in self._removed.listed_names}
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
        numbers = range(len(entries) - len(sprites), len(entries))
        for number in numbers:
            self._removed.follow(self.root / entries[number].file)
        return numbers

    def change(self, photo: str, number: int, **changes: object) -> None:
        """Update an entry, and move its PNG to suit, unless that has been deleted."""
        entries = self.record.read(photo)
        was = entries[number]
        if changes.get("label", was.label) != was.label:  # the later word counts
            changes["moved_to"] = None
        entries[number] = was.model_copy(update=changes)
        is_there = self.holds(was)
        if is_there:
            self._taken.discard(was.file.casefold())
            entries[number] = self._placed(entries[number])
            self._rename(self.root / was.file, self._waiting(photo, number))
        self.record.write(photo, entries)
        self._deliver(photo)
        if is_there:
            self._removed.follow(self.root / entries[number].file, self.root / was.file)

    def move(self, files: Sequence[Path], label: str) -> list[Path]:
        """Put sprites in a class, the user's own too. Returns where they are now. None replaces another file."""
        self._refuse_links([*files, self.root / self._class_folder(label)])
        recorded = {self.root / each[2].file: each for each in self.record.numbered()}
        moved = []
        for file in files:
            old = file.relative_to(self.root).as_posix()
            parts = self._below_classes(old)
            self._taken.discard(old.casefold())  # or a change of letter case would find its own name taken
            name = self._free_name(PurePosixPath(self._class_folder(label), *(parts[1:] or parts or [file.name])))
            if file in recorded:  # first, so that after a kill the sprite is found by its bytes
                photo, number, entry = recorded[file]
                self.record.update(photo, number, entry.moved(name, label))
            self._rename(file, self.root / name)
            self._removed.follow(self.root / name, file)
            moved.append(self.root / name)
        return moved

    def _refuse_links(self, files: Iterable[Path]) -> None:
        """A moved link may point at nothing, and the files in a linked folder belong elsewhere."""
        for file in files:
            inside = (path for path in (file, *file.parents) if self.root in path.parents)
            for link in filter(Path.is_symlink, inside):
                raise SynthdetError(f"{link} is a link, which synthdet does not move. Rename or move it yourself.")

    def _rename(self, file: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)
        with suppress(OSError):  # it still holds something
            for folder in file.relative_to(self.root).parents[:-1]:
                (self.root / folder).rmdir()

    def _below_classes(self, name: str) -> tuple[str, ...]:
        """A sprite's path from the folder of the classes. Nothing for a distractor."""
        path = PurePosixPath(name)
        return path.relative_to(self._classes_in).parts if path.is_relative_to(self._classes_in) else ()

    def _follow_moves(self, in_use: set[str]) -> None:
        """Find the sprites that the user has moved or renamed, or rescued from among those set aside."""
        entries = list(self.record.numbered())
        unclaimed = in_use.difference(entry.file for _, _, entry in entries)
        finder = FileFinder(self.root / name for name in sorted(unclaimed))
        for photo, number, entry in entries:
            if self.holds(entry):
                continue
            # One that was retouched as well is known only by its name, in its own class.
            usual = entry.file.split("/", 2)[-1] if entry.file.startswith(SET_ASIDE) else ""
            found = (file.relative_to(self.root).as_posix() for file in finder.find(entry.sprite_digest))
            same = [file for file in found if file in unclaimed]
            namesakes = [file for file in same if posixpath.basename(file) == posixpath.basename(entry.file)]
            file = [*namesakes, *same, usual][0]
            if file in unclaimed:
                unclaimed.remove(file)
                self._taken.add(file.casefold())
                moved = entry.moved(file, class_at(self._below_classes(file), self._renamed))
                rescued = {"is_kept": True, "reason": None, "severity": 0}
                self.record.update(photo, number, moved.model_copy(update=rescued))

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
        folder = self._class_folder(entry.moved_to or entry.label)
        if not entry.is_kept:
            folder = f"{SET_ASIDE}/{str(entry.reason).replace(' ', '-')}/{folder}"
        file = self._free_name(PurePosixPath(folder, f"{Path(entry.file).stem}.png"))
        return entry.model_copy(update={"file": file})

    def _free_name(self, wanted: PurePosixPath) -> str:
        numbered = (wanted.with_stem(f"{wanted.stem}~{number}") for number in count(2))
        free = (name for name in map(str, chain([wanted], numbered)) if name.casefold() not in self._taken)
        name = next(each for each in free if not os.path.lexists(self.root / each))
        self._taken.add(name.casefold())
        return name

    def _class_folder(self, label: str) -> str:
        """The label itself wherever the disk allows, since `generate` takes the folder's name as the class."""
        if label not in self._class_folders:
            name = SafeNames().claim(label)
            if os.name != "nt" and "/" not in label and not is_junk(label) and len(label.encode()) <= MAX_BYTES:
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

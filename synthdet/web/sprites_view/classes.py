"""Changing the sprites folder: adding sprites to a class, moving them to another, and removing them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from synthdet.core.errors import UsageError
from synthdet.core.imaging import Pixels
from synthdet.core.system.files import EXTRACT_MARK, class_name, sole_writer
from synthdet.core.system.scratch import ScratchFolder
from synthdet.extraction.store.sprite_folder import SpriteFolder
from synthdet.sources.folders import picture_files
from synthdet.sources.sprites.class_names import extracted_home
from synthdet.sources.sprites.removed import listed_name
from synthdet.sources.sprites.sprite import read_sprite, reading_size
from synthdet.web.folders import OutsideError
from synthdet.web.sprites_view.listing import SIDE, SpriteList, named
from synthdet.web.sprites_view.photos import Cut

LONGEST_CLASS = 200


class Saved(NamedTuple):
    """Files, from the sprites folder."""

    files: list[str]
    already: list[str]
    """Those that held some of the pictures before, so that these were not saved again."""


class Classes:
    def __init__(self, folder: Path, sprites: SpriteList) -> None:
        self._folder, self._sprites = folder, sprites

    def add(self, cut: Cut, label: str) -> Saved:
        in_use = self._sprites.in_use()
        label = _checked_class(label, in_use.values())
        held = self._sprites.digests(in_use)
        digests = [_digest_when_saved(rgba) for _, rgba in cut.sprites]
        _refuse_second_label(digests, label, held, in_use)
        new = [
            (cut.record(box, label), rgba)
            for (box, rgba), digest in zip(cut.sprites, digests, strict=True)
            if digest not in held.values()
        ]
        with self._writing() as folder:
            numbers = folder.add(cut.upload.key, new)
            entries = folder.record.read(cut.upload.key)
        already = [listed_name(self._folder, file) for file, digest in held.items() if digest in digests]
        return Saved([entries[number].file for number in numbers], already)

    def move(self, names: Sequence[str], label: str) -> list[str]:
        """Moving all of a class's sprites renames it. Returns their new names."""
        files, labels, in_use = self._files(names), self._sprites.labelled_files(), self._sprites.in_use()
        staying = {file: in_use[file] for file in in_use.keys() - files}
        label = _checked_class(label, staying.values())
        digests = set(self._sprites.digests(in_use.keys() & files).values())
        _refuse_second_label(digests, label, self._sprites.digests(staying), staying)
        with self._writing() as folder:
            moved = folder.move([file for file in files if labels[file] != label], label)
        return [listed_name(self._folder, file) for file in moved]

    def set_removed(self, name: str, is_removed: bool) -> None:
        (file,), removed = self._files([name]), self._sprites.removed()
        if is_removed:
            removed.remove(file)
        else:
            removed.restore(file)

    def _files(self, names: Sequence[str]) -> list[Path]:
        files = {listed_name(self._folder, file): file for file in picture_files(self._folder)}
        for name in names:
            if name not in files:
                raise OutsideError(f"`{name}` is not a sprite in {self._folder}.")
        return [files[name] for name in dict.fromkeys(names)]

    @contextmanager
    def _writing(self) -> Iterator[SpriteFolder]:
        home = extracted_home(self._folder)
        if home != self._folder:
            raise UsageError(f"This folder is one class of {home}. To add or move sprites, start the studio on that.")
        with sole_writer(self._folder / EXTRACT_MARK):
            yield SpriteFolder(self._folder)


def _checked_class(text: str, others: Iterable[str | None]) -> str:
    if not 0 < len(text.strip()) <= LONGEST_CLASS:
        raise UsageError(f"Name the class, in at most {LONGEST_CLASS} characters.")
    label = class_name(text, "The name")
    if label.lower() == "real":
        raise UsageError("In a sprites folder, `real` holds the classes and is not one of them. Choose another name.")
    twins = {each for each in others if each and each.casefold() == label.casefold()}
    if twins and label not in twins:
        raise UsageError(
            f"`{label}` differs from the class `{min(twins)}` only by letter case. Use that name, or a new one."
        )
    return label


def _refuse_second_label(
    digests: Collection[str], label: str, held: Mapping[Path, str], labels: Mapping[Path, str | None]
) -> None:
    for file, digest in held.items():
        if digest in digests and labels[file] != label:
            raise UsageError(
                f"This cut-out is already {named(file, labels[file])}. "
                "Move or remove that: no detector can learn one picture under two labels."
            )


def _digest_when_saved(rgba: Pixels) -> str:
    """By way of a file, since reading may shrink a picture."""
    with ScratchFolder() as scratch:
        file = scratch / "sprite.png"
        Image.fromarray(rgba).save(file, compress_level=0)
        return read_sprite(file, reading_size(file, SIDE, cutout=False), cutout=False).shape.digest

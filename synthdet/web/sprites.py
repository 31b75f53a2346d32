"""The sprites folder as the page lists it. A sprite that `generate` would refuse is listed too, to be removed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from synthdet.core.arrays import Pixels
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.scratch import ScratchFolder
from synthdet.recipe import Recipe, load_recipe
from synthdet.show.sprite_findings import flaw_titles, sprite_findings
from synthdet.show.thumbnails import box_in_square, sprite_picture, webp
from synthdet.sources.catalog import catalog_of
from synthdet.sources.class_names import all_labelled_files
from synthdet.sources.folders import picture_files
from synthdet.sources.loader import Loader, read_all
from synthdet.sources.removed import listed_name, removed_names, set_removed
from synthdet.sources.sprite import Sprite, read_sprite, reading_size
from synthdet.web.folders import OutsideError

SIDE = 256  # pixels; a thumbnail on a dense screen


class SpriteList:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loader = Loader()
        self._by_digest: dict[str, Sprite] = {}

    def has_any_in_use(self) -> bool:
        removed = removed_names(self._folder)
        return any(listed_name(self._folder, file) not in removed for file in picture_files(self._folder))

    def labelled_files(self) -> dict[Path, str | None]:
        return dict(all_labelled_files(self._folder)) if any(picture_files(self._folder)) else {}

    def described(self, recipe: Recipe) -> dict[str, Any]:
        """Each class's sprites, those that are removed, and the report's findings."""
        labels, removed = self.labelled_files(), removed_names(self._folder)
        classes, in_use, problems, taken_out = defaultdict(list), {}, [], []
        for file, sprite in self._read(labels, recipe.cutout).items():
            entry = {"name": listed_name(self._folder, file), "label": labels[file]} | self._look_of(sprite)
            if entry["name"] in removed:
                taken_out.append(entry)
                continue
            classes[labels[file]].append(entry)
            if isinstance(sprite, Sprite):
                in_use[sprite] = labels[file]
            else:
                problems.append(str(sprite))
        catalog = catalog_of(in_use, [], [])
        findings = sprite_findings(catalog, recipe) if catalog.variants else ()
        order = sorted(classes, key=lambda label: (label is None, label))  # the distractors come last
        return {
            "classes": [{"label": label, "sprites": classes[label]} for label in order],
            "removed": taken_out,
            "problems": [*problems, *_conflicts(in_use)],
            "findings": [finding._asdict() for finding in findings],
        }

    def check_new(self, label: str, pictures: Iterable[Pixels]) -> None:
        """Refuse a slip in the class's name, or a picture that would stop the recipe."""
        removed, labels = removed_names(self._folder), self.labelled_files()
        in_use = {file: each for file, each in labels.items() if listed_name(self._folder, file) not in removed}
        twins = {each for each in in_use.values() if each and each.casefold() == label.casefold()}
        if twins and label not in twins:
            raise UsageError(
                f"`{label}` differs from the class `{min(twins)}` only by letter case. Use that name, or a new one."
            )
        digests = set(map(_digest_when_saved, pictures))
        for file, sprite in self._read(in_use, cutout=False).items():
            if in_use[file] != label and isinstance(sprite, Sprite) and sprite.shape.digest in digests:
                raise UsageError(
                    f"This cut-out is already {_named(file, in_use[file])}. "
                    "Remove that first: no detector can learn one picture under two labels."
                )

    def thumbnail(self, digest: str) -> bytes:
        if digest not in self._by_digest:
            raise SynthdetError("There is no such sprite.")
        return webp(sprite_picture(self._by_digest[digest]), SIDE)

    def set_removed(self, name: str, is_removed: bool) -> None:
        if all(listed_name(self._folder, file) != name for file in picture_files(self._folder)):
            raise OutsideError(f"`{name}` is not a sprite in {self._folder}.")
        set_removed(self._folder, name, is_removed)

    def _read(self, files: Iterable[Path], cutout: bool) -> dict[Path, Sprite | SynthdetError]:
        for_thumbnails = load_recipe(size=(SIDE, SIDE), object_size=1, cutout=cutout)

        def read(file: Path) -> Sprite | SynthdetError:
            try:
                return self._loader.sprite(file, for_thumbnails)
            except SynthdetError as error:
                return error

        return read_all(read, files, [])

    def _look_of(self, sprite: Sprite | SynthdetError) -> dict[str, Any]:
        if isinstance(sprite, SynthdetError):
            return {"url": None, "flaws": []}
        shape = sprite.shape
        self._by_digest[shape.digest] = sprite
        look = {"box": box_in_square(shape), "flaws": flaw_titles(sprite), "isPixelArt": shape.is_pixel_art}
        return {"url": f"sprites/{shape.digest}"} | look


def _digest_when_saved(rgba: Pixels) -> str:
    """By way of a file, since reading may shrink a picture."""
    with ScratchFolder() as scratch:
        Image.fromarray(rgba).save(file := scratch / "sprite.png", compress_level=0)
        return read_sprite(file, reading_size(file, SIDE, cutout=False), cutout=False).shape.digest


def _conflicts(labels: Mapping[Sprite, str | None]) -> Iterator[str]:
    """One message for each picture that has several labels."""
    copies = defaultdict(list)
    for sprite, label in labels.items():
        if sprite.file:
            copies[sprite.shape.digest].append((sprite.file, label))
    for same in copies.values():
        if len({label for _, label in same}) > 1:
            names = "\n".join(_named(file, label) for file, label in same)
            yield f"No detector can learn one picture under several labels. Remove all but one of these:\n{names}"


def _named(file: Path, label: str | None) -> str:
    """As the page lists it. A folder's name may be an encoding of its class."""
    return f"{file.name} in the distractors" if label is None else f"{file.name} in `{label}`"

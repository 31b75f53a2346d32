"""The sprites folder as the page lists it. A sprite that `generate` would refuse is listed too, to be removed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError
from synthdet.recipe import Recipe, load_recipe
from synthdet.show.sprite_findings import flaw_titles, sprite_findings
from synthdet.show.thumbnails import box_in_square, sprite_picture, webp
from synthdet.sources.catalog import catalog_of
from synthdet.sources.folders import picture_files
from synthdet.sources.loader import Loader, read_all
from synthdet.sources.sprites.class_names import all_labelled_files, extracted_home
from synthdet.sources.sprites.removed import RemovedSprites, listed_name
from synthdet.sources.sprites.sprite import Sprite
from synthdet.web.wording import for_page

SIDE = 256  # pixels; a thumbnail on a dense screen


class SpriteList:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loader = Loader()
        self._by_digest: dict[str, Sprite] = {}

    def removed(self) -> RemovedSprites:
        return RemovedSprites(extracted_home(self._folder))

    def has_any_in_use(self) -> bool:
        removed = self.removed().files
        return any(file not in removed for file in picture_files(self._folder))

    def in_use(self) -> dict[Path, str | None]:
        removed = self.removed().files
        return {file: label for file, label in self.labelled_files().items() if file not in removed}

    def labelled_files(self) -> dict[Path, str | None]:
        return dict(all_labelled_files(self._folder)) if any(picture_files(self._folder)) else {}

    def described(self, recipe: Recipe) -> dict[str, Any]:
        """Each class's sprites, those that are removed, and the report's findings."""
        labels, removed = self.labelled_files(), self.removed().files
        classes, in_use, problems, taken_out = defaultdict(list), {}, [], []
        for file, sprite in self._read(labels, recipe.cutout).items():
            entry = {"name": listed_name(self._folder, file), "label": labels[file]} | self._look_of(sprite)
            if file in removed:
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
            "problems": [for_page(each) for each in (*problems, *_conflicts(in_use))],
            "findings": [{"title": each.title, "text": for_page(each.text)} for each in findings],
        }

    def digests(self, files: Iterable[Path]) -> dict[Path, str]:
        """Of the pixels of those that can be read."""
        sprites = self._read(files, cutout=False)
        return {file: each.shape.digest for file, each in sprites.items() if isinstance(each, Sprite)}

    def thumbnail(self, digest: str) -> bytes:
        if digest not in self._by_digest:
            raise SynthdetError("There is no such sprite.")
        return webp(sprite_picture(self._by_digest[digest]), SIDE)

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


def _conflicts(labels: Mapping[Sprite, str | None]) -> Iterator[str]:
    """One message for each picture that has several labels."""
    copies = defaultdict(list)
    for sprite, label in labels.items():
        if sprite.file:
            copies[sprite.shape.digest].append((sprite.file, label))
    for same in copies.values():
        if len({label for _, label in same}) > 1:
            names = "\n".join(named(file, label) for file, label in same)
            yield f"No detector can learn one picture under several labels. Remove all but one of these:\n{names}"


def named(file: Path, label: str | None) -> str:
    """As the page lists it. A folder's name may be an encoding of its class."""
    return f"{file.name} in the distractors" if label is None else f"{file.name} in `{label}`"

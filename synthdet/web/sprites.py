"""The sprites folder as the page lists it. A sprite that `generate` would refuse is listed too, to be removed."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError
from synthdet.recipe import Recipe, load_recipe
from synthdet.show.sprite_findings import flaw_titles, sprite_findings
from synthdet.show.thumbnails import box_in_square, sprite_picture, webp
from synthdet.sources.catalog import catalog_of, conflicting_labels
from synthdet.sources.class_names import all_labelled_files
from synthdet.sources.folders import picture_files
from synthdet.sources.loader import Loader, read_all
from synthdet.sources.removed import listed_name, removed_names, set_removed
from synthdet.sources.sprite import Sprite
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
        for_thumbnails = load_recipe(size=(SIDE, SIDE), object_size=1, cutout=recipe.cutout)

        def read(file: Path) -> Sprite | SynthdetError:
            try:
                return self._loader.sprite(file, for_thumbnails)
            except SynthdetError as error:
                return error

        classes, in_use, problems, taken_out = defaultdict(list), {}, [], []
        for file, sprite in read_all(read, labels, []).items():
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
            "problems": [*problems, *conflicting_labels(in_use)],
            "findings": [finding._asdict() for finding in findings],
        }

    def thumbnail(self, digest: str) -> bytes:
        if digest not in self._by_digest:
            raise SynthdetError("There is no such sprite.")
        return webp(sprite_picture(self._by_digest[digest]), SIDE)

    def set_removed(self, name: str, is_removed: bool) -> None:
        if all(listed_name(self._folder, file) != name for file in picture_files(self._folder)):
            raise OutsideError(f"`{name}` is not a sprite in {self._folder}.")
        set_removed(self._folder, name, is_removed)

    def _look_of(self, sprite: Sprite | SynthdetError) -> dict[str, Any]:
        if isinstance(sprite, SynthdetError):
            return {"url": None, "flaws": []}
        shape = sprite.shape
        self._by_digest[shape.digest] = sprite
        look = {"box": box_in_square(shape), "flaws": flaw_titles(sprite), "isPixelArt": shape.is_pixel_art}
        return {"url": f"sprites/{shape.digest}"} | look

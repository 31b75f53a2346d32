"""The pictures that a recipe draws from, loaded and checked."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from synthdet.core.errors import SynthdetError, a_few, blaming, notice
from synthdet.cutouts.flaws import Flaw
from synthdet.recipe import Recipe
from synthdet.sources.backgrounds import background_files
from synthdet.sources.folders import pictures_in
from synthdet.sources.loader import Loader, read_all, refuse_problems
from synthdet.sources.photos.photo import BackgroundPhoto
from synthdet.sources.sprites.sprite import Sprite

MANY_SPRITES = 200  # past this each is seldom drawn, so its first drawing must be quick too
MOST_STRETCH = 0.03  # of a photo that is used whole
_NOTICES = {
    Flaw.OPAQUE: "No transparency, so pasted whole: {}. --cutout lifts objects off a plain backdrop, and "
    "`synthdet extract` cuts them out of any photo.",
    Flaw.SHEET: "This looks like a sprite sheet, and is pasted as one object: {}. "
    "`synthdet extract` cuts its frames apart.",
    Flaw.LEFTOVER_BACKDROP: "Some backdrop seems to be left on {}. Look at them in `synthdet report`.",
}


@dataclass(frozen=True)
class Catalog:
    labels: Mapping[Sprite, str | None]
    """Each sprite's class, or None for a distractor."""
    variants: Mapping[str, list[Sprite]]
    """Each class's sprites."""
    distractors: list[Sprite]
    plain_shapes: list[Sprite]
    photos: list[BackgroundPhoto]

    @property
    def photo_classes(self) -> set[str]:
        """Those of the objects in labelled photos."""
        return {each.label for photo in self.photos if photo.annotation for each in photo.annotation.objects}

    @property
    def files(self) -> list[Path]:
        return [sprite.file for sprite in self.labels if sprite.file] + [photo.file for photo in self.photos]


def load_catalog(
    sprite_files: Mapping[Path, str | None], recipe: Recipe, loader: Loader, check_photos: bool = False
) -> Catalog:
    """Read every sprite of `sprite_files` now. A photo is read when it is first drawn, or now with `check_photos`."""
    with blaming("backgrounds"):
        photo_files = background_files(recipe.backgrounds) if recipe.backgrounds else {}
    with blaming("distractors"):
        files = _with_distractors(sprite_files, recipe.distractors, set(photo_files))

    def read(file: Path) -> Sprite:
        sprite = loader.sprite(file, recipe)
        if len(files) > MANY_SPRITES:
            sprite.prepare_levels(*(share * min(recipe.size) for share in recipe.size_range))
        return sprite

    def read_photos(file: Path) -> list[BackgroundPhoto]:
        photos = loader.photos(file, photo_files[file], recipe)
        if recipe.background.whole:
            _check_proportions(photos[0], recipe.size)
        if check_photos:
            photos[0].load()
        return photos

    problems: list[str] = []
    labels = {sprite: files[file] for file, sprite in read_all(read, files, problems).items()}
    photos = [photo for each in read_all(read_photos, photo_files, problems).values() for photo in each]
    refuse_problems([*problems, *conflicting_labels(labels)])
    _notice_flaws(labels)
    return catalog_of(labels, loader.plain_shapes(recipe), photos)


def catalog_of(
    labels: Mapping[Sprite, str | None], plain_shapes: list[Sprite], photos: list[BackgroundPhoto]
) -> Catalog:
    variants: dict[str, list[Sprite]] = {}
    for sprite, label in labels.items():
        if label is not None:
            variants.setdefault(label, []).append(sprite)
    distractors = [sprite for sprite, label in labels.items() if label is None]
    return Catalog(labels, variants, distractors, plain_shapes, photos)


def names_with(flaw: Flaw, sprites: Iterable[Sprite]) -> list[str]:
    return [sprite.file.name for sprite in sprites if sprite.file and flaw in sprite.shape.flaws]


def _with_distractors(
    sprite_files: Mapping[Path, str | None], distractors: Path | None, photos: set[Path]
) -> dict[Path, str | None]:
    """Each sprite with its class, or with None if it is a distractor. One folder may lie inside another."""
    labels = dict(sprite_files)
    if distractors:
        labels |= dict.fromkeys(pictures_in(distractors, "distractors"))
    return {file: label for file, label in labels.items() if file not in photos}


def _check_proportions(photo: BackgroundPhoto, canvas: tuple[int, int]) -> None:
    width, height = photo.size
    if abs(math.log(width / height * canvas[1] / canvas[0])) > MOST_STRETCH:
        fitting = f"{canvas[0]}x{round(canvas[0] * height / width)}"
        raise SynthdetError(
            f"{photo.file}: background.whole would stretch it to {canvas[0]}x{canvas[1]}. "
            f"Give --size {fitting}, or remove it."
        )


def conflicting_labels(labels: Mapping[Sprite, str | None]) -> Iterator[str]:
    first_with_digest: dict[str, Sprite] = {}
    for sprite, label in labels.items():
        first = first_with_digest.setdefault(sprite.shape.digest, sprite)
        if labels[first] != label:
            cause = "one picture under two labels, which no detector can learn"
            yield f"{first.file} and {sprite.file}: {cause}. Remove one."


def _notice_flaws(sprites: Collection[Sprite]) -> None:
    for flaw, message in _NOTICES.items():
        names = names_with(flaw, sprites)
        if names:
            notice(message.format(a_few(names)))

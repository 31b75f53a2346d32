"""The pictures that a recipe draws from, loaded and checked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from synthdet.core.errors import a_few, notice
from synthdet.recipe import Recipe
from synthdet.sources.folders import labelled_files, pictures_in
from synthdet.sources.loader import Loader, read_all, refuse_problems
from synthdet.sources.photo import Photo
from synthdet.sources.sprite import Sprite

MANY_SPRITES = 200  # past this each is seldom drawn, so its first drawing must be quick too


@dataclass(frozen=True)
class Catalog:
    labels: Mapping[Sprite, str | None]
    """Each sprite's class, or None for a distractor."""
    variants: Mapping[str, list[Sprite]]
    """Each class's sprites."""
    distractors: list[Sprite]
    plain_shapes: list[Sprite]
    photos: list[Photo]


def load_catalog(sprite_folder: Path | None, recipe: Recipe, loader: Loader, check_photos: bool = False) -> Catalog:
    """Read every sprite now. A photo is read when it is first drawn, or now with `check_photos`."""
    photo_files = pictures_in(recipe.backgrounds, "backgrounds") if recipe.backgrounds else []
    files = _sprite_files(sprite_folder, recipe.distractors, set(photo_files))

    def read(file: Path) -> Sprite:
        sprite = loader.sprite(file, recipe)
        if len(files) > MANY_SPRITES:
            sprite.prepare_levels(*(share * min(recipe.size) for share in recipe.object_size))
        return sprite

    problems: list[str] = []
    labels = {sprite: files[file] for file, sprite in read_all(read, files, problems).items()}
    photos = [loader.photo(file, recipe) for file in photo_files]
    if check_photos:
        read_all(_check_photo, photos, problems)
    refuse_problems([*problems, *_conflicting_labels(labels)])
    _notice_opaque(labels)

    variants: dict[str, list[Sprite]] = {}
    for sprite, label in labels.items():
        if label is not None:
            variants.setdefault(label, []).append(sprite)
    distractors = [sprite for sprite, label in labels.items() if label is None]
    return Catalog(labels, variants, distractors, loader.plain_shapes(recipe), photos)


def _sprite_files(folder: Path | None, distractors: Path | None, photos: set[Path]) -> dict[Path, str | None]:
    """Each with its class, or with None if it is a distractor. Either folder may lie inside the other."""
    labels = dict(labelled_files(folder)) if folder else {}
    if distractors:
        labels |= dict.fromkeys(pictures_in(distractors, "distractors"))
    return {file: label for file, label in labels.items() if file not in photos}


def _check_photo(photo: Photo) -> None:
    photo.load()


def _conflicting_labels(labels: Mapping[Sprite, str | None]) -> Iterator[str]:
    first_with_digest: dict[str, Sprite] = {}
    for sprite, label in labels.items():
        first = first_with_digest.setdefault(sprite.shape.digest, sprite)
        if labels[first] != label:
            cause = "one picture under two labels, which no detector can learn"
            yield f"{first.file} and {sprite.file}: {cause}. Remove one."


def _notice_opaque(sprites: Iterable[Sprite]) -> None:
    if names := [sprite.file.name for sprite in sprites if sprite.file and sprite.shape.is_opaque]:
        notice(f"No transparency, so pasted whole: {a_few(names)}. --cutout lifts objects off a plain backdrop.")

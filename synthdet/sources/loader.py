"""Reading source files, each only once however many recipes use it."""

import math
import os
import secrets
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError, bullets, counted
from synthdet.core.imaging.video import is_video
from synthdet.recipe import Recipe
from synthdet.sources.backgrounds import distinct_frames
from synthdet.sources.cache import ArrayCache
from synthdet.sources.photos.lasting_cache import key_for, open_photo_cache
from synthdet.sources.photos.photo import BackgroundPhoto
from synthdet.sources.sprites.in_memory import Sprites, save_sprites
from synthdet.sources.sprites.plain_shapes import PLAIN_SHAPES, read_plain_shape
from synthdet.sources.sprites.sprite import Sprite, read_sprite, reading_size

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 4  # each holds a whole decoded picture


class Loader:
    """A file is read again only if it has changed, or if a recipe needs it decoded at another size."""

    def __init__(self) -> None:
        self._cache = ArrayCache()
        self._photo_cache = ArrayCache(self._cache.folder)  # its own memory, or photos would evict the sprites
        self._sprites: dict[object, Sprite] = {}
        self._photos: dict[object, list[BackgroundPhoto]] = {}

    def sprite(self, file: Path, recipe: Recipe) -> Sprite:
        largest = _largest_object(recipe)
        size = reading_size(file, largest, recipe.cutout)
        key = _version_of(file), size, recipe.cutout
        if key not in self._sprites:
            self._sprites[key] = Sprite(file, partial(read_sprite, file, size, recipe.cutout), largest, self._cache)
        return self._sprites[key].for_size(largest)

    def plain_shapes(self, recipe: Recipe) -> list[Sprite]:
        largest = _largest_object(recipe)
        for number in range(PLAIN_SHAPES):
            if number not in self._sprites:
                self._sprites[number] = Sprite(None, partial(read_plain_shape, number), largest, self._cache)
        return [self._sprites[number].for_size(largest) for number in range(PLAIN_SHAPES)]

    def photos(self, file: Path, annotation: Annotation | None, recipe: Recipe) -> list[BackgroundPhoto]:
        """One for a picture, and a video's distinct frames."""
        canvas = None if recipe.sizes_are_pixels and not recipe.background.whole else recipe.size
        key = _version_of(file), annotation, canvas
        if key not in self._photos:
            if is_video(file) and not annotation:  # a labelled GIF is its first frame
                self._photos[key] = list(distinct_frames(file, canvas, self._photo_cache))
            else:
                self._photos[key] = [self._photo(file, annotation, canvas)]
        return self._photos[key]

    def folder_of(self, sprites: Sprites) -> Path | None:
        """Sprites in memory get a folder that lasts as long as this loader."""
        if sprites is None:
            return None
        if isinstance(sprites, str | os.PathLike):
            return Path(sprites)
        folder = self._cache.folder / secrets.token_hex(4)
        save_sprites(sprites, folder)
        return folder

    def _photo(self, file: Path, annotation: Annotation | None, canvas: tuple[int, int] | None) -> BackgroundPhoto:
        file_key = key_for(file)
        if file_key and self._lasting_cache:
            return BackgroundPhoto(file, canvas, self._lasting_cache, annotation, file_key)
        return BackgroundPhoto(file, canvas, self._photo_cache, annotation)

    @cached_property
    def _lasting_cache(self) -> ArrayCache | None:
        return open_photo_cache()


def read_all(read: Callable[[Item], Result], items: Iterable[Item], problems: list[str]) -> dict[Item, Result]:
    """Read on several threads. A bad file goes in `problems`, so that all of them can be named at once."""
    results = {}
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        futures = {item: threads.submit(read, item) for item in items}
        for item, future in tqdm(futures.items(), "Reading", unit="file", delay=2, leave=False, disable=None):
            try:
                results[item] = future.result()
            except SynthdetError as error:
                problems.append(str(error))
    finally:
        threads.shutdown(cancel_futures=True)
    return results


def refuse_problems(problems: list[str]) -> None:
    if problems:
        raise SynthdetError(bullets(f"{counted(len(problems), 'problem')} with the pictures:", problems))


def _largest_object(recipe: Recipe) -> int:
    """In pixels."""
    largest = math.ceil(recipe.size_range[1] * min(recipe.size))
    return max(largest, *recipe.size) if recipe.layout.close else largest


def _version_of(file: Path) -> tuple[Path, int, int]:
    if not file.exists():  # a broken link, which reading it will name
        return file, 0, 0
    status = file.stat()
    return file, status.st_size, status.st_mtime_ns

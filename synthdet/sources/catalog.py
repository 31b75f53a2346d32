"""Everything that a recipe can draw, by number."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from tqdm import tqdm

from synthdet.core.arrays import Pixels
from synthdet.core.bundled import STARTER_SPRITES
from synthdet.core.decode import read_rgb
from synthdet.core.errors import SynthdetError, a_few, bullets, counted, notice
from synthdet.core.files import composed, digest
from synthdet.recipe import Recipe
from synthdet.sources.cache import Shelf
from synthdet.sources.folders import labelled_files, ordered_classes, pictures_in
from synthdet.sources.shapes import blank_shapes
from synthdet.sources.sprite import Sprite, prefiltered, read_sprite, resized, shape_sprite
from synthdet.text.source import Typecase
from synthdet.text.template import blank_of

T = TypeVar("T")
MANY = 200  # sprites
PHOTO_SIDE = 640  # pixels; photos are kept about this large for cropping, within PHOTO_HEADROOM times the canvas
PHOTO_HEADROOM = 1.25, 2  # any more, and the widest crops would alias


class Catalog:
    """Reads every sprite at once. Photos are read when first drawn, or now with `check_photos`."""

    def __init__(self, recipe: Recipe, check_photos: bool = False) -> None:
        self._recipe = recipe
        self._shelf = Shelf()
        self._largest = math.ceil(recipe.object_size[1] * min(recipe.size))
        if recipe.layout.close:
            self._largest = max(self._largest, *recipe.size)
        self.photos = pictures_in(recipe.backgrounds, "backgrounds") if recipe.backgrounds else []
        self._files = _sprite_files(recipe, set(self.photos))
        blanks = pictures_in(recipe.templates, "templates") if recipe.templates else []
        self._files += [(file, recipe.text.label) for file in blanks]
        self.typecase = Typecase(recipe) if recipe.is_text else None
        self.has_single_characters = bool(self.typecase and not self.typecase.strings.are_lines)
        self.has_loose_characters = self.has_single_characters or (
            recipe.is_text and recipe.text.panels not in (None, 1)
        )
        """If so, stray words would be objects without labels."""
        labels = self.typecase.classes if self.typecase else [label for _, label in self._files if label is not None]
        if not labels:
            raise SynthdetError("Every sprite is also a distractor or a background. Give each its own folder.")
        self.classes = ordered_classes(labels, recipe.classes, recipe.class_weights)

        problems: list[str] = []
        self.sprites = _read_all(self._shelve_sprite, len(self._files), problems)
        _read_all(self._shelve_photo, len(self.photos) if check_photos else 0, problems)
        if problems := problems + _twins(self.sprites):
            raise SynthdetError(bullets(f"{counted(len(problems), 'problem')} with the pictures:", problems))
        pasted = self.sprites[: len(self.sprites) - len(blanks)]
        if whole := [sprite.file.name for sprite in pasted if sprite.file and sprite.is_opaque]:
            notice(f"No transparency, so pasted whole: {a_few(whole)}. --cutout lifts objects off a plain backdrop.")

        self.variants: dict[str | None, list[int]] = defaultdict(list)
        for number, sprite in enumerate(self.sprites):
            self.variants[sprite.label].append(number)
        self.distractors = self.variants.pop(None, [])
        templates = range(len(pasted), len(self.sprites))
        self._blanks = [shape_sprite(shape, None, None, self._largest) for shape in blank_shapes()]
        self.blanks = range(len(self.sprites), len(self.sprites) + len(self._blanks))
        self.sprites += [sprite for sprite, _ in self._blanks]
        self.templates = {number: blank_of(self.sprites[number], self.pixels(number)) for number in templates}

    def pixels(self, sprite: int) -> Pixels:
        """Premultiplied BGRA."""
        if sprite in self.blanks:
            return self._blanks[sprite - self.blanks.start][1]
        return self._shelf.stored(f"sprite{sprite}", lambda: self._read_sprite(sprite)[1])

    def level(self, sprite: int, scale: float) -> Pixels:
        """The pixels, prefiltered to within a factor of 1.25 of `scale` to a sprite unit, so that no warp aliases."""
        level = _level(self.sprites[sprite], scale)
        keep = self.worked_out if level < 0 else self._shelf.remembered  # only shrinking is slower than the disk
        return keep(f"{sprite}at{level}", lambda: prefiltered(self.pixels(sprite), 2 ** (level / 2)))

    def photo(self, number: int) -> Pixels:
        return self._shelf.remembered(number, lambda: np.asarray(cv2.imdecode(self._photo_jpeg(number), 1)))

    def worked_out(self, name: str, make: Callable[[], Pixels]) -> Pixels:
        """Made once for all workers."""
        return self._shelf.remembered(name, lambda: self._shelf.stored(name, make))

    def fingerprints(self) -> dict[str, str]:
        """A name for each source file that does not depend on where its folder is, and a digest of its bytes."""
        roles = [(file, "distractor" if label is None else f"sprite of {label}") for file, label in self._files]
        roles += self.typecase.files if self.typecase else []
        prints: dict[str, str] = defaultdict(str)
        for file, role in [*roles, *((file, "background") for file in self.photos)]:
            prints[f"{composed(file.name)} ({role})"] += digest(file)
        return dict(prints)

    def _read_sprite(self, number: int) -> tuple[Sprite, Pixels]:
        return read_sprite(*self._files[number], self._largest, self._recipe.cutout)

    def _shelve_sprite(self, number: int) -> Sprite:
        sprite, pixels = self._read_sprite(number)
        self._shelf.store(f"sprite{number}", pixels)
        if len(self._files) > MANY:  # each is seldom drawn, so its first time must be quick too
            least, most = (_level(sprite, share * min(self._recipe.size)) for share in self._recipe.object_size)
            for level in range(least, min(most + 1, 0)):
                self._shelf.store(f"{number}at{level}", prefiltered(pixels, 2 ** (level / 2)))
        return sprite

    def _shelve_photo(self, number: int) -> None:
        self._photo_jpeg(number)

    def _photo_jpeg(self, number: int) -> Pixels:
        """Shelved as JPEG: raw, 2,000 photos would take 10 GB."""

        def make() -> Pixels:
            width, height = self._recipe.size
            headroom = float(np.clip(PHOTO_SIDE / max(width, height), *PHOTO_HEADROOM))
            photo = read_rgb(self.photos[number], max(width, height, PHOTO_SIDE))
            cover = headroom * max(width / photo.width, height / photo.height)
            pixels = cv2.cvtColor(resized(np.asarray(photo), min(cover, 1)), cv2.COLOR_RGB2BGR)
            return cv2.imencode(".jpg", pixels[:65_000, :65_000], [cv2.IMWRITE_JPEG_QUALITY, 93])[1]

        return self._shelf.stored(f"photo{number}", make)


def _level(sprite: Sprite, scale: float) -> int:
    return math.ceil(2 * math.log2(scale / sprite.resolution) - 0.36)


def _sprite_files(recipe: Recipe, photos: set[Path]) -> list[tuple[Path, str | None]]:
    """Each with its class, or with None if it is a distractor."""
    if not (recipe.sprites or recipe.is_text):
        notice("No sprites given, so using the starter set. Name a folder of your own cut-outs to use those.")
    labels = {} if recipe.is_text else dict(labelled_files(recipe.sprites or STARTER_SPRITES))
    if recipe.distractors:
        labels |= dict.fromkeys(pictures_in(recipe.distractors, "distractors"))
    return [(file, label) for file, label in labels.items() if file not in photos]


def _read_all(read: Callable[[int], T], count: int, problems: list[str]) -> list[T]:
    """Go on past a bad file, so that all of them can be named at once."""
    results = []
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        futures = [threads.submit(read, number) for number in range(count)]
        for future in tqdm(futures, "Reading", unit="file", delay=2, leave=False, disable=None):
            try:
                results.append(future.result())
            except SynthdetError as error:
                problems.append(str(error))
    finally:
        threads.shutdown(cancel_futures=True)
    return results


def _twins(sprites: Sequence[Sprite]) -> list[str]:
    first: dict[str, Sprite] = {}
    return [
        f"{twin.file} and {sprite.file}: one picture under two labels, which no detector can learn. Remove one."
        for sprite in sprites
        if (twin := first.setdefault(sprite.look, sprite)).label != sprite.label
    ]

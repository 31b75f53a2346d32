"""`preview`: a recipe's first images on one sheet."""

from functools import lru_cache
from pathlib import Path
from typing import Unpack

import cv2
from PIL import Image

from synthdet.compose.generator import Generator
from synthdet.core.annotations import Box
from synthdet.core.errors import a_few, notice
from synthdet.core.files import StrPath, check_replaceable
from synthdet.recipe import RecipeOptions, RecipeSource
from synthdet.show.drawing import Mark, caption_for, class_colour, contact_sheet, marked, save_signed

IMAGES, TILE = 12, 480


def preview(
    sprites: StrPath | None = None,
    out: StrPath = "preview.jpg",
    *,
    config: RecipeSource = None,
    **options: Unpack[RecipeOptions],
) -> Path:
    """Draw the first images that `generate` would make, with their labels, in the picture `out`."""
    file = Path(out)
    check_replaceable(file)
    generator = Generator(sprites, config, **options)
    styles = {name: _style(generator, name, number) for number, name in enumerate(generator.classes)}
    tiles = []
    for sample in generator.samples(range(min(IMAGES, generator.recipe.count or IMAGES))):
        marks = [styles[each.label]._replace(box=each.box, below=bool(each.text)) for each in sample.annotation.objects]
        tiles.append(marked(Image.fromarray(sample.pixels), marks, TILE))
    save_signed(contact_sheet(tiles), file)
    if renamed := [f"{style.caption} is {name}" for name, style in styles.items() if style.caption != name]:
        notice(f"The sheet's font lacks some letters, so {a_few(renamed, 40)}.")
    return file


def _style(generator: Generator, name: str, number: int) -> Mark:
    """A character that the sheet's font lacks is captioned in a font that it is drawn in."""
    mark = Mark(Box(0, 0, 0, 0), caption_for(name, number), class_colour(number))
    fonts = generator.source.caption_fonts(name) if mark.caption != name else []
    face = next(filter(None, map(_face, fonts)), None)
    return mark._replace(caption=name, font=face) if face else mark


@lru_cache(8)
def _face(font: Path) -> cv2.FontFace | None:
    face = cv2.FontFace()
    return face if face.set(str(font)) else None

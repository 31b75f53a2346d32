"""`preview`: a recipe's first images on one sheet."""

from functools import lru_cache
from pathlib import Path
from typing import Unpack

import cv2

from synthdet.core.arguments import checked
from synthdet.core.errors import a_few, notice
from synthdet.core.imaging.drawing import caption_for, contact_sheet, marked, save_signed
from synthdet.core.system.files import StrPath, check_replaceable
from synthdet.generator import Generator
from synthdet.recipe import RecipeOptions, RecipeSource
from synthdet.sources.sprites.in_memory import Sprites

IMAGES, TILE = 12, 480


@checked
def preview(
    sprites: Sprites = None,
    out: StrPath = "preview.jpg",
    *,
    config: RecipeSource = None,
    **options: Unpack[RecipeOptions],
) -> Path:
    """Draw the first images that `generate` would make, with their labels, in the picture `out`."""
    file = Path(out)
    check_replaceable(file)
    generator = Generator(sprites, config, **options)
    captions = {name: caption_for(name, number) for number, name in enumerate(generator.classes)}
    # A character that the sheet's font lacks is captioned in a font that it is drawn in.
    faces = {name: _face_for(generator, name) for name, caption in captions.items() if caption != name}
    tiles = []
    for sample in generator.samples(range(min(IMAGES, generator.recipe.count or IMAGES))):
        marks = [
            mark._replace(caption=each.label, font=face) if (face := faces.get(each.label)) else mark
            for each, mark in zip(sample.annotation.objects, sample.marks(), strict=True)
        ]
        tiles.append(marked(sample.bgr, marks, TILE))
    save_signed(contact_sheet(tiles), file)
    if renamed := [f"{captions[name]} is {name}" for name, face in faces.items() if face is None]:
        notice(f"The sheet's font lacks some letters, so {a_few(renamed, 40)}.")
    return file


def _face_for(generator: Generator, name: str) -> cv2.FontFace | None:
    return next(filter(None, map(_face, generator.source.caption_fonts(name))), None)


@lru_cache(8)
def _face(font: Path) -> cv2.FontFace | None:
    face = cv2.FontFace()
    return face if face.set(str(font)) else None

"""`preview`: a recipe's first images on one sheet."""

from pathlib import Path
from typing import Unpack

from PIL import Image

from synthdet.compose.generator import Generator
from synthdet.errors import a_few, notice
from synthdet.files import StrPath, check_replaceable
from synthdet.recipe import RecipeOptions, RecipeSource, load_recipe
from synthdet.show.drawing import Mark, class_colour, contact_sheet, drawable, marked, save_signed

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
    generator = Generator(recipe=load_recipe(config, sprites, **options))
    numbers = {name: number for number, name in enumerate(generator.classes)}
    captions = {name: drawable(name, number) for name, number in numbers.items()}
    tiles = []
    for index in range(min(IMAGES, generator.recipe.count or IMAGES)):
        sample = generator[index]
        objects = sample.annotation.objects
        marks = [Mark(box, captions[label], class_colour(numbers[label])) for label, box, *_ in objects]
        tiles.append(marked(Image.fromarray(sample.pixels), marks, TILE))
    save_signed(contact_sheet(tiles), file)
    if renamed := [f"{caption} is {name}" for name, caption in captions.items() if caption != name]:
        notice(f"The sheet's font lacks some letters, so {a_few(renamed, 40)}.")
    return file

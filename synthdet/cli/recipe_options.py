"""The recipe keys that have a flag."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from synthdet.cli.groups import Group, option
from synthdet.cli.help import RECIPE, SOURCES, TEXT

Overwrite = Annotated[bool, Option("--overwrite", help="Replace what synthdet generated there.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Set any recipe key; repeatable.", rich_help_panel=RECIPE),
]


@dataclass
class Recipe(Group):
    per_class: Annotated[int | None, option("N", "Make N images for each class.  [default: 20]", RECIPE)] = None
    count: Annotated[int | None, option("N", "Make N images in all.", RECIPE)] = None
    config: Annotated[
        str | None,
        option("PRESET|FILE", "The recipe: plain (default), photo, screen, glyphs, plates, or a YAML file.", RECIPE),
    ] = None
    settings: Settings = None
    seed: Annotated[int | None, option("N", "Another seed gives other images.", RECIPE)] = None
    size: Annotated[str | None, option("WxH", "The size of each image, such as 1024x800.", RECIPE)] = None
    objects: Annotated[str | None, option("MIN:MAX", "How many objects are pasted in each image.", RECIPE)] = None
    object_size: Annotated[
        str | None,
        option("MIN:MAX", "An object's long side: 0.1:0.3 of the image's short side, or 24px:48px.", RECIPE),
    ] = None
    rotation: Annotated[
        str | None, option("DEGREES", "15 rotates objects by -15 to 15 degrees, 180 by any angle.", RECIPE)
    ] = None
    like: Annotated[
        Path | None,
        option("DIR", "Fit the image's proportions, object counts and sizes to these labelled images.", RECIPE),
    ] = None
    backgrounds: Annotated[
        Path | None, option("DIR|VIDEO", "Photos, screenshots or videos to paste on. Labels in DIR are kept.", SOURCES)
    ] = None
    distractors: Annotated[
        Path | None, option("DIR", "Cut-outs to draw without a label, as hard negatives.", SOURCES)
    ] = None
    cutout: Annotated[
        bool, Option("--cutout", help="Remove the plain backdrop of opaque sprites.", rich_help_panel=SOURCES)
    ] = False
    chars: Annotated[str | None, option("0-9A-Z", "Make these characters the classes, in place of sprites.", TEXT)] = (
        None
    )
    fonts: Annotated[
        list[Path] | None, option("FILE|DIR", "Fonts to write in; repeatable.  [default: installed fonts]", TEXT)
    ] = None
    pattern: Annotated[str | None, option("REGEX", "Write lines that match, such as '[A-Z]{2}-[0-9]{4}'.", TEXT)] = None
    words: Annotated[Path | None, option("FILE", "Write lines from this list, one string a line.", TEXT)] = None
    templates: Annotated[Path | None, option("FILE|DIR", "Blank plates or cards to write the lines on.", TEXT)] = None

    def given(self) -> dict[str, Any]:
        from synthdet.recipe import parse_setting

        return super().given() | ({"settings": dict(map(parse_setting, self.settings))} if self.settings else {})

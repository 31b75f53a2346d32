"""The recipe keys that have a flag."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from synthdet.cli.groups import Group, option
from synthdet.cli.help import RECIPE

Overwrite = Annotated[bool, Option("--overwrite", help="Replace what synthdet generated there.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Set any recipe key; repeatable.", rich_help_panel=RECIPE),
]
Cutout = Annotated[bool, Option("--cutout", help="Remove opaque sprites' plain backdrop.", rich_help_panel=RECIPE)]
_flag = partial(option, section=RECIPE)


@dataclass
class Recipe(Group):
    per_class: Annotated[int | None, _flag("N", "Make N images for each class.  [default: 20]")] = None
    count: Annotated[int | None, _flag("N", "Make N images in all.")] = None
    config: Annotated[str | None, _flag("PRESET|FILE", "plain (default), photo, screen, glyphs, plates.")] = None
    settings: Settings = None
    seed: Annotated[int | None, _flag("N", "Another seed gives other images.")] = None
    size: Annotated[str | None, _flag("WxH", "The size of each image, such as 1024x800.")] = None
    objects: Annotated[str | None, _flag("MIN:MAX", "How many objects are pasted in each image.")] = None
    object_size: Annotated[str | None, _flag("MIN:MAX", "0.1:0.3 of the image's short side, or 24px:48px.")] = None
    rotation: Annotated[str | None, _flag("DEGREES", "15 is -15 to 15 degrees, and 180 any angle.")] = None
    like: Annotated[Path | None, _flag("DIR", "Fit sizes and counts to these labelled images.")] = None
    backgrounds: Annotated[Path | None, _flag("DIR|VIDEO", "Pictures to paste on. Labels in DIR are kept.")] = None
    distractors: Annotated[Path | None, _flag("DIR", "Cut-outs to draw without a label.")] = None
    cutout: Cutout = False
    chars: Annotated[str | None, _flag("0-9A-Z", "Draw these characters, in place of sprites.")] = None
    fonts: Annotated[list[Path] | None, _flag("FILE|DIR", "Fonts to write in; repeatable.")] = None
    pattern: Annotated[str | None, _flag("REGEX", "Write lines that match, as '[A-Z]{2}-[0-9]{4}'.")] = None
    words: Annotated[Path | None, _flag("FILE", "Write lines from this list, one string a line.")] = None
    templates: Annotated[Path | None, _flag("FILE|DIR", "Blank plates or cards to write the lines on.")] = None

    def given(self) -> dict[str, Any]:
        from synthdet.recipe import parse_setting

        return super().given() | ({"settings": dict(map(parse_setting, self.settings))} if self.settings else {})

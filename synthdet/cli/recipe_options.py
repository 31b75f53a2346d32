"""The recipe keys that have a flag."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from synthdet.cli.groups import Group, option

Overwrite = Annotated[bool, Option("--overwrite", help="Replace what synthdet generated there.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any recipe key; repeatable.")]


@dataclass
class Recipe(Group):
    per_class: Annotated[int | None, option("N", "Make N images for each class.  [default: 20]")] = None
    count: Annotated[int | None, option("N", "Make N images in all.")] = None
    config: Annotated[str | None, option("PRESET|FILE", "plain (default), photo, screen, glyphs or plates.")] = None
    settings: Settings = None
    seed: Annotated[int | None, option("N", "Another seed gives other images.")] = None
    size: Annotated[str | None, option("WxH", "The canvas, such as 1024x800.")] = None
    objects: Annotated[str | None, option("MIN:MAX", "Objects in an image.")] = None
    object_size: Annotated[str | None, option("MIN:MAX", "An object's long side over the canvas's short.")] = None
    rotation: Annotated[str | None, option("DEGREES", "15 turns objects by -15 to 15 degrees.")] = None
    backgrounds: Annotated[Path | None, option("DIR", "Photos or screenshots to paste on.")] = None
    distractors: Annotated[Path | None, option("DIR", "Cut-outs to draw without a label.")] = None
    cutout: Annotated[bool, Option("--cutout", help="Lift opaque sprites off their plain backdrop.")] = False
    chars: Annotated[str | None, option("0-9A-Z", "Make these characters the classes, in place of sprites.")] = None
    fonts: Annotated[list[Path] | None, option("FILE|DIR", "Repeatable.  [default: installed fonts]")] = None
    pattern: Annotated[str | None, option("REGEX", "Write lines that match, such as '[A-Z]{2}-[0-9]{4}'.")] = None
    words: Annotated[Path | None, option("FILE", "Write lines from this list, one string a line.")] = None
    templates: Annotated[Path | None, option("FILE|DIR", "Blank plates or cards to write the lines on.")] = None

    def given(self) -> dict[str, Any]:
        from synthdet.recipe import parse_setting

        return super().given() | ({"settings": dict(map(parse_setting, self.settings))} if self.settings else {})

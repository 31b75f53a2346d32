"""The package's messages in the page's words: a key or a flag becomes the name of its control."""

import re
from functools import cache

from synthdet.core.system.files import PRESETS
from synthdet.web.fields import titles

_PHRASES = {
    "Add --overwrite to replace it": "Replace it",
    "Add --overwrite": "Choose “Replace it”",
    "add --overwrite": "choose “Replace it”",
    " --overwrite;": ";",
    "add --config": "start the studio with --config",
    "folder with --out": "Folder",
    "Give --out a folder": "Choose a folder",
    "Generate with --cutout": "Turn on --cutout",
    "a preset with --config": "a Preset",
    "Add --": "Fill in --",
    **{f"--config {name}": f"the preset {name}" for name in PRESETS},
}
_TERM = re.compile(
    r"""
    `(?P<quoted>[^`\n]*)`
    | synthdet\ (?:train|report|to-\w+)\ .*                     # a command for the terminal keeps its flags
    | (?<![^\s(]) (?P<flag>--)? (?P<name>[a-z][a-z_.-]*[a-z])
      (?: (?P<equals>=) | (?![\w/\\-]|\.\w) )                   # and is no part of a file's name
    """,
    re.VERBOSE,
)
_HEADING = re.compile(r"(?m)^( *)(\w+)(?:\.([^:\n]+))?(?=: | would be ignored)")


def for_page(message: str) -> str:
    for phrase, ours in _PHRASES.items():
        message = message.replace(phrase, ours)
    return _HEADING.sub(_heading, _TERM.sub(_term, message))


def field_of(key: str) -> str | None:
    """`class_sizes.cat` is typed in the field of `class_sizes`."""
    return next((field for field in titles() if f"{key}.".startswith(f"{field}.")), None)


def _term(found: re.Match[str]) -> str:
    if found["quoted"] is not None:
        return f"“{found['quoted']}”"
    name = found["name"] or ""
    if found["flag"]:
        title = _flag_titles().get(name)
    else:  # a key that is a plain word, such as `size`, is taken for that word
        title = titles().get(name) if found["equals"] or not name.isalpha() else None
    if not title:
        return found[0]
    return f"{title} to " if found["equals"] else title


def _heading(found: re.Match[str]) -> str:
    """A line may start with a key, and then a class."""
    indent, key, label = found.groups()
    if key not in titles():
        return found[0]
    return f"{indent}{titles()[key]}" + (f" of {label}" if label else "")


@cache
def _flag_titles() -> dict[str, str]:
    return {key.replace("_", "-"): title for key, title in titles().items()} | {"out": "Folder"}

"""Sprites that the user has removed in the studio. Their files stay as they are, and a list beside them names them."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from synthdet.core.errors import SynthdetError
from synthdet.core.files import composed, replacing

REMOVED_LIST = ".synthdet-removed.json"
_NAMES = TypeAdapter(set[str])


def listed_name(folder: Path, file: Path) -> str:
    """The same on every system, so that the folder can be shared."""
    return composed(file.relative_to(folder).as_posix()).encode(errors="backslashreplace").decode()


def removed_names(folder: Path) -> set[str]:
    file = folder / REMOVED_LIST
    try:
        return _NAMES.validate_json(file.read_bytes()) if file.is_file() else set()
    except ValidationError:
        raise SynthdetError(f"{file} is damaged. Delete it, and the removed sprites are used again.") from None


def set_removed(folder: Path, name: str, is_removed: bool) -> None:
    names = removed_names(folder) | {name} if is_removed else removed_names(folder) - {name}
    if not names:
        (folder / REMOVED_LIST).unlink(missing_ok=True)
        return
    with replacing(folder / REMOVED_LIST, folder) as stream:
        json.dump(sorted(names), stream, indent=1, ensure_ascii=False)

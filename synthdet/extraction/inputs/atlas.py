"""Pictures that come in frames: the atlases of TexturePacker and Aseprite, and animations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt, TypeAdapter, ValidationError

from synthdet.core.annotations import Box
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import read_animation
from synthdet.core.system.files import is_junk, nfc
from synthdet.cutouts.masks import frame_of
from synthdet.formats.read.json_files import read_json


class _Rectangle(BaseModel):
    x: NonNegativeInt
    y: NonNegativeInt
    w: NonNegativeInt
    h: NonNegativeInt


class _Frame(BaseModel):
    frame: _Rectangle
    rotated: bool = False
    """If so, it lies turned a quarter clockwise, and `frame` has the size that it has upright."""


_FRAMES = TypeAdapter(list[_Frame])


def atlases_of(pictures: Sequence[Path]) -> dict[Path, Path]:
    """Each picture that a JSON file beside it lists the frames of, with that file."""
    folders = {picture.parent for picture in pictures}
    files = [file for folder in sorted(folders) for file in sorted(folder.glob("*.json")) if not is_junk(file.name)]
    atlases = [file for file in files if b'"frames"' in file.read_bytes().replace(b"\0", b"")]
    by_name = {(file.parent, name): file for file in atlases for name in _frames_by_picture(file)}
    found: dict[Path, Path] = {}
    for picture in pictures:
        for name in _names_of(picture):
            if (picture.parent, name) in by_name:
                found.setdefault(picture, by_name[picture.parent, name])
    return found


def read_frames(file: Path, rgba: Pixels, atlas: Path | None) -> list[tuple[Box[int], Pixels]]:
    """The distinct frames that show anything, each with its place. Empty for a picture that has no frames."""
    if atlas:
        frames = [_cut(each, rgba, atlas) for each in _listed(atlas, file)]
    else:
        frames = [(frame_of(rgba), np.asarray(frame.convert("RGBA"))) for frame in read_animation(file)]
    distinct = {(pixels.shape, pixels.tobytes()): (box, pixels) for box, pixels in frames if pixels[..., 3].any()}
    return list(distinct.values())


def _names_of(picture: Path) -> tuple[str, str]:
    return nfc(picture.name), nfc(picture.stem)


def _frames_by_picture(atlas: Path) -> dict[str, Any]:
    """By the picture's name as the file states it, and by the file's own stem, in case both were renamed."""
    keys = read_json(atlas)
    if not isinstance(keys, dict):
        return {}
    if isinstance(keys.get("textures"), list):  # several pictures
        return {_stated(each): each.get("frames") for each in keys["textures"] if isinstance(each, dict)}
    frames = keys.get("frames")
    if not isinstance(frames, list | dict):
        return {}
    return dict.fromkeys([_stated(keys.get("meta")), nfc(atlas.stem)], frames)


def _stated(keys: Any) -> str:
    name = str(keys.get("image")) if isinstance(keys, dict) else ""
    return nfc(name.replace("\\", "/").rpartition("/")[2])


def _listed(atlas: Path, picture: Path) -> list[_Frame]:
    by_picture = _frames_by_picture(atlas)
    frames = next(by_picture[name] for name in _names_of(picture) if name in by_picture)
    try:
        return _FRAMES.validate_python(list(frames.values()) if isinstance(frames, dict) else frames)
    except ValidationError:
        raise SynthdetError(f"{atlas}: each of `frames` needs a `frame` with x, y, w and h. Export it again.") from None


def _cut(listed: _Frame, rgba: Pixels, atlas: Path) -> tuple[Box[int], Pixels]:
    at = listed.frame
    width, height = (at.h, at.w) if listed.rotated else (at.w, at.h)
    box, whole = Box(at.x, at.y, at.x + width, at.y + height), frame_of(rgba)
    if not whole.holds(box):
        raise SynthdetError(f"{atlas}: a frame lies outside the picture. Export the two together again.")
    pixels = rgba[box.inside(whole)]
    return box, np.ascontiguousarray(np.rot90(pixels) if listed.rotated else pixels)

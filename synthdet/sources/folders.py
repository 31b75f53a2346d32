"""How folders and file names become classes."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from synthdet.core.decode import SUFFIXES, NotAPictureError, picture_size
from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.core.files import class_name, is_signed, walk
from synthdet.core.svg import is_svg


def pictures_in(place: Path, role: str) -> list[Path]:
    """The pictures in a folder, or the one file. Other files, such as a licence, are named and passed over."""
    if not place.exists():
        raise SynthdetError(f"{role}: {place} does not exist. Give a picture, or a folder of them.")
    pictures: list[Path] = []
    others: list[Path] = []
    for file in walk(place) if place.is_dir() else [place]:
        if not (file.is_file() and is_signed(file)):
            (pictures if _is_picture(file) else others).append(file)
    if not pictures:
        raise SynthdetError(f"{role}: {place} holds no pictures. Put PNG, JPEG, WebP, SVG or like files in it.")
    if others:
        names = [file.relative_to(place) for file in others]
        notice(f"Not pictures that synthdet reads, so passed over in {place}: {a_few(names, 50)}")
    return pictures


def labelled_files(folder: Path) -> list[tuple[Path, str | None]]:
    """Each sprite with its class, or with None if it is a distractor."""
    files = pictures_in(folder, "sprites")
    paths = [file.relative_to(folder).parts or (file.name,) for file in files]
    tops = {parts[0].lower() if len(parts) > 1 else "" for parts in paths}
    if tops in ({"real"}, {"real", "confusion"}):
        paths = [parts[1:] if parts[0].lower() == "real" else () for parts in paths]
    return [(file, _class_name(parts) if parts else None) for file, parts in zip(files, paths, strict=True)]


def ordered_classes(found: Iterable[str], pinned: tuple[str, ...], weighted: Iterable[str]) -> tuple[str, ...]:
    """The pinned classes, then the others by name."""
    known = sorted(set(found))
    for key, names in (("classes", pinned), ("class_weights", weighted)):
        for name in names:
            if name not in known:
                nearest = get_close_matches(name, known, n=1)
                hint = f"Did you mean `{nearest[0]}`?" if nearest else f"The classes are {a_few(known, 10)}."
                raise SynthdetError(f"{key}: no sprite has the class `{name}`. {hint}")
    if twice := [name for name in known if pinned.count(name) > 1]:
        raise SynthdetError(f"classes: `{twice[0]}` is given twice. Keep one.")
    return tuple(dict.fromkeys([*pinned, *known]))


def _class_name(parts: tuple[str, ...]) -> str:
    is_file = len(parts) == 1 and Path(parts[0]).suffix.lower() in SUFFIXES
    return class_name(Path(parts[0]).stem if is_file else parts[0], "sprites")


def _is_picture(file: Path) -> bool:
    """By name, so that a damaged picture is an error later; or by content, whatever the name."""
    if file.suffix.lower() in SUFFIXES:
        return True
    try:
        picture_size(file)
    except NotAPictureError:
        return is_svg(file)
    except SynthdetError:
        pass
    return True

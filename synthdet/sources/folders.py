"""Finding the pictures in a folder, and putting classes in order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.core.imaging.decode import SUFFIXES, NotAPictureError, picture_size
from synthdet.core.imaging.svg import is_svg
from synthdet.core.imaging.video import is_video
from synthdet.core.system.files import is_signed, walk


def pictures_in(place: Path, role: str, videos: bool = False) -> list[Path]:
    """The pictures in a folder, or the one file; with `videos`, those too.

    Other files, such as a licence, are named and passed over.
    """
    if not place.exists():
        wanted = "a picture or a video" if videos else "a picture"
        raise SynthdetError(f"{role}: {place} does not exist. Give {wanted}, or a folder of them.")
    pictures: list[Path] = []
    others: list[Path] = []
    for file in walk(place) if place.is_dir() else [place]:
        if not (file.is_file() and is_signed(file)):
            is_wanted = (videos and is_video(file)) or _is_picture(file)
            (pictures if is_wanted else others).append(file)
    if not pictures:
        raise SynthdetError(f"{role}: {place} holds no pictures. Put PNG, JPEG, WebP, SVG or like files in it.")
    if others:
        names = [file.relative_to(place) for file in others]
        notice(f"Not pictures that synthdet reads, so passed over in {place}: {a_few(names, 50)}")
    return pictures


def picture_files(folder: Path) -> Iterator[Path]:
    """Those that `pictures_in` gives, with no notice, and no error for an empty or a missing folder."""
    files = walk(folder) if folder.is_dir() else ()
    return (file for file in files if not (file.is_file() and is_signed(file)) and _is_picture(file))


def ordered_classes(found: Iterable[str], pinned: tuple[str, ...]) -> tuple[str, ...]:
    """The pinned classes, then the others by name."""
    known = sorted(set(found))
    check_class_names("classes", pinned, known)
    twice = [name for name, count in Counter(pinned).items() if count > 1]
    if twice:
        raise SynthdetError(f"classes: `{twice[0]}` is given twice. Keep one.", "classes")
    return tuple(dict.fromkeys([*pinned, *known]))


def check_class_names(key: str, names: Iterable[str], known: Sequence[str]) -> None:
    """`key` is the recipe key that holds the names."""
    is_known = set(known).__contains__
    for name in names:
        if not is_known(name):
            nearest = get_close_matches(name, known, n=1)
            hint = f"Did you mean `{nearest[0]}`?" if nearest else f"The classes are {a_few(known, 10)}."
            raise SynthdetError(f"{key}: no sprite has the class `{name}`. {hint}", key)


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

"""The files of a labelled folder, and finding the image that a label means. Names are POSIX paths from the root."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from synthdet.core.errors import SynthdetError, a_few
from synthdet.core.imaging.decode import SUFFIXES
from synthdet.core.system.files import nfc, walk_names
from synthdet.formats.read.mask_names import MASK_FOLDERS
from synthdet.formats.read.split_names import split_of_path

_MASK_FOLDER = re.compile(rf"\b({'|'.join(MASK_FOLDERS)}|segmentation(class|object)\w*|\w*visualization)\b")
_PLAIN_FOLDERS = {"images", "jpegimages", "annotations", "labels", "labeltxt"}  # which say only what they hold


def folded(name: str) -> str:
    """One spelling for the names that Windows or macOS take to be the same."""
    return nfc(name).replace("\\", "/").casefold()


def without_suffix(name: str) -> str:
    return posixpath.splitext(name)[0]


def stem_of(name: str) -> str:
    return without_suffix(posixpath.basename(name))


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = list(walk_names(root))

    def with_suffix(self, *suffixes: str) -> list[str]:
        return [name for name in self.files if name.lower().endswith(suffixes)]

    @cached_property
    def images(self) -> list[str]:
        """All pictures but masks and drawn labels, whose folder lies beside that of the photos."""
        pictures = self.with_suffix(*SUFFIXES)
        places = {place.lower() for place in set(map(posixpath.dirname, pictures))}
        masks = {place for place in places if _holds_masks(place, places)}
        return [name for name in pictures if posixpath.dirname(name).lower() not in masks]

    def at(self, *places: str) -> str | None:
        """The first of these files that exists. An exact spelling goes before one in another letter case."""
        for place in map(posixpath.normpath, places):
            alike = self._by_name.get(folded(place), [])
            exact = [name for name in alike if nfc(name) == nfc(place)]
            found = exact or alike
            if len(found) == 1:
                return found[0]
        return None

    def images_with_stem(self, stem: str) -> list[str]:
        return self._by_stem.get(folded(stem), [])

    def image_like(self, name: str) -> str | None:
        """The one image with this file's stem and folders, but for such folders as `images` and `Annotations`."""
        images = self._by_place.get(_place_of(name), [])
        return images[0] if len(images) == 1 else None

    def image_of(self, label_file: str, stated: str = "") -> str:
        """The label file's own name goes first, since the name that it states is often from before a renaming."""
        image = self.image_like(label_file)
        if image:
            return image
        stated = posixpath.basename(stated.replace("\\", "/"))
        namesakes, as_stated = self.images_with_stem(stem_of(label_file)), self.images_named(stated)
        beside = [image for image in namesakes if without_suffix(image) == without_suffix(label_file)]
        agreed = set(beside or namesakes).intersection(as_stated)
        for images in (agreed, beside, namesakes, as_stated, self.images_with_stem(stated)):
            image = self.nearest(images, label_file)
            if image:
                return image
        file = self.root / label_file
        if len(namesakes) > 1:
            raise SynthdetError(f"{file} could belong to {a_few(namesakes)}. Put it beside its image.")
        raise SynthdetError(
            f"{file}: its image, `{stated or stem_of(label_file)}`, is missing. Add it, or remove the file."
        )

    def image_listed(self, name: str, listing: str, search: bool = False) -> str:
        """The image that the file `listing` calls `name`. With `search`, its file name alone may find it."""
        wanted = name.replace("\\", "/").removeprefix(self._absolute)
        here, file = posixpath.dirname(listing), posixpath.basename(wanted)
        direct = posixpath.normpath(posixpath.join(here, wanted))
        is_outside = direct.startswith(("../", "/")) or bool(PureWindowsPath(wanted[:3]).drive)
        found = None if is_outside else self.at(direct) or self.at(*self._usual_places(wanted, here))
        if not found and search:
            found = self.at(posixpath.join(here, "images", file))  # Label Studio gives the path on its server
            if not found and not (is_outside and (self.root / direct).is_file()):
                found = self.nearest(self.images_named(file), f"{without_suffix(listing)}/{wanted}")
        if found:
            return found
        if unquote(name) != name:  # it came from a URL
            return self.image_listed(unquote(name), listing, search)
        where = f"{self.root / listing}: `{name}`"
        if is_outside:
            raise SynthdetError(f"{where} is outside {self.root}. Give each image's path from the JSON.")
        raise SynthdetError(f"{where} is missing. Put it beside the JSON, or remove the entry.")

    def images_named(self, file: str) -> list[str]:
        namesakes = self.images_with_stem(stem_of(file))
        return [image for image in namesakes if folded(posixpath.basename(image)) == folded(file)]

    def nearest(self, images: Iterable[str], path: str) -> str | None:
        """The one image whose folders are most like those in `path`. It is never in another split than `path` is."""
        split, words = split_of_path(path), _words(path)
        shared = {
            image: len(words & _words(image)) + bool(split_of_path(image))
            for image in images
            if not split or split_of_path(image) in (None, split)
        }
        most = max(shared.values(), default=0)
        best = [image for image in shared if shared[image] == most]
        return best[0] if len(best) == 1 else None

    def _usual_places(self, wanted: str, here: str) -> list[str]:
        own_folder = posixpath.basename(here or self._absolute.rstrip("/"))
        places = [posixpath.join(here, nfc(wanted).removeprefix(f"{nfc(own_folder)}/"))]
        if "/" in wanted:  # a bare name at the top would be some other image
            places.append(wanted)
        return places + [posixpath.join(here, folder, wanted) for folder in ("images", "../images")]

    @cached_property
    def _absolute(self) -> str:
        return f"{self.root.resolve().as_posix()}/"

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _grouped(self.files, folded)

    @cached_property
    def _by_place(self) -> dict[str, list[str]]:
        return _grouped(self.images, _place_of)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return _grouped(self.images, lambda name: folded(stem_of(name)))


def _grouped(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def _place_of(name: str) -> str:
    *folders, stem = without_suffix(folded(name)).split("/")
    return "/".join([*(folder for folder in folders if folder not in _PLAIN_FOLDERS), stem])


def _holds_masks(place: str, places: set[str]) -> bool:
    """`masks` may also be a class of face masks, so it counts only if the same path exists with `images`."""
    if not _MASK_FOLDER.search(place):
        return False
    return any(_MASK_FOLDER.sub(photos, place) in places for photos in ("images", "jpegimages"))


def _words(path: str) -> set[str]:
    """The folders in it. CVAT's `instances_night` stands for the folder `night`."""
    return {folder.removeprefix("instances_") for folder in folded(path).split("/")[:-1]}

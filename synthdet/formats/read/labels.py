"""What every reader takes and returns, and the steps that they share."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations, product
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from synthdet.core.annotations import Annotation, Object
from synthdet.core.errors import SynthdetError, a_few, bullets, counted
from synthdet.core.imaging.decode import picture_size
from synthdet.core.system.files import StrPath
from synthdet.formats.read.folder import Folder, without_suffix
from synthdet.formats.read.stated_size import SizeMatcher

Anchor = Literal["centre", "center", "corner"]
Units = Literal["pixels", "fractions"]
CONFLICTING = 0.7  # the IoU above which boxes in two files are two versions of one object
PROBLEMS_SHOWN = 50
LIKE_A_FRACTION, NO_FRACTION = 1.1, 2  # a box in fractions may overshoot the image a little


class ReadOptions(TypedDict, total=False):
    """The options that settle what a label file leaves unsaid."""

    anchor: Anchor | None
    units: Units | None
    classes: StrPath | None


class UnclearLabelsError(SynthdetError):
    """The labels cannot be read without one of the `ReadOptions`."""

    def __init__(self, cause: str, option: str) -> None:
        super().__init__(cause, option)
        self.cause, self.option = cause, option

    def __str__(self) -> str:
        return f"{self.cause} Add {self.option}."


class Request(NamedTuple):
    read_options: ReadOptions
    masks: bool = True
    """Whether to turn polygons and RLE into masks, which is most of the work where there are any."""
    classes: Sequence[str] = ()
    """For YOLO labels that come with no names."""
    skip_unreadable: bool = False


@dataclass
class Labels:
    """What a reader found. Boxes are in pixels of the upright image, and not yet clipped to it."""

    annotations: dict[str, Annotation] = field(default_factory=dict)
    """By image."""
    files: dict[str, list[str]] = field(default_factory=dict)
    """The label files of each image."""
    classes: list[str] = field(default_factory=list)
    """Those that the dataset declares, in its order."""
    splits: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The images that a data.yaml gives for each split."""
    notices: list[str] = field(default_factory=list)
    """What the user should hear of them. A reader says nothing itself."""


class Reader(NamedTuple):
    format: str
    find: Callable[[Folder], list[str]]
    """The label files of this format, found without parsing them."""
    read: Callable[[Folder, list[str], Request], Labels]


class Problems:
    """Gathers the faults of many images, so that the user can fix them all at once."""

    def __init__(self, request: Request) -> None:
        self._may_skip = request.skip_unreadable
        self._messages: list[str] = []

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except SynthdetError as error:
            self._messages.append(str(error))

    def check(self) -> list[str]:
        """Raise them all, or return a notice of them if such images may be skipped."""
        count = len(self._messages)
        if not count:
            return []
        shown = self._messages[:PROBLEMS_SHOWN]
        if count > len(shown):
            shown.append(f"and {count - len(shown):,} more.")
        if self._may_skip:
            return [bullets(f"Left out {counted(count, 'image')}:", shown)]
        raise SynthdetError(bullets(f"{counted(count, 'problem')} with the images or their labels:", shown))


def check_units(file: Path, boxes: Iterable[Iterable[float]], units: Units | None) -> None:
    """JSON does not record whether a box is in pixels or in fractions of the image."""
    largest = 0.0
    for box in boxes:
        largest = max(largest, *box)
        if largest > NO_FRACTION:
            break
    if not units and 0 < largest <= LIKE_A_FRACTION:
        raise UnclearLabelsError(
            f"{file}: no coordinate is above {largest:g}, so they look like fractions of the image, not pixels.",
            "--units fractions if they are, or --units pixels if not",
        )
    if units == "fractions" and largest > NO_FRACTION:
        raise SynthdetError(f"{file}: {largest:g} is no fraction of an image. Leave out --units fractions.")


class Collector:
    """Gathers the objects that label files give each image, for the formats whose files name their images."""

    def __init__(self, folder: Folder, request: Request) -> None:
        self.problems = Problems(request)
        self._folder, self._matcher = folder, SizeMatcher(folder.root)
        self._sizes: dict[str, tuple[int, int]] = {}
        self._listed: dict[str, dict[str, list[Object]]] = defaultdict(dict)

    def size_of(self, image: str) -> tuple[int, int]:
        if image not in self._sizes:
            self._sizes[image] = picture_size(self._folder.root / image)
        return self._sizes[image]

    def add(self, file: str, stated: Annotation) -> None:
        """`stated` has the size that the file gives the image, or else its true size."""
        objects = self._matcher.matched(stated, *self.size_of(stated.image)).objects
        self._listed[stated.image].setdefault(file, []).extend(objects)

    def labels(self, lacking: str) -> Labels:
        """`lacking` describes an image that has no labels, as in "with no XML file"."""
        labels = Labels(notices=self.problems.check() + self._matcher.notices())
        for image, by_file in self._listed.items():
            objects = _merged(self._folder.root, image, by_file)
            labels.annotations[image] = Annotation(image, *self._sizes[image], objects)
            labels.files[image] = list(by_file)
        others = [image for image in self._folder.images if image not in self._listed]
        if others and self._listed:
            labels.notices.append(f"Left out {counted(len(others), 'image')} {lacking}: {a_few(others)}")
        return labels


def _merged(root: Path, image: str, by_file: Mapping[str, Sequence[Object]]) -> tuple[Object, ...]:
    """The objects that several files give one image. Its own file, as labelImg saves corrections, outranks a list."""
    for file, objects in by_file.items():
        if len(by_file) == 1 or without_suffix(file) == without_suffix(image):
            return tuple(objects)
    for (one, these), (other, those) in combinations(by_file.items(), 2):
        for this, that in product(set(these).difference(those), set(those).difference(these)):
            if this.box.iou(that.box) > CONFLICTING:
                raise SynthdetError(
                    f"{root / one} and {root / other} label one object in {image} differently. Remove the older file."
                )
    return tuple(each for objects in by_file.values() for each in objects)

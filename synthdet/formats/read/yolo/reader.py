"""Reading a YOLO folder: a text file for each image, under `labels/` or beside it."""

import posixpath
import re
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from synthdet.core.annotations import Annotation
from synthdet.core.errors import a_few, counted
from synthdet.core.imaging.decode import picture_size
from synthdet.formats.read.dota import is_dota_file
from synthdet.formats.read.folder import Folder, folded, stem_of, without_suffix
from synthdet.formats.read.given_splits import in_list_files
from synthdet.formats.read.labels import Labels, Problems, Reader, Request, UnclearLabelsError
from synthdet.formats.read.unread_labels import holds_shapes
from synthdet.formats.read.yolo.config import Config, Configs, is_name_file
from synthdet.formats.read.yolo.rows import layout_of, object_of, read_rows

LABELLED_SHARE = 0.5  # with fewer label files than this, a folder is unfinished, not rich in background images
FILES_SAMPLED = 100
_ROW = re.compile(rb"\W*\d+(\.0*)?([\s,;\"]+[-+.\deE]+){4}")


def _find(folder: Folder) -> list[str]:
    files = list(_pairs(folder).values())
    if any("labels" in name.lower().split("/") for name in files):
        return files
    # Photos may have captions or credits beside them.
    texts = ((folder.root / name).read_bytes().replace(b"\0", b"").strip() for name in files)
    return files if any(map(_ROW.match, islice(filter(None, texts), FILES_SAMPLED))) else []


def _pairs(folder: Folder) -> dict[str, str]:
    """Each image that has a label file, with that file."""
    pairs = {}
    for image in folder.images:
        stem = without_suffix(image)
        head, images, tail = f"/{stem}".replace("/Images/", "/images/").rpartition("/images/")
        places = [f".{head}/labels/{tail}.txt", f"{stem}.txt"] if images else [f"{stem}.txt"]
        file = folder.at(*places)
        if file and not is_name_file(file):
            pairs[image] = file
    if not pairs:  # labelImg saves in any folder that it is given
        for file in folder.with_suffix(".txt"):
            if is_name_file(file) or is_dota_file(file):
                continue
            found = folder.image_like(file) or folder.nearest(folder.images_with_stem(stem_of(file)), file)
            if found:
                pairs.setdefault(found, file)
    return pairs


def _read(folder: Folder, _: list[str], request: Request) -> Labels:
    pairs = _pairs(folder)
    given = request.read_options.get("classes")
    configs = Configs(folder, Path(given) if given else None)
    fallback = Config(folder.root, list(request.classes), {}) if request.classes else None
    used: dict[Path, Config] = {}
    images_of = defaultdict(list)
    for image, file in pairs.items():
        config = configs.of(image, file) or fallback
        if not config:
            raise UnclearLabelsError(
                f"{folder.root} has YOLO labels, such as {file}, but no class names: no classes.txt, and no data.yaml "
                "that lists it.",
                "--classes FILE, with a data.yaml or one class name a line",
            )
        used[config.file] = config
        images_of[config.file].append(image)

    labels = Labels(splits=_splits(list(used.values())), notices=configs.notices(used.values()))
    annotations, problems = {}, Problems(request)
    for config in used.values():
        labels.classes += config.names
        rows = {image: read_rows(folder.root / pairs[image]) for image in images_of[config.file]}
        layout = layout_of([row for each in rows.values() for row in each], config.keypoint_values)
        if layout.keypoint_values:
            cause = f"{folder.root} is a pose dataset."
            labels.notices.append(f"{cause} Its boxes are read, and its keypoints are left out.")
        for image in images_of[config.file]:
            with problems.noted():
                size = picture_size(folder.root / image)
                objects = tuple(object_of(row, layout, config.names, size, request.masks) for row in rows.pop(image))
                annotations[image] = Annotation(image, *size, objects)
    for image in _background_images(folder, pairs, labels.notices):
        with problems.noted():
            annotations[image] = Annotation(image, *picture_size(folder.root / image), ())
    labels.notices += problems.check() + _unused_label_files(folder, pairs)
    labels.annotations = {image: annotations[image] for image in folder.images if image in annotations}
    labels.files = {image: [file] for image, file in pairs.items() if image in annotations}
    return labels


def _splits(configs: list[Config]) -> dict[str, set[str]]:
    splits: dict[str, set[str]] = defaultdict(set)
    for config in configs:
        for split, images in config.splits.items():
            splits[split] |= images
    return splits


def _background_images(folder: Folder, pairs: dict[str, str], notices: list[str]) -> list[str]:
    """To Ultralytics, an image with no label file has no objects. That is believed only among labelled images, or of
    one that a list such as CVAT's train.txt names; and never of one that has labels in another format.
    """
    without = [image for image in folder.images if image not in pairs]
    if not without:
        return []
    images, labelled = Counter(map(posixpath.dirname, folder.images)), Counter(map(posixpath.dirname, pairs))
    finished = {place for place in labelled if labelled[place] >= LABELLED_SHARE * images[place]}
    lists = in_list_files(folder, Labels(files={image: [file] for image, file in pairs.items()}))
    listed = set().union(*lists.values())
    believed = {image for image in without if image in listed or posixpath.dirname(image) in finished}
    in_other_formats = {
        folder.image_like(file) for file in folder.with_suffix(".json", ".xml") if holds_shapes(folder.root / file)
    }
    empty = [image for image in without if image in believed and image not in in_other_formats]
    if empty:
        count = counted(len(empty), "image")
        notices.append(f"Read {count} with no label file as having no objects: {a_few(empty)}")
    left_out = sorted(set(without).difference(empty))
    if left_out:
        notices.append(
            f"Left out {counted(len(left_out), 'image')} with no YOLO label file, which may hold unlabelled objects: "
            f"{a_few(left_out)}. To keep an image that has no objects, give it an empty label file."
        )
    return empty


def _unused_label_files(folder: Folder, pairs: dict[str, str]) -> list[str]:
    """A notice of them, if there are any."""
    used = set(pairs.values())
    places = {posixpath.dirname(file) for file in used} - {""}
    unlabelled = {folded(stem_of(image)) for image in folder.images if image not in pairs}
    unused = [
        file
        for file in folder.with_suffix(".txt")
        if file not in used and not is_name_file(file)
        if posixpath.dirname(file) in places or "labels" in file.split("/") or folded(stem_of(file)) in unlabelled
    ]
    if not unused:
        return []
    fix = "The labels of images/a.jpg belong in labels/a.txt."
    return [f"Left out {counted(len(unused), 'label file')} with no image: {a_few(unused)}. {fix}"]


READER = Reader("YOLO", _find, _read)

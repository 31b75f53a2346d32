"""The split that a dataset came with: from its data.yaml, from lists such as val.txt, or from its folders' names."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from synthdet.core.errors import a_few, counted
from synthdet.core.system.files import text_lines
from synthdet.formats.read.folder import Folder, folded, stem_of, without_suffix
from synthdet.formats.read.labels import Labels
from synthdet.formats.read.split_names import TRAIN_AND_VALID, split_in, split_named, split_of_path, splits_among

Members = Mapping[str, Collection[str]]
"""The images of each split. One image may be in several."""


def given_splits(folder: Folder, labels: Labels) -> tuple[dict[str, str], list[str]]:
    """The split of each image that has one, and the images that the dataset's own lists leave out.

    It adds to the notices of `labels`.
    """
    listed = _resolved(labels.splits, labels.notices)
    listed = listed or _resolved(in_list_files(folder, labels), labels.notices)
    splits = _resolved(_in_names(labels), labels.notices, may_be_all_train=True) | listed
    splits = {image: splits[image] for image in labels.annotations if image in splits}
    if "train" in listed.values():
        return splits, [image for image in labels.annotations if image not in splits]
    if len(splits) == len(labels.annotations) and "train" not in splits.values():
        return {}, []  # a held-out split on its own is just a folder of images
    return splits, _beside_train(splits, labels)


def _beside_train(splits: Mapping[str, str], labels: Labels) -> list[str]:
    """The images in folders, or JSON files, beside train's whose names give no split. They may be meant for testing."""

    def paths_of(image: str) -> list[list[str]]:
        lists = [file for file in labels.files.get(image, ()) if _is_list(file, image)]
        return [image.split("/")[:-1], *(without_suffix(file).split("/") for file in lists)]

    in_train = {tuple(names) for image, split in splits.items() if split == "train" for names in paths_of(image)}
    parents = {names[:depth] for names in in_train for depth, name in enumerate(names) if split_in(name)}

    def is_beside(image: str) -> bool:
        return any(tuple(names[:depth]) in parents for names in paths_of(image) for depth in range(len(names)))

    return [image for image in labels.annotations if image not in splits and is_beside(image)]


def _is_list(label_file: str, image: str) -> bool:
    """Whether it labels many images, and not just this one."""
    return label_file.lower().endswith(".json") and stem_of(label_file) != stem_of(image)


def images_in_list(folder: Folder, file: Path, near: str, notices: list[str]) -> set[str]:
    """The images that a list names, one a line, by path or by stem. The paths may be those of another machine."""
    images, missing = set(), []
    for line in filter(None, map(str.strip, text_lines(file))):
        paths = (path.strip('"').replace("\\", "/") for path in (line, line.split()[0]))  # a second column may follow
        image = next(filter(None, (_image_meant(folder, path, near) for path in paths)), None)
        if image:
            images.add(image)
        else:
            missing.append(line)
    if images and missing:
        count = counted(len(missing), "image")
        notices.append(f"{file} names {count} that {folder.root} does not hold: {a_few(missing)}")
    return images


def _image_meant(folder: Folder, path: str, near: str) -> str | None:
    name = posixpath.basename(path)
    same_place = folder.image_like(path) if "/" in path else None
    if same_place:
        return same_place
    images = folder.images_named(name) or folder.images_with_stem(name) or folder.images_with_stem(stem_of(name))
    if "/" in path:
        ending = [image for image in images if f"/{folded(path)}".endswith(f"/{folded(image)}")]
        if ending:
            return max(ending, key=len)
    if len(images) == 1 and not split_of_path(path):
        return images[0]
    return folder.nearest(images, path if split_of_path(path) else f"{without_suffix(near)}/{path}")


def in_list_files(folder: Folder, labels: Labels) -> Members:
    label_files = {file for files in labels.files.values() for file in files}
    lists = {name: split_named(stem_of(name)) for name in folder.with_suffix(".txt") if name not in label_files}
    has_main = any("imagesets/main/" in name.lower() for name in lists)
    members: dict[str, set[str]] = defaultdict(set)
    for name, split in lists.items():
        is_for_another_task = has_main and "imagesets/main/" not in name.lower()  # VOC's Layout, Action...
        if split and not is_for_another_task:
            members[split] |= images_in_list(folder, folder.root / name, name, labels.notices)
    return members


def _in_names(labels: Labels) -> Members:
    """By the names of an image's label file and of the folders that they are in."""
    paths = {image: [_names(image, file) for file in labels.files.get(image) or [""]] for image in labels.annotations}
    every_name = {name for each in paths.values() for names in each for name in names}
    meanings = splits_among(every_name, may_be_classes=False)
    if len(meanings) == 1:  # here the labels tell whether it is a class, as `train/` beside `car/` is
        classes = {each.label.casefold() for annotation in labels.annotations.values() for each in annotation.objects}
        meanings = {name: split for name, split in meanings.items() if name.casefold() not in classes}
    # A folder that holds everything, as in training_data/val/, counts only where no other name does.
    outermost = {name for name in meanings if all(name in names for each in paths.values() for names in each)}
    members = defaultdict(set)
    for image, each in paths.items():
        for names in each:
            telling = [name for name in names if name in meanings]
            if telling:
                members[meanings[min(telling, key=outermost.__contains__)]].add(image)
    return members


def _names(image: str, label_file: str) -> list[str]:
    *folders, stem = without_suffix(label_file).split("/")
    if _is_list(label_file, image):
        folders.append(stem)
    return folders + image.split("/")[:-1]


def _resolved(members: Members, notices: list[str], may_be_all_train: bool = False) -> dict[str, str]:
    """One split for each image. Lists that hold nothing out say nothing."""
    train = set(members.get("train", ()))
    held_out: dict[str, str] = {}
    for split in ("test", "valid"):
        if not (train and train.issubset(members.get(split, ()))):  # many a data.yaml gives one folder for both
            held_out |= dict.fromkeys(members.get(split, ()), split)
    both = sorted(train & held_out.keys())
    if both:
        count = counted(len(both), "image")
        notices.append(f"Kept {count} out of train, being listed in valid or test too: {a_few(both)}")
    if not (held_out or may_be_all_train):
        return {}
    return dict.fromkeys([*train, *members.get(TRAIN_AND_VALID, ())], "train") | held_out

"""Masks that come as pictures, in `masks/` beside `images/`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.core.arrays import Pixels
from synthdet.core.decode import SUFFIXES, read_picture
from synthdet.core.errors import SynthdetError
from synthdet.core.files import composed, walk
from synthdet.extraction.masks import cropped_mask, padded, parts_of, without_scraps

_ENDING = re.compile(r"([-_.]mask)?([-_.]\d+)?([-_.]mask)?$", re.IGNORECASE)
SPECK = 0.005  # of the largest part's area
APART = 0.1  # of the largest part's length; parts that are further than twice this from each other are two objects
FITS = 0.7  # the least IoU of a mask's bounding box with that of its label


def mask_folder(image: Path) -> Path | None:
    """Where the masks of this image would be: its own folder, with `masks` in place of the last `images`."""
    for images in image.absolute().parents:
        if images.name.lower() == "images":
            masks = next((each for each in images.parent.iterdir() if each.name.lower() == "masks"), None)
            return masks and masks / image.absolute().parent.relative_to(images)
    return None


def mask_files(images: Iterable[Path]) -> dict[Path, list[Path]]:
    """The masks of `NAME.jpg` are `NAME.png`, `NAME_mask.png`, or `NAME_0.png`, `NAME_1.png` and so on."""
    by_parent = defaultdict(list)
    for image in images:
        by_parent[image.parent].append(image)
    found = defaultdict(list)
    for siblings in by_parent.values():
        folder = mask_folder(siblings[0])
        if folder is None or not folder.is_dir():
            continue
        named = {composed(image.stem).casefold(): image for image in siblings}
        for file in walk(folder):
            stem = composed(file.stem).casefold()
            stems = [stem, re.sub(r"[-_.]mask$", "", stem), _ENDING.sub("", stem), Path(stem).stem]
            owner = next((named[each] for each in stems if each in named), None)
            if owner and file.parent == folder and file.suffix.lower() in SUFFIXES:
                found[owner].append(file)
    return found


def read_masks(file: Path, frame: Box[int]) -> list[Mask]:
    """One for each colour that the file paints with, at the photo's size."""
    picture = read_picture(file)
    if abs(picture.width * frame.height / (picture.height * frame.width) - 1) > 0.02:
        raise SynthdetError(
            f"{file} is {picture.width}x{picture.height} and its photo is {frame.width}x{frame.height}. "
            "Save the mask at the photo's size."
        )
    pixels = np.asarray(picture)
    if not pixels.any():  # in 16 bits, small numbers are as good as black
        deep = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_ANYDEPTH)
        pixels = pixels if deep is None else np.dstack([deep.astype(np.uint8)] * 3)
    if pixels.shape[2] == 4 and pixels[..., 3].min() < 128:
        regions = [pixels[..., 3] > pixels[..., 3].max() // 2]
    else:
        regions = _regions(pixels[..., :3])
    masks = []
    for region in regions:
        resized = cv2.resize(region.astype(np.uint8) * 255, (frame.width, frame.height))
        masks.append(cropped_mask(without_scraps(resized > 127, SPECK), frame))
    return [mask for mask in masks if mask]


def separate_objects(mask: Mask) -> list[Mask]:
    """Parts that lie close together are one object."""
    pixels = mask.decode()
    stats = cv2.connectedComponentsWithStats(pixels)[2][1:]
    reach = APART * stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max()
    groups, areas = parts_of(cv2.distanceTransform(1 - pixels, cv2.DIST_L2, 3) <= reach)
    objects = (cropped_mask(pixels & (groups == number), mask.box) for number in range(1, len(areas)))
    return [each for each in objects if each]


def mask_in(box: Box[float], masks: Sequence[Mask]) -> Mask | None:
    """The mask, or the parts of one, that fills this box best. Going by place, it needs no order among the files."""
    near = padded(box, 0.05 * max(box.width, box.height) + 2)
    found = []
    for mask in masks:
        if mask.box.overlaps(near):
            parts, areas = parts_of(mask.decode())
            within = np.bincount(parts[near.clipped(mask.box).inside(mask.box)].ravel(), minlength=len(areas))
            is_within = (within >= 0.95 * areas) & (areas > 0)
            if candidate := cropped_mask(is_within[parts].astype(np.uint8), mask.box):
                found.append(candidate)
    best = max(found, key=lambda mask: box.iou(mask.box), default=None)
    return best if best and box.iou(best.box) >= FITS else None


def _regions(rgb: Pixels) -> list[Pixels]:
    """Flat colours are each an object. A soft or compressed mask is one object, from half its full strength."""
    codes = rgb.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    border = np.concatenate([codes[0], codes[-1], codes[:, 0], codes[:, -1]])
    values, counts = np.unique(border, return_counts=True)
    background = 0 if (border == 0).mean() > 0.1 else values[counts.argmax()]
    drawn = codes != background
    is_flat = (codes[:-1, :-1] == codes[1:, :-1]) & (codes[:-1, :-1] == codes[:-1, 1:]) & drawn[:-1, :-1]
    colours, areas = np.unique(codes[drawn], return_counts=True)
    flat_colours, flat_areas = np.unique(codes[:-1, :-1][is_flat], return_counts=True)
    if np.array_equal(colours, flat_colours) and (flat_areas > 0.3 * areas).all():
        return [codes == colour for colour in colours]
    strength = np.abs(rgb - np.array([background >> 16, background >> 8 & 255, background & 255])).max(axis=2)
    return [strength > strength.max() / 2]

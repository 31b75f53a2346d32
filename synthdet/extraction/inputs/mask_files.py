"""Masks that come as pictures, in `masks/` beside `images/`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from synthdet.core.annotations import Box, Mask
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import SUFFIXES, read_picture
from synthdet.core.system.files import nfc, walk
from synthdet.cutouts.masks import border_of, parts_of, without_scraps
from synthdet.formats.read.mask_names import MASK_ENDING, mask_folder

_NUMBER_AND_ENDING = re.compile(r"([-_.]mask)?([-_.]\d+)?([-_.]mask)?$", re.IGNORECASE)
APART = 0.1  # of the largest part's length; parts that are further than twice this from each other are two objects
FITS = 0.7  # the least IoU of a mask's bounding box with that of its label
MOST_STRETCH = 0.02  # rounding the sides of a resized mask changes its proportions by less
BOX_SLACK = 0.05  # of a box's long side: how far a mask may reach beyond a box that was drawn apart from it
WITHIN = 0.95  # a part belongs to a box that holds this share of it
BLACK_BORDER = 0.1  # with this share of the border black, black is the background, however large the object
FLAT = 0.3  # the least share of a colour's pixels that match their neighbours, if it is paint and not a soft edge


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
        named = {nfc(image.stem).casefold(): image for image in siblings}
        for file in walk(folder):
            stem = nfc(file.stem).casefold()
            stems = [stem, MASK_ENDING.sub("", stem), _NUMBER_AND_ENDING.sub("", stem), Path(stem).stem]
            owner = next((named[each] for each in stems if each in named), None)
            if owner and file.parent == folder and file.suffix.lower() in SUFFIXES:
                found[owner].append(file)
    return found


def read_masks(file: Path, frame: Box[int]) -> list[Mask]:
    """One for each colour that the file paints with, at the photo's size."""
    picture = read_picture(file)
    if abs(picture.width * frame.height / (picture.height * frame.width) - 1) > MOST_STRETCH:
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
        masks.append(Mask.of(without_scraps(resized > 127), frame.left, frame.top))
    return [mask for mask in masks if mask]


def separate_objects(mask: Mask) -> list[Mask]:
    """Parts that lie close together are one object."""
    pixels = mask.decode()
    stats = cv2.connectedComponentsWithStats(pixels)[2][1:]
    reach = APART * stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max()
    groups, areas = parts_of(cv2.distanceTransform(1 - pixels, cv2.DIST_L2, 3) <= reach)
    objects = (Mask.of(pixels & (groups == number), mask.box.left, mask.box.top) for number in range(1, len(areas)))
    return [each for each in objects if each]


def mask_in(box: Box[float], masks: Sequence[Mask]) -> Mask | None:
    """The mask, or the parts of one, that fills this box best. Going by place, it needs no order among the files."""
    near = box.padded(BOX_SLACK * max(box.width, box.height) + 2)
    found = []
    for mask in masks:
        if mask.box.overlaps(near):
            parts, areas = parts_of(mask.decode())
            within = np.bincount(parts[near.clipped(mask.box).inside(mask.box)].ravel(), minlength=len(areas))
            is_within = (within >= WITHIN * areas) & (areas > 0)
            candidate = Mask.of(is_within[parts].astype(np.uint8), mask.box.left, mask.box.top)
            if candidate:
                found.append(candidate)
    best = max(found, key=lambda mask: box.iou(mask.box), default=None)
    return best if best and box.iou(best.box) >= FITS else None


def _regions(rgb: Pixels) -> list[Pixels]:
    """Flat colours are each an object. A soft or compressed mask is one object, from half its full strength."""
    codes = rgb.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    border = border_of(codes)
    values, counts = np.unique(border, return_counts=True)
    background = 0 if (border == 0).mean() > BLACK_BORDER else values[counts.argmax()]
    drawn = codes != background
    is_flat = (codes[:-1, :-1] == codes[1:, :-1]) & (codes[:-1, :-1] == codes[:-1, 1:]) & drawn[:-1, :-1]
    colours, areas = np.unique(codes[drawn], return_counts=True)
    flat_colours, flat_areas = np.unique(codes[:-1, :-1][is_flat], return_counts=True)
    if np.array_equal(colours, flat_colours) and (flat_areas > FLAT * areas).all():
        return [codes == colour for colour in colours]
    strength = np.abs(rgb - np.array([background >> 16, background >> 8 & 255, background & 255])).max(axis=2)
    return [strength > strength.max() / 2]

"""Which images are so alike that they must share a split: the frames of a clip, tiles, and augmented copies."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthdet.core.errors import counted
from synthdet.core.imaging import Floats, Pixels
from synthdet.core.imaging.similarity import NEAR_IDENTICAL, descriptors, overlap, read_thumbnails

# Correlations. Unrelated photos stay under 0.6, and a pan of 3% of the width leaves about 0.8.
NEXT_FRAME, SAME_FRAME = 0.65, 0.98
STILL_LEVELS = 2  # the mean difference between the thumbnails of two frames in which only something small has moved
LONGEST_CHAIN = 0.4  # of the dataset
MOST_IN_A_GROUP = 0.85  # of the dataset; a larger group would leave too little to hold out
RUNS = 20  # into which one long clip is cut, so that a share of 5% gets one
ALL_PAIRS, BLOCK, SHUFFLES = 4096, 512, 3
# SCENE_128_0.jpg, or DOTA's P0002__1__128___0.png
_TILE = re.compile(r"(.*[^-_])[-_]+[a-z]?(\d+)[-_]+[a-z]?(\d+)\.\w+")
LEAST_TILE_STEP = 16  # pixels
SAMPLED_TILES = 8


class Grouping(NamedTuple):
    groups: list[list[str]]
    """The images of each, in frame order."""
    notices: list[str]


def group_images(folder: Path, names: Iterable[str]) -> Grouping:
    """Stored datasets name their photos' groups after the first image, so these must not change between releases."""
    images = sorted(names, key=_frame_order)
    thumbnails = read_thumbnails([folder / image for image in images])
    count, notices = len(images), []

    scenes = list(_tiles(images, thumbnails))
    tiles = [scene for scene in scenes if len(scene) <= MOST_IN_A_GROUP * count]
    if len(tiles) < len(scenes):
        notices.append("The images are tiles of one scene. If they overlap, scores on valid and test will be too high.")
    copies = [*_augmented_copies(images), *tiles]

    for links in _ever_fewer_links(thumbnails, copies):
        groups = _joined(count, links)
        largest = max(groups, key=len)
        if len(largest) <= max(MOST_IN_A_GROUP * count, 1):
            break
    else:
        notices.append(
            f"{counted(len(largest), 'image')} are near-identical, so they are split in runs of consecutive names. "
            "Scores on valid and test will be too high: add images of other scenes."
        )
        runs = [run.tolist() for run in np.array_split(largest, RUNS)]
        groups = _joined(count, [*copies, *runs, *(group for group in groups if group is not largest)])
    return Grouping([[images[index] for index in group] for group in groups], notices)


def _frame_order(image: str) -> tuple[str, str]:
    """frame_9 before frame_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), image), image


def _ever_fewer_links(thumbnails: Pixels, copies: list[list[int]]) -> Iterator[list[list[int]]]:
    """The sets of images that show one scene; and then, for where that is nearly all, those that show one frame."""
    count = len(thumbnails)
    links = [*copies, *_alike(thumbnails, NEAR_IDENTICAL)]
    neighbours = list(_next_frames(thumbnails))
    # Under a fixed camera each picture is somewhat like the next, which does not make them all one clip.
    chains = [group for group in _joined(count, links + neighbours) if len(group) > LONGEST_CHAIN * count]
    in_chains = {index for group in chains for index in group}
    yield links + [pair for pair in neighbours if pair[0] not in in_chains]
    yield [*copies, *_alike(thumbnails, SAME_FRAME)]


def _augmented_copies(images: Sequence[str]) -> Iterable[list[int]]:
    """Roboflow names the copies of one original alike, up to ".rf."."""
    by_original = defaultdict(list)
    for index, image in enumerate(images):
        by_original[image.partition(".rf.")[0]].append(index)
    return (indices for indices in by_original.values() if len(indices) > 1)


def _tiles(images: Sequence[str], thumbnails: Pixels) -> Iterator[list[int]]:
    """They are named for their scene and their place: in pixels, or as a row and a column if they visibly overlap."""
    by_scene: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
    for index, found in enumerate(map(_TILE.fullmatch, images)):
        if found:
            by_scene[found[1]][index] = int(found[2]), int(found[3])
    for places in (each for each in by_scene.values() if len(each) > 1):
        numbers = {number for place in places.values() for number in place}
        step = min(numbers - {0}, default=0) if 0 in numbers else math.gcd(*numbers)
        pairs = list(islice(pairwise(places), SAMPLED_TILES))
        if step >= LEAST_TILE_STEP or 2 * sum(overlap(*thumbnails[list(pair)]) for pair in pairs) >= len(pairs):
            yield list(places)


def _next_frames(thumbnails: Pixels) -> Iterator[list[int]]:
    """Neighbours by name need less likeness, as a clip drifts from frame to frame."""
    for start in range(0, len(thumbnails), BLOCK):
        block = thumbnails[start : start + BLOCK + 1]
        vectors = descriptors(block)
        shows_something = np.asarray(vectors.any(axis=1))
        is_still = np.abs(np.diff(block.astype(np.int16), axis=0)).mean(axis=(1, 2)) <= STILL_LEVELS
        is_still &= shows_something[1:] & shows_something[:-1]
        is_next = is_still | ((vectors[1:] * vectors[:-1]).sum(axis=1) >= NEXT_FRAME)
        yield from ([index, index + 1] for index in (start + np.flatnonzero(is_next)).tolist())


def _alike(thumbnails: Pixels, least: float) -> Iterator[list[int]]:
    for block in _blocks(thumbnails):
        vectors = descriptors(thumbnails[block])
        for members in _components(vectors @ vectors.T >= least):
            yield block[members].tolist()


def _blocks(thumbnails: Pixels) -> Iterator[Floats]:
    """Indices to compare among themselves. A large dataset is sorted by random projections, which brings most
    near-identical pictures together, so that the time grows with its size and not with the square.
    """
    count = len(thumbnails)
    if count <= ALL_PAIRS:
        yield np.arange(count)
        return
    bits = (count // BLOCK).bit_length() + 1
    planes = np.random.default_rng(0).normal(size=(descriptors(thumbnails[0]).size, SHUFFLES * bits)).astype(np.float32)
    sides = np.concatenate([descriptors(thumbnails[at : at + BLOCK]) @ planes > 0 for at in range(0, count, BLOCK)])
    for keys in np.split(sides.T, SHUFFLES):
        yield from np.array_split(np.lexsort(keys), count // BLOCK)


def _components(is_linked: Pixels) -> Iterator[Floats]:
    """The connected sets of more than one member, from a square matrix."""
    waiting = is_linked.sum(axis=1) > 1  # every picture is like itself
    while waiting.any():
        members = np.zeros_like(waiting)
        reached = np.arange(len(waiting)) == waiting.argmax()
        while reached.any():
            members |= reached
            reached = is_linked[reached].any(axis=0) & ~members
        waiting &= ~members
        yield np.flatnonzero(members)


def _joined(count: int, sets: Iterable[Sequence[int]]) -> list[list[int]]:
    """range(count) in groups, such that each of `sets` lies within one."""
    parents = list(range(count))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for members in sets:
        for index in members[1:]:
            parents[root(index)] = root(members[0])
    groups = defaultdict(list)
    for index in range(count):
        groups[root(index)].append(index)
    return list(groups.values())

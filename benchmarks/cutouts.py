"""Score `extract`, given boxes only, against published masks.

    cutouts.py POOL [--out DIR]

POOL holds images/NAME.jpg, labels/NAME.txt with YOLO boxes, classes.txt, and masks/NAME_K.png for line K of each label
file. The masks are hidden from `extract`. Each sprite that it keeps is found again in its photo by template matching,
and its alpha is compared with the mask there. Needs the `extract` extra.
"""

import argparse
import shutil
import statistics
import time
from pathlib import Path

import cv2
import numpy as np

import synthdet
from synthdet.core.system.scratch import ScratchFolder


def iou_in_photo(sprite, photo, truth):
    alpha = (sprite[..., 3] > 127).astype(np.uint8)
    inner = cv2.erode(alpha, np.ones((3, 3), np.uint8), borderValue=0)  # the edge's colours have been changed
    differences = cv2.matchTemplate(photo, np.ascontiguousarray(sprite[..., :3]), cv2.TM_SQDIFF, mask=inner)
    left, top = cv2.minMaxLoc(differences)[2]
    placed = np.zeros(truth.shape, bool)
    placed[top : top + alpha.shape[0], left : left + alpha.shape[1]] = alpha
    return (placed & truth).sum() / (placed | truth).sum()


def score(pool, file):
    """A sprite is NAME.png if its photo has one object, and NAME_K.png if it has more."""
    photos = {photo.stem: photo for photo in (pool / "images").iterdir()}
    name, number = (file.stem, 0) if file.stem in photos else file.stem.rsplit("_", 1)
    truth = cv2.imread(pool / "masks" / f"{name}_{int(number)}.png", cv2.IMREAD_GRAYSCALE) > 127
    return iou_in_photo(cv2.imread(file, cv2.IMREAD_UNCHANGED), cv2.imread(photos[name]), truth)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--out", type=Path, help="keep the sprites in this new folder")
    given = parser.parse_args()
    with ScratchFolder() as scratch:
        shutil.copytree(given.pool, scratch / "boxed", ignore=shutil.ignore_patterns("masks"))
        start = time.process_time()
        made = synthdet.extract(scratch / "boxed", given.out or scratch / "sprites")
        seconds = (time.process_time() - start) / len(list((given.pool / "images").iterdir()))
        scores = [score(given.pool, file) for files in made.sprites.values() for file in files]
    print(f"Kept {len(scores)} of {len(scores) + sum(made.set_aside.values())}; set aside: {made.set_aside}")
    print(f"IoU: mean {statistics.mean(scores):.3f}, median {statistics.median(scores):.3f}, worst {min(scores):.3f}")
    print(f"{seconds:.1f} CPU-seconds a photo")


if __name__ == "__main__":
    main()

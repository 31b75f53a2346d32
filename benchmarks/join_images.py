"""Join the images of a YOLO folder twelve at a time, four across and three down, into large ones with small objects.

join_images.py DIR OUT      The images in DIR/images must be of one size.
"""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np

COLUMNS, ROWS = 4, 3

source, out = map(Path, sys.argv[1:])
for part in ("images", "labels"):
    (out / part).mkdir(parents=True)
shutil.copy(source / "classes.txt", out)
files = sorted((source / "images").iterdir())
height, width, _ = cv2.imread(files[0]).shape

for start in range(0, len(files), COLUMNS * ROWS):
    joined, lines = np.zeros((ROWS * height, COLUMNS * width, 3), np.uint8), []
    for place, file in enumerate(files[start : start + COLUMNS * ROWS]):
        row, column = divmod(place, COLUMNS)
        joined[row * height : (row + 1) * height, column * width : (column + 1) * width] = cv2.imread(file)
        for line in (source / "labels" / f"{file.stem}.txt").read_text().splitlines():
            number, *box = line.split()
            moved = (np.array(box, float) + np.array([column, row, 0, 0])) / (2 * [COLUMNS, ROWS])
            lines.append(" ".join([number, *map(str, moved)]))
    cv2.imwrite(out / "images" / f"{start}.png", joined)
    (out / "labels" / f"{start}.txt").write_text("\n".join(lines))

"""Watch the screen until Ctrl-C, and print the centre of each object on it.

python screen.py MODEL
"""

import sys

from PIL import ImageGrab

import synthdet

detector = synthdet.Detector(sys.argv[1])
while True:
    found = detector(ImageGrab.grab())
    centres = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2
    for name, (x, y) in zip(found.names, centres, strict=True):
        print(f"{name} at {x:.0f}, {y:.0f}")

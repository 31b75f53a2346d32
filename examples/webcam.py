"""Detect in a camera's frames until Ctrl-C, and print what is in view whenever that changes.

python webcam.py MODEL [CAMERA]      CAMERA is a number, 0 by default, or a video file
"""

import sys

import cv2

import synthdet

detector = synthdet.Detector(sys.argv[1])
source = sys.argv[2] if len(sys.argv) > 2 else "0"
camera = cv2.VideoCapture(int(source) if source.isdigit() else source)

in_view = None
while camera.grab():
    _, bgr = camera.retrieve()
    found = detector(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))  # found.drawn() is the frame with its boxes
    if sorted(found.names) != in_view:
        in_view = sorted(found.names)
        print(", ".join(in_view) or "nothing")

"""Time a warm Detector beside the bare forward pass of its model, on the input that the Detector gives it.

    detector_speed.py PHOTO MODEL...

PHOTO is scaled to each size. The bare pass of a .pt file is Ultralytics' own fused model, in this process.
"""

import os
import statistics
import sys
import time
from pathlib import Path

import cv2
from timings.detecting import OFFLINE

import synthdet
from synthdet.detector.inference.layout import layout_for

CALLS = 30
SIZES = (640, 480), (1920, 1080)


def bare_pass(detector, rgb):
    fixed = detector._model.fixed_size
    size = layout_for(rgb.shape[1::-1], detector.description, fixed).input
    pixels = cv2.resize(rgb, size)
    blob = cv2.dnn.blobFromImage(pixels, 1 / 255)
    if detector.file.suffix == ".onnx":
        session = detector._model._session._session
        name = session.get_inputs()[0].name
        return lambda: session.run(None, {name: pixels if name == "image" else blob})

    import torch

    if detector.file.suffix == ".pt":
        from ultralytics import YOLO

        network = YOLO(detector.file).model.fuse(verbose=False).eval()
    else:
        network = detector._model._network
    return torch.inference_mode()(lambda: network(torch.from_numpy(blob)))


def seconds(call, *arguments):
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def main():
    os.environ.update(OFFLINE, ORT_DISABLE_TELEMETRY="1")
    os.environ.pop("ULTRALYTICS_API_KEY", None)
    photo = cv2.imread(sys.argv[1])[..., ::-1]
    for model in map(Path, sys.argv[2:]):
        detector, row = synthdet.Detector(model), [model.name]
        for size in SIZES:
            rgb = cv2.resize(photo, size)
            bare = bare_pass(detector, rgb)
            pairs = [(seconds(detector, rgb), seconds(bare)) for _ in range(CALLS)]
            ours, floor = map(statistics.median, zip(*pairs, strict=True))
            row.append(f"{size[0]}x{size[1]}: {1 / ours:.1f} frames a second, {ours / floor:.2f} times one bare pass")
        print("; ".join(row), flush=True)


if __name__ == "__main__":
    main()

"""Train from scratch on the starter set, and score on images from another seed. Needs the `train` extra."""

import tempfile
import time
from pathlib import Path

import synthdet

TARGET = 0.9
IMAGES = {"size": "128x128", "objects": "2:6", "object_size": "0.2:0.4"}


def main():
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as name:
        seen = synthdet.generate(out=Path(name, "seen"), count=1500, seed=0, **IMAGES)
        unseen = synthdet.generate(out=Path(name, "unseen"), count=300, seed=1, **IMAGES)
        # Ultralytics' usual warm-up and batch accumulation suit runs a hundred times longer.
        short_run = {"nbs": 16, "warmup_epochs": 1, "optimizer": "AdamW", "lr0": 0.002, "warmup_bias_lr": 0}
        trained = synthdet.train(seen.folder, model="yolo11n.yaml", epochs=8, real=unseen.folder, arguments=short_run)
    map50, minutes = trained.real.scores.overall.map50, (time.perf_counter() - started) / 60
    print(f"mAP50 {map50:.3f} on 300 images from another seed, in {minutes:.1f} minutes")
    raise SystemExit(map50 < TARGET)


if __name__ == "__main__":
    main()

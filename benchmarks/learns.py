"""Train from scratch on the starter set, from disk and streamed for as many steps, and score on another seed."""

import argparse
import tempfile
import time
from pathlib import Path

import synthdet

IMAGES = {"size": "128x128", "objects": "2:6", "object_size": "0.2:0.4"}
EPOCH_IMAGES, EPOCHS = 896, 8
# Ultralytics' usual warm-up and batch accumulation suit runs a hundred times longer.
SHORT_RUN = {"nbs": 16, "warmup_epochs": 1, "optimizer": "AdamW", "lr0": 0.002, "warmup_bias_lr": 0}


def from_disk(out, **training):
    synthdet.generate(out=out, count=EPOCH_IMAGES * 8 // 7, **IMAGES)
    synthdet.to_yolo(out, split="87.5/12.5")
    return synthdet.train(out, **training)


def streamed(out, **training):
    return synthdet.train_stream(out=out, count=EPOCH_IMAGES, **IMAGES, **training)


def main():
    ways = {"disk": from_disk, "stream": streamed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ways", nargs="+", choices=ways, default=ways)
    with tempfile.TemporaryDirectory() as name:
        unseen = synthdet.generate(out=Path(name, "unseen"), count=300, seed=1, **IMAGES).folder
        lines = []
        for way in parser.parse_args().ways:
            started = time.perf_counter()
            trained = ways[way](Path(name, way), model="yolo11n.yaml", epochs=EPOCHS, real=unseen, arguments=SHORT_RUN)
            score, minutes = trained.real.scores.overall, (time.perf_counter() - started) / 60
            lines.append(f"{way}: mAP50 {score.map50:.3f}, mAP50-95 {score.map50_95:.3f}, {minutes:.1f} minutes")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()

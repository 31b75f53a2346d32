"""Speed and memory with 5,000 sprites, and with 2,000 phone-sized photos, each beside a run with few."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from speed import WORKERS, time_command, write_sprites

import synthdet


def write_many_sprites(few, folder, count):
    folder.mkdir()
    pictures = [cv2.imread(file, cv2.IMREAD_UNCHANGED) for file in few.iterdir()]
    for number in range(count):
        picture = pictures[number % len(pictures)].copy()
        picture[128, 128] = *number.to_bytes(3), 255  # no two classes may share a picture
        cv2.imwrite(folder / f"{number}.png", picture)


def write_photos(folder, count):
    """One 12-megapixel JPEG under many names; synthdet decodes each."""
    folder.mkdir()
    scene = cv2.resize(synthdet.Generator(recipe="photo")[0].bgr, (4032, 3024))
    cv2.imwrite(folder / "0.jpg", cv2.add(scene, np.random.default_rng(0).integers(0, 8, scene.shape, np.uint8)))
    for number in range(1, count):
        os.link(folder / "0.jpg", folder / f"{number}.jpg")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["sprites", "photos"])
    parser.add_argument("--count", type=int, default=10_000, help="images to generate")
    arguments = parser.parse_args()
    count = arguments.count
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_sprites(few := scratch / "few")
        if arguments.kind == "sprites":
            write_many_sprites(few, scratch / "many", 5000)
            runs = {"40 sprites": [few], "5,000 sprites": [scratch / "many"]}
        else:
            write_photos(scratch / "20", 20)
            write_photos(scratch / "2000", 2000)
            runs = {f"{photos:,} photos": [few, "--backgrounds", scratch / str(photos)] for photos in (20, 2000)}
        print(f"{'':15}{'reading s':>10}{'images/s':>10}{'peak MB':>9}")
        for title, sources in runs.items():
            command = "generate", *sources, "--count", count, "--workers", WORKERS, "--out", scratch / title
            started = time.time()
            seconds, peak = time_command(*command)
            reading = (scratch / title / "recipe.yaml").stat().st_mtime - started  # saved once the sources are read
            print(f"{title:15}{reading:10.1f}{count / (seconds - reading):10.0f}{peak:9.0f}", flush=True)


if __name__ == "__main__":
    main()

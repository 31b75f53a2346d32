"""Time `synthdet generate` against the cost of only encoding and writing its images. Run it on a quiet machine.

The floor is one core's time to JPEG-encode and write the same images, divided by the number of workers.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import cv2
import psutil
from PIL import Image

import synthdet
from synthdet.core.bundled import STARTER_SPRITES

WORKERS, CANVAS = 2, (1024, 800)
COMMAND = [sys.executable, "-m", "synthdet"]


def write_sprites(folder):
    """Forty of 256 px: the starter set in four turns."""
    folder.mkdir()
    for file in STARTER_SPRITES.glob("*.png"):
        picture = Image.open(file)
        picture = picture.crop(picture.getbbox()).resize((256, 256))
        for turn in range(4):
            picture.rotate(90 * turn).save(folder / f"{file.stem}{turn}.png")


def time_command(*arguments):
    """Seconds for the whole process, and the most megabytes that it or any child held."""
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    family = [parent := psutil.Process(process.pid)]
    while process.poll() is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            family = family if len(family) > WORKERS + 1 else [parent, *parent.children()]
            peak = max(peak, *(each.memory_info().rss for each in family))
            process.wait(0.2)  # seldom, as watching takes time from the workers
    if process.returncode:
        raise SystemExit("synthdet failed")
    return time.perf_counter() - started, peak / 1e6


def time_floor(recipe, count, folder):
    folder.mkdir()
    generator, seconds = synthdet.Generator(recipe=recipe), 0.0
    for index in range(count):
        pixels = generator[index].bgr
        started = time.perf_counter()
        (folder / f"{index}.jpg").write_bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].data)
        seconds += time.perf_counter() - started
    return seconds / count


def pillow_loop(sprites, folder, indices):
    """What one would write first: no masks, no overlap test, no labels."""
    pictures, rng = [Image.open(file).convert("RGBA") for file in sprites.iterdir()], random.Random(indices[0])
    for index in indices:
        canvas = Image.new("RGB", CANVAS, tuple(rng.randbytes(3)))
        for _ in range(rng.randint(1, 10)):
            side = round(rng.uniform(0.1, 0.3) * min(CANVAS))
            picture = rng.choice(pictures).resize((side, side))
            canvas.paste(picture, [rng.randrange(length - side) for length in CANVAS], picture)
        canvas.save(folder / f"{index}.jpg", quality=90)


def time_pillow(sprites, count, folder):
    folder.mkdir()
    started = time.perf_counter()
    with ProcessPoolExecutor(WORKERS) as pool:
        for job in [pool.submit(pillow_loop, sprites, folder, range(n, count, WORKERS)) for n in range(WORKERS)]:
            job.result()
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=["plain", "photo", "pillow"])
    parser.add_argument("--count", type=int, default=6000)
    arguments = parser.parse_args()
    count, floors = arguments.count, {}
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_sprites(sprites := scratch / "sprites")
        print(f"{'':8}{'seconds':>9}{'images/s':>10}{'floor':>8}{'x floor':>9}{'peak MB':>9}")
        for preset in arguments.presets:
            if preset == "pillow":
                seconds, peak, floor = time_pillow(sprites, count, scratch / preset), "", floors["plain"]
            else:
                flags = f"--config {preset} --count {count} --workers {WORKERS} --objects 1:10 --object-size 0.1:0.3"
                seconds, megabytes = time_command("generate", sprites, *flags.split(), "--out", scratch / preset)
                each = time_floor(scratch / preset / "recipe.yaml", count, scratch / f"{preset}-floor")
                peak, floor = f"{megabytes:.0f}", floors.setdefault(preset, each * count / WORKERS)
            print(
                f"{preset:8}{seconds:9.1f}{count / seconds:10.0f}{floor:8.2f}{seconds / floor:9.2f}{peak:>9}",
                flush=True,
            )
    print(f"synthdet --help: {min(time_command('--help')[0] for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()

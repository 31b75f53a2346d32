"""Score presets, and `photo` less each family of settings, on tasks with real labelled images.

    real_images.py TASK_DIR... [--rows plain photo ...] [--backgrounds DIR] [--seeds 0 1] [--jobs 2]

A task folder holds sprites/, classes.txt, real/images and real/labels. Its size and rotation are all that it may set:
write TASK_DIR,MIN:MAX,DEGREES, or leave them out for the tasks in KNOWN. Needs ultralytics and timm.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import synthdet

KNOWN = {"cards": ("0.18:0.5", "180"), "signs": ("0.05:0.25", "10")}
ROWS = {
    "plain": ("plain", {}),
    "screen": ("screen", {}),
    "photo": ("photo", {}),
    "photo+photos": ("photo", {}),
    "screen+photos": ("screen", {}),
    "photo-backgrounds": ("photo", {"background": "off"}),
    "photo-pose": ("photo", {"pose": "off", "layout": "off"}),
    "photo-negatives": ("photo", {"negatives": "off", "empty": 0}),
    "photo-appearance": ("photo", {"appearance": "off"}),
    "photo-camera": ("photo", {"camera": "off"}),
}


def measure(task, row, backgrounds, seeds):
    folder, *given = task.split(",")
    object_size, rotation = given or KNOWN[Path(folder).name]
    preset, settings = ROWS[row]
    scores = []
    with tempfile.TemporaryDirectory() as out:
        options = {"count": 2400, "size": "320x320", "object_size": object_size, "rotation": rotation}
        photos = backgrounds if row.endswith("+photos") else None
        synthdet.generate(
            Path(folder, "sprites"), out, config=preset, backgrounds=photos, settings=settings, workers=1, **options
        )
        data = synthdet.to_yolo(out).folder / "data.yaml"
        for seed in seeds:
            command = [sys.executable, Path(__file__).with_name("score.py"), data, folder, "--seed", seed]
            said = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
            scores.append(json.loads(said.splitlines()[-1]))
            print(row, f"seed {seed}", json.dumps(scores[-1]), file=sys.stderr, flush=True)
    return statistics.mean(score["map50"] for score in scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="default: plain, and every photo row")
    parser.add_argument("--backgrounds", type=Path, help="photos for the +photos rows")
    parser.add_argument("--seeds", nargs="+", default=["0"], help="training seeds; the table gives their mean")
    parser.add_argument("--jobs", type=int, default=2, help="runs at once, each on one core")
    arguments = parser.parse_args()
    rows = arguments.rows or [row for row in ROWS if not row.startswith("screen")]
    if not arguments.backgrounds and any(row.endswith("+photos") for row in rows):
        parser.error("the +photos rows need --backgrounds")
    os.environ["OMP_NUM_THREADS"] = "1"
    with ThreadPoolExecutor(arguments.jobs) as pool:
        table = {
            row: [pool.submit(measure, task, row, arguments.backgrounds, arguments.seeds) for task in arguments.tasks]
            for row in rows
        }
        print("| Training data |", *(f"{Path(task.split(',')[0]).name} |" for task in arguments.tasks))
        print("|---" * (len(arguments.tasks) + 1) + "|")
        for row, cells in table.items():
            print(f"| {row} |", *(f"{cell.result():.2f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

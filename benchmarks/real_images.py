"""Score each task's recipe, and that recipe less each family of settings, on real labelled images.

    real_images.py TASK_DIR... [--rows recipe no-camera ...] [--seeds 0 1] [--jobs 2]

A task folder holds classes.txt, real/images, real/labels and a recipe.yaml, which names the sprites and sets only what
a user knows: the preset, the sizes and the rotation. Needs ultralytics and timm.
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

ROWS = {
    "recipe": {},
    "no-backgrounds": {"background": "off", "backgrounds": None},
    "no-pose": {"pose": "off", "layout": "off"},
    "no-negatives": {"negatives": "off", "empty": 0},
    "no-appearance": {"appearance": "off"},
    "no-camera": {"camera": "off"},
}


def measure(folder, row, seeds):
    scores = []
    with tempfile.TemporaryDirectory() as out:
        synthdet.generate(out=out, config=folder / "recipe.yaml", settings=ROWS[row], workers=1)
        data = synthdet.to_yolo(out).folder / "data.yaml"
        for seed in seeds:
            command = [sys.executable, Path(__file__).with_name("score.py"), data, folder, "--seed", seed]
            said = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
            scores.append(json.loads(said.splitlines()[-1]))
            print(row, f"seed {seed}", json.dumps(scores[-1]), file=sys.stderr, flush=True)
    return statistics.mean(score["map50"] for score in scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=["recipe"])
    parser.add_argument("--seeds", nargs="+", default=["0"], help="training seeds; the table gives their mean")
    parser.add_argument("--jobs", type=int, default=2, help="runs at once, each on one core")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with ThreadPoolExecutor(arguments.jobs) as pool:
        table = {
            row: [pool.submit(measure, task, row, arguments.seeds) for task in arguments.tasks]
            for row in arguments.rows
        }
        print("| Training data |", *(f"{task.name} |" for task in arguments.tasks))
        print("|---" * (len(arguments.tasks) + 1) + "|")
        for row, cells in table.items():
            print(f"| {row} |", *(f"{cell.result():.2f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

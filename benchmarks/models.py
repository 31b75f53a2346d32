"""Train each model with its defaults on each task's recipe, and score it on the task's real images.

    models.py TASK_DIR... [--models dinov2 mobilenet] [--seeds 0 1] [--scales 0.7 1.4]

A task folder is as real_images.py describes it. A seed sets both the dataset and the training. Each run prints a line
of JSON. Linux and macOS only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import synthdet

IMGSZ = {"dinov2": 416, "mobilenet": 256}  # the defaults on these tasks


def train(task, dataset, model, seed):
    command = [sys.executable, "-m", "synthdet", "train", dataset, "--model", model, "--real", task / "real"]
    started = time.perf_counter()
    process = subprocess.Popen([*command, f"seed={seed}", f"name={model}"], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{model} failed on {task}")
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    overall = json.loads((dataset / "runs" / model / "real" / "scores.json").read_bytes())["overall"]
    cost = {"seconds": time.perf_counter() - started, "gigabytes": gigabytes}
    return {"map50": overall["map50"], "map50_95": overall["map50_95"], **cost}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--models", nargs="+", choices=IMGSZ, default=list(IMGSZ))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--scales", nargs="*", type=float, default=[], help="also score at these shares of --imgsz")
    arguments = parser.parse_args()
    for seed, task, model in product(arguments.seeds, arguments.tasks, arguments.models):
        with tempfile.TemporaryDirectory() as out:
            dataset = synthdet.generate(out=Path(out, "data"), config=task / "recipe.yaml", seed=seed).folder
            figures = train(task, dataset, model, seed)
            (weights,) = (dataset / "runs" / model / "weights").glob("best.*")
            for scale in arguments.scales:
                scored = synthdet.evaluate(
                    weights, task / "real", Path(out, "scores"), imgsz=round(scale * IMGSZ[model])
                )
                figures[f"map50 at {scale}"] = scored.scores.overall.map50
        rounded = {key: round(value, 3) for key, value in figures.items()}
        print(json.dumps({"task": task.name, "model": model, "seed": seed, **rounded}), flush=True)


if __name__ == "__main__":
    main()

"""Using and training a detector, beside bare Ultralytics."""

import csv
import os
import shutil
from functools import partial

import synthdet
from synthdet.core.system.files import cache_folder
from timings.clock import Timing, time_both, time_call, time_command, time_script

# synthdet's own settings folder has Ultralytics' reporting turned off, and the fonts that it would download.
OFFLINE = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(cache_folder())}
LOAD = "import sys, ultralytics; model = ultralytics.YOLO(sys.argv[1]); "
PREDICT = LOAD + "[len(each) for each in model.predict(sys.argv[2], save=True, stream=True, project=sys.argv[3])]"
VALIDATE = LOAD + "model.val(data=sys.argv[2], split='train', plots=False, project=sys.argv[3])"


def time_bare(script, *arguments):
    keyless = {key: value for key, value in os.environ.items() if key != "ULTRALYTICS_API_KEY"}
    return time_script(script, *arguments, env=keyless | OFFLINE)


def weights(inputs):
    return inputs.model() / "runs" / "train" / "weights" / "best.pt"


def predict(inputs, out):
    model, images = weights(inputs), inputs.photos() / "yolo" / "train" / "images"
    floor = time_bare(PREDICT, model, images, out / "bare")
    return Timing("Ultralytics, drawing too", floor, *time_both("predict", model, images, out=out / "ours"))


def evaluate(inputs, out):
    model, real = weights(inputs), inputs.photos() / "yolo"
    floor = time_bare(VALIDATE, model, shutil.copytree(real, out / "copy") / "data.yaml", out / "bare")
    by_command = time_command("evaluate", model, real=real, out=out / "command")
    return Timing("Ultralytics", floor, by_command, time_call(synthdet.evaluate, model, real, out / "python"))


def second_epoch(trained):
    """The first has the warm-up, and the last has the validation."""
    with (trained.weights.parents[1] / "results.csv").open() as file:
        first, second, _ = (float(row["time"]) for row in csv.DictReader(file))
    return second - first


def stream(model, imgsz, images, inputs, out):
    training = {"model": model, "imgsz": imgsz, "epochs": 3, "arguments": {"val": False, "plots": False}}
    made = synthdet.generate(inputs.sprites(), out / "disk", config="photo", count=inputs.size(64, images))
    count = synthdet.to_yolo(made.folder).images["train"]
    from_disk = second_epoch(synthdet.train(made.folder, **training))
    streamed = synthdet.train_stream(inputs.sprites(), out / "stream", config="photo", count=count, **training)
    return Timing("an epoch from disk", from_disk, None, second_epoch(streamed))


ROWS = {
    "predict": predict,
    "evaluate": evaluate,
    "stream-mobilenet": partial(stream, "mobilenet", 256, 376),
    "stream-yolo11n": partial(stream, "yolo11n.yaml", 320, 150),
}

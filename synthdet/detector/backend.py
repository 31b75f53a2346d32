"""Every call into Ultralytics. Imported only in the process that `session` starts; plain data goes in and out."""

import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import torch
import ultralytics.utils.downloads
from ultralytics.cfg import get_cfg, smart_value
from ultralytics.utils import LOGGER, SETTINGS, USER_CONFIG_DIR
from ultralytics.utils.torch_utils import select_device

from synthdet.core.annotations import Box
from synthdet.core.decode import read_rgb
from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.processes import unbroken
from synthdet.detector.fresh import FreshTrainer
from synthdet.detector.results import Detection, Feed, ModelFacts, Score, Scores


def _no_download(file: str | Path, *_: object, **__: object) -> str:
    if not Path(file).exists():
        raise ConnectionError(f"{file} does not exist")  # on a GPU, the AMP check takes this for being offline
    return str(file)


ultralytics.utils.downloads.attempt_download_asset = _no_download
SETTINGS.update(
    dict.fromkeys(SETTINGS.keys() & {"sync", "clearml", "comet", "dvc", "mlflow", "raytune", "wandb"}, False)
)
for _font in (USER_CONFIG_DIR / "Arial.ttf", USER_CONFIG_DIR / "Arial.Unicode.ttf"):
    if not _font.exists():  # or every dataset check downloads one
        shutil.copyfile(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), _font)


def is_pretrained_name(name: str) -> bool:
    return name in ultralytics.utils.downloads.GITHUB_ASSETS_NAMES


def facts(model: str) -> ModelFacts:
    loaded = _load(model)
    return ModelFacts(loaded.task, tuple(map(str, loaded.names.values())))


def checked_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Typed as Ultralytics' own command line would type them."""
    typed = {
        key: smart_value(value) if isinstance(value, str) and key not in ("device", "name") else value
        for key, value in arguments.items()
        if value is not None
    }
    try:
        select_device(get_cfg(overrides=dict(typed)).device or "", verbose=False)
    except (SyntaxError, TypeError, ValueError) as error:
        raise UsageError(str(error).split("Arguments received")[0].strip()) from None
    return typed


def train(model: str, arguments: dict[str, Any], feed: Feed) -> Scores:
    loaded = _load(model)
    loaded.add_callback("on_train_start", partial(_prepare_trainer, feed))
    return _scores(loaded.train(FreshTrainer if feed.is_stream else None, **arguments))


def resume(checkpoint: str, arguments: dict[str, Any], feed: Feed) -> Scores:
    saved = _load(checkpoint).ckpt
    if 0 <= saved["epoch"] < saved["train_args"]["epochs"] - 1:
        return train(checkpoint, {"resume": True, **arguments}, feed)
    # It was stopped after its last epoch, with only the scoring left.
    best = str(Path(checkpoint).with_name("best.pt"))
    return validate(best, {key: arguments[key] for key in ("data", "save_dir")})


def validate(model: str, arguments: dict[str, Any]) -> Scores:
    return _scores(_load(model).val(plots=False, verbose=False, **arguments))


def detect(model: str, images: list[Path], arguments: dict[str, Any]) -> list[list[Detection]]:
    loaded, found = _load(model), []
    for image in images:
        picture = read_rgb(image)
        seen = picture.resize(getattr(loaded.model, "close_crop", None) or picture.size)
        result = loaded.predict(np.ascontiguousarray(np.asarray(seen)[..., ::-1]), verbose=False, **arguments)[0]
        boxes, frame = result.obb if loaded.task == "obb" else result.boxes, Box(0.0, 0.0, *picture.size)
        corners = boxes.xyxy.cpu().numpy() * np.tile(np.divide(picture.size, seen.size), 2)
        rows = zip(boxes.cls.tolist(), corners.tolist(), boxes.conf.tolist(), strict=True)
        clipped = [
            Detection(str(result.names[int(number)]), Box(*box).clipped(frame), score) for number, box, score in rows
        ]
        found.append([each for each in clipped if each.box.area])
    return found


def export(model: str, arguments: dict[str, Any]) -> Path:
    LOGGER.setLevel("WARNING")  # its closing hints would name our temporary copy
    return Path(_load(model).export(**arguments))


def _load(model: str) -> Any:
    try:
        return ultralytics.YOLO(model)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise SynthdetError(f"{model} cannot be loaded as a YOLO model ({cause}). Give another model.") from None


def _prepare_trainer(feed: Feed, trainer: Any) -> None:
    trainer.ema.ema.close_crop = feed.close_crop  # saved with the weights
    if trainer.device.type == "cpu":  # Ultralytics leaves one core idle, which is half of a small machine
        torch.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))
    save = trainer.save_model

    def save_whole() -> Any:
        with unbroken:
            return save()

    trainer.save_model = save_whole


def _scores(metrics: Any) -> Scores:
    if isinstance(metrics, dict):  # training on several GPUs returns only the means
        keys = "mAP50", "mAP50-95", "precision", "recall"
        return Scores(Score(0, *(metrics[f"metrics/{key}(B)"] for key in keys)), {})
    box, counts = metrics.box, metrics.nt_per_class
    classes = {
        str(metrics.names[number]): Score(
            int(counts[number]), *(float(each[row]) for each in (box.ap50, box.ap, box.p, box.r))
        )
        for row, number in enumerate(box.ap_class_index)
    }
    return Scores(Score(int(sum(counts)), *map(float, (box.map50, box.map, box.mp, box.mr))), classes)

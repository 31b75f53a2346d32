"""Everything about a training run that can be checked before there is a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.files import StrPath
from synthdet.detector.evaluation import check_scorable
from synthdet.detector.pretrained import pretrained_weights
from synthdet.detector.real import check_disjoint, check_outside
from synthdet.detector.session import Backend
from synthdet.formats.opening import Dataset, Reading, open_dataset
from synthdet.formats.yolo import Task

DEFAULT_MODELS = {"detect": "yolo11n.pt", "segment": "yolo11n-seg.pt", "obb": "yolo11n-obb.pt"}
_OURS = {"data", "model", "mode", "task", "resume", "project", "save_dir", "exist_ok"}


class TrainOptions(Reading, total=False):
    model: StrPath | None
    """Named pretrained weights, a local .pt to carry on from, or a .yaml to train from scratch."""
    epochs: int | None
    imgsz: int | None
    batch: int | None
    device: str | None
    real: StrPath | None
    """Labelled images to score on."""
    mix: StrPath | None
    """Labelled images to train on as well."""
    arguments: Mapping[str, Any] | None
    """Any other Ultralytics arguments."""


def reading_of(options: TrainOptions) -> Reading:
    return Reading(anchor=options.get("anchor"), units=options.get("units"), classes=options.get("classes"))


@dataclass(frozen=True)
class Setup:
    model: str
    arguments: dict[str, Any]
    real: Dataset | None
    mix: Dataset | None


def check_setup(backend: Backend, root: Path, task: Task, options: TrainOptions) -> Setup:
    given = dict(options.get("arguments") or {})
    if taken := sorted(given.keys() & _OURS):
        raise UsageError(
            f"synthdet sets `{taken[0]}` itself. Leave it out, or see `synthdet train --help` for its flag."
        )
    given |= {key: value for key in ("epochs", "imgsz", "batch", "device") if (value := options.get(key)) is not None}
    arguments = backend("checked_arguments", given)
    if not isinstance(arguments.get("imgsz", 0), int):
        raise UsageError("imgsz is one number when training: the long side, in pixels.")

    real, mix = (
        open_dataset(at, **reading_of(options)) if at else None for at in (options.get("real"), options.get("mix"))
    )
    for dataset in filter(None, (real, mix)):
        check_outside(root / "runs", dataset.images)
    if real:
        check_scorable(task)
    if mix and task != "detect":
        raise SynthdetError(f"--mix brings boxes only, and this dataset is exported for {task}. Use --task detect.")
    if real and mix:
        check_disjoint(mix, real)
    return Setup(_model(backend, str(options.get("model") or DEFAULT_MODELS[task]), task), arguments, real, mix)


def _model(backend: Backend, name: str, task: Task) -> str:
    if Path(name).is_file():
        name = str(Path(name).resolve())
    elif backend("is_pretrained_name", name):
        name = str(pretrained_weights(name))
    elif not name.endswith(".yaml") or Path(name).name != name:
        raise SynthdetError(f"--model {name}: no such file. Give a .pt, or a name such as yolo11n.pt or yolo11n.yaml.")
    if not name.endswith((".pt", ".yaml", ".yml")):
        raise SynthdetError(f"--model {name}: only a .pt or a .yaml can be trained.")
    if (its_task := backend("facts", name).task) != task:
        raise SynthdetError(
            f"--model {Path(name).name} is for {its_task}, and the dataset is exported for {task}. Give a model such "
            f"as {Path(DEFAULT_MODELS[task]).stem}{Path(name).suffix}, or export again with another --task."
        )
    return name

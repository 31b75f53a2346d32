"""`train`: from a dataset folder to weights and their scores."""

import json
import math
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from synthdet.core.errors import SynthdetError, UsageError, notice
from synthdet.core.extras import require
from synthdet.core.files import DATASET_MARK, StrPath, replacing, sole_writer, unused
from synthdet.dataset.export_folder import read_receipt
from synthdet.detector.data import check_same_stream, stored_data, streamed_data
from synthdet.detector.evaluation import Evaluation, score
from synthdet.detector.real import matched
from synthdet.detector.results import Feed, Scores
from synthdet.detector.session import session
from synthdet.detector.setup import TrainOptions, check_setup, reading_of
from synthdet.formats.opening import Dataset, dataset_root, open_dataset
from synthdet.formats.yolo import Task, write_yolo
from synthdet.recipe import Recipe
from synthdet.show.stats import TINY, TRAINING_SIDE

DEFAULT_EPOCHS = 50
UNFINISHED = "unfinished.json"


class RunOptions(TrainOptions, total=False):
    fresh_images: int
    """Set by `train_stream`: an epoch is this many new images, and the dataset is all for validation."""


@dataclass(frozen=True)
class Trained:
    weights: Path
    validation: Scores
    """On the dataset's own valid split."""
    is_synthetic: bool
    real: Evaluation | None


def train(folder: StrPath, *, resume: bool = False, **options: Unpack[RunOptions]) -> Trained:
    """Train on the dataset in `folder`, in a new folder under `folder/runs`.

    `folder/yolo` is made first if it is absent or out of date. `folder` may also be an export of `to_yolo` itself.
    `resume` carries on with the latest unfinished run, under the options that it began with.
    """
    require("train")
    root, run, begun = dataset_root(folder), None, None
    if resume:
        run, begun = _unfinished_run(root, options)
        options = begun["options"] | {key: value for key, value in options.items() if value}
    dataset, export = open_dataset(root, **reading_of(options)), root / "yolo"
    if (receipt := read_receipt(root)) and receipt.kind == "yolo":
        recipe = receipt.options["recipe"]
        dataset = replace(
            dataset, fingerprint=receipt.fingerprint, recipe=None if recipe is None else Recipe.model_validate(recipe)
        )
        export = root
    if begun and begun["dataset"] != dataset.fingerprint:
        raise SynthdetError(f"{root} has changed since {run} began. Start a new run: leave out --resume.")
    if begun and options.get("fresh_images"):
        check_same_stream(root)
    task = _task_of(export)

    with session() as backend:
        setup = check_setup(backend, dataset.root, task, options)
        if setup.real and setup.real.images.resolve().is_relative_to(dataset.images.resolve()):
            raise SynthdetError(f"--real {setup.real.root} is among the training images. Move it out of {root}.")
        real, mix = (each and matched(each, dataset.classes) for each in (setup.real, setup.mix))
        _bring_up_to_date(dataset, export, task)
        arguments = _defaults(dataset, setup.arguments) | setup.arguments
        _warn_if_tiny(dataset, arguments["imgsz"])
        run = run or unused(dataset.root / "runs" / arguments.get("name", "train"))
        with sole_writer(run / DATASET_MARK):
            fresh = options.get("fresh_images")
            data = streamed_data(run, dataset, export, fresh) if fresh else stored_data(run, dataset, export, mix)
            _note_beginning(run, dataset, options | {"model": setup.model})
            last = run.resolve() / "weights" / "last.pt"
            arguments |= {
                "data": str(data.resolve()),
                "save_dir": str(run.resolve()),
                "name": run.name,
                "exist_ok": True,
            }
            feed = Feed(bool(fresh), _close_crop(dataset))
            if last.exists():
                validation = backend("resume", str(last), arguments, feed)
            else:
                validation = backend("train", setup.model, arguments, feed)
            (run / UNFINISHED).unlink()
        weights = run / "weights" / "best.pt"
        evaluation = score(backend, weights.resolve(), task, real, run / "real", _hardware(arguments)) if real else None
    return Trained(weights, validation, dataset.is_generated or bool(dataset.recipe), evaluation)


def check_training(folder: StrPath, task: Task | None = None, **options: Unpack[TrainOptions]) -> None:
    """Fail now if training in `folder` could not start, before time is spent on making its dataset."""
    with session() as backend:
        check_setup(backend, Path(folder), task or _task_of(Path(folder, "yolo")), options)


def _task_of(export: Path) -> Task:
    receipt = read_receipt(export)
    task: Task = receipt.options.get("task", "detect") if receipt else "detect"
    return task


def _bring_up_to_date(dataset: Dataset, export: Path, task: Task) -> None:
    receipt = read_receipt(export)
    if not (receipt and (receipt.kind, receipt.fingerprint) == ("yolo", dataset.fingerprint)):
        notice(f"Converting to YOLO in {export}.")
        write_yolo(dataset, export, receipt.options.get("shares") if receipt else None, task)


def _defaults(dataset: Dataset, given: dict[str, Any]) -> dict[str, Any]:
    recipe = dataset.recipe
    return {
        "epochs": DEFAULT_EPOCHS,
        "imgsz": min(TRAINING_SIDE, 32 * math.ceil(max(recipe.size) / 32)) if recipe else TRAINING_SIDE,
        "fliplr": 0.5 if recipe and recipe.pose.mirror else 0.0,
        # A strip would be mostly padding in a square, and a mosaic would cut its line.
        "rect": bool(_close_crop(dataset)),
        # With several GPUs the AMP check runs in processes where we cannot stop it from downloading a model.
        "amp": "," not in str(given.get("device")),
    }


def _close_crop(dataset: Dataset) -> tuple[int, int] | None:
    return dataset.recipe.size if dataset.recipe and dataset.recipe.layout.close == 1 else None


def _hardware(arguments: dict[str, Any]) -> dict[str, Any]:
    return {"device": str(arguments["device"]).split(",")[0]} if "device" in arguments else {}


def _warn_if_tiny(dataset: Dataset, imgsz: int) -> None:
    shares = sorted(
        max(each.box.width, each.box.height) / max(annotation.width, annotation.height)
        for annotation in islice(dataset.annotations(), 1000)
        for each in annotation.objects
    )
    if shares and (small := shares[len(shares) // 10]) * imgsz < TINY:
        notice(
            f"At --imgsz {imgsz}, a tenth of the objects are at most {small * imgsz:.1f} pixels wide. "
            f"That is too few to learn from: use --imgsz {32 * math.ceil(1.5 * TINY / small / 32)}, or larger objects."
        )


def _note_beginning(run: Path, dataset: Dataset, options: TrainOptions) -> None:
    paths = {key: Path(str(place)).resolve() for key in ("real", "mix", "classes") if (place := options.get(key))}
    begun = {"dataset": dataset.fingerprint, "options": options | paths}
    with replacing(run / UNFINISHED, run) as stream:
        json.dump(begun, stream, default=str)


def _unfinished_run(root: Path, options: TrainOptions) -> tuple[Path, dict[str, Any]]:
    notes = sorted(root.glob(f"runs/*/{UNFINISHED}"), key=lambda file: file.stat().st_mtime)
    if not notes:
        raise SynthdetError(
            f"{root / 'runs'} holds no unfinished run. To train finished weights further, give them with --model."
        )
    begun = json.loads(notes[-1].read_bytes())
    if options.get("epochs") not in (None, begun["options"].get("epochs") or DEFAULT_EPOCHS):
        raise UsageError(
            "--resume keeps the run's own --epochs. For more, finish it, then give its weights with --model."
        )
    return notes[-1].parent, begun

"""From synthdet's settings to Ultralytics' arguments. These functions run in the child process."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from synthdet.core.errors import UsageError
from synthdet.detector.trainer import Settings
from synthdet.detector.ultralytics.job import ChildJob
from synthdet.detector.ultralytics.mobilenet import short_run_arguments

Arguments = dict[str, Any]

SET_BY_SYNTHDET = {"data", "model", "mode", "task", "resume", "project", "save_dir", "exist_ok"}


def checked_settings(settings: Settings) -> Settings:
    """With each value typed as Ultralytics' command line would type it, and `epochs=3` the same as `--epochs 3`."""
    if taken := sorted(settings.arguments.keys() & SET_BY_SYNTHDET):
        raise UsageError(
            f"synthdet sets `{taken[0]}` itself. Leave it out, or see `synthdet train --help` for its flag."
        )
    flags = {"epochs": settings.epochs, "imgsz": settings.imgsz, "batch": settings.batch, "device": settings.device}
    given = _checked(dict(settings.arguments) | _without_none(flags))
    if not isinstance(given.get("imgsz", 0), int):
        raise UsageError("imgsz is one number when training: the long side, in pixels.")
    return replace(
        settings,
        epochs=given.pop("epochs", None),
        imgsz=given.pop("imgsz", None),
        batch=given.pop("batch", None),
        device=given.pop("device", None),
        arguments=given,
    )


def training_arguments(job: ChildJob, is_mobilenet: bool) -> Arguments:
    settings = job.settings
    defaults: Arguments = {"fliplr": 0.5 if job.mirror else 0.0}
    if job.description.close_crop:
        # It would be mostly padding in a square, and a mosaic would cut its line of text. Several GPUs overrule `rect`.
        defaults |= {"rect": True, "mosaic": 0.0}
    if is_mobilenet:
        defaults |= short_run_arguments(job.schedule)
    chosen = {
        "epochs": job.schedule.epochs,
        "imgsz": job.schedule.imgsz,
        "batch": job.schedule.batch,
        "device": settings.device,
    }
    run = job.run
    place = {"save_dir": str(run), "project": str(run.parent), "name": run.name, "exist_ok": True}
    return defaults | dict(settings.arguments) | _without_none(chosen) | place


def device_to_run_on(wanted: str | None) -> Any:
    from synthdet.detector.ultralytics.library import select_device

    first = wanted and wanted.split(",")[0]  # only training uses several GPUs
    return select_device(_checked(_without_none({"device": first})).get("device", ""), verbose=False)


def _checked(arguments: Arguments) -> Arguments:
    from synthdet.detector.ultralytics.library import get_cfg, select_device, smart_value

    typed = _without_none({"device": _default_device()})
    for key, value in arguments.items():
        if key == "device":
            typed[key] = str(value)
        else:
            typed[key] = smart_value(value) if isinstance(value, str) else value
    try:
        get_cfg(overrides=dict(typed))
        select_device(typed.get("device", ""), verbose=False)
    except (SyntaxError, TypeError, ValueError) as error:
        raise UsageError(str(error).split("Arguments received")[0].strip()) from None
    return typed


def _default_device() -> str | None:
    """Ultralytics finds a CUDA GPU by itself, but not Apple's."""
    import torch

    return "mps" if torch.backends.mps.is_available() else None


def _without_none(arguments: Mapping[str, object]) -> Arguments:
    return {key: value for key, value in arguments.items() if value is not None}

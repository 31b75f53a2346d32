"""A child process in which Ultralytics is offline and has settings of its own.

Ultralytics reads its switches once, on import, and patches Pillow and OpenCV. In a process of its own that holds even
if the caller has imported it already, and nothing of it reaches the caller.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from synthdet.core.errors import SynthdetError
from synthdet.core.extras import require
from synthdet.core.files import StrPath
from synthdet.core.processes import child_processes, cores

Backend = Callable[..., Any]
"""Calls a function of `backend` by name."""


def cache_folder() -> Path:
    return user_cache_path("synthdet", appauthor=False)


def weights_file(model: StrPath) -> Path:
    file = Path(model)
    if not (file.is_file() and file.suffix == ".pt"):
        raise SynthdetError(
            f"{file} is not a .pt file. Give trained weights, such as output/runs/train/weights/best.pt."
        )
    return file.resolve()


@contextmanager
def session() -> Iterator[Backend]:
    require("train")
    try:
        with child_processes(1, _go_offline) as child:
            yield lambda name, *arguments: child.submit(_call, name, arguments).result()
    except BrokenExecutor:
        raise SynthdetError("Ultralytics died, perhaps for lack of memory. Try a smaller --batch or --imgsz.") from None


def _go_offline() -> None:
    os.environ.pop("ULTRALYTICS_API_KEY", None)
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(cache_folder()))
    os.environ.update(ORT_DISABLE_TELEMETRY="1", NO_ALBUMENTATIONS_UPDATE="1", HF_HUB_OFFLINE="1")
    os.environ.setdefault("OMP_NUM_THREADS", str(min(cores(), 8)))


def _call(name: str, arguments: tuple[Any, ...]) -> Any:
    try:
        return getattr(import_module("synthdet.detector.backend"), name)(*arguments)
    except SynthdetError:
        raise
    except Exception as error:  # the parent cannot unpickle torch's errors, and users need no traceback
        raise SynthdetError(f"Ultralytics stopped: {type(error).__name__}: {str(error).strip()}") from None

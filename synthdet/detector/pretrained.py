"""Fetching named pretrained weights: the only traffic that synthdet causes."""

import shutil
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from synthdet.core.errors import SynthdetError, notice
from synthdet.detector.session import cache_folder

RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"


def pretrained_weights(name: str) -> Path:
    file = cache_folder() / "weights" / name
    if file.is_file():
        return file
    notice(f"Downloading {RELEASE}/{name} to {file.parent}, once.")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=file.parent) as scratch, urlopen(f"{RELEASE}/{name}", timeout=20) as response:
            with Path(scratch, name).open("wb") as partial:
                shutil.copyfileobj(response, partial)
            if response.length:
                raise OSError("the download was cut short")
            Path(scratch, name).replace(file)
    except (OSError, HTTPException) as error:
        raise SynthdetError(
            f"Could not download the pretrained weights {name} ({error}). Try again when online; or fetch "
            f"{RELEASE}/{name} elsewhere and give its path with --model; or train from scratch, which needs far more "
            f"images and epochs, with --model {file.stem}.yaml."
        ) from None
    return file

"""Fetching pretrained weights, once: the only traffic that training causes."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from synthdet.core.errors import SynthdetError, notice
from synthdet.core.system.extras import install_command
from synthdet.core.system.files import cache_folder
from synthdet.detector.hub import backbone_file

RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
BACKBONE, BACKBONE_MEGABYTES = "timm/mobilenetv3_small_100.lamb_in1k", 10
TIMEOUT_SECONDS = 20
CHUNK_BYTES = 1 << 16


def pretrained_weights(name: str) -> Path:
    """Ultralytics' weights of this name, in synthdet's cache."""
    import requests  # it brings its own certificates, which python.org's Python for macOS lacks

    file, url = cache_folder() / "weights" / name, f"{RELEASE}/{name}"
    if file.is_file():
        return file
    notice(f"Downloading {url} to {file.parent}. This happens once.")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            TemporaryDirectory(dir=file.parent) as beside,  # on the same disk, so that the file appears whole
            requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
        ):
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            partial = Path(beside, name)
            with partial.open("wb") as stream, tqdm(desc=name, total=size, unit="B", unit_scale=True) as progress:
                for chunk in response.iter_content(CHUNK_BYTES):
                    progress.update(stream.write(chunk))
            partial.replace(file)
    except requests.RequestException as error:
        raise SynthdetError(
            f"Could not download the pretrained weights {name} ({error}).\n"
            f"Try again when online, or fetch {url} elsewhere and give its path with --model.\n"
            "--model dinov2 and --model mobilenet get their weights from huggingface.co instead. "
            f"--model {file.stem}.yaml trains from scratch, which needs far more images and epochs."
        ) from None
    return file


def mobilenet_backbone() -> Path:
    """The ImageNet weights."""
    if not (find_spec("huggingface_hub") and find_spec("safetensors")):  # a plain `ultralytics` brings neither
        raise SynthdetError(
            f"--model mobilenet needs the `train` extra. Install its packages with:\n  {install_command('train')}"
        )
    return backbone_file(BACKBONE, BACKBONE_MEGABYTES, "mobilenet")

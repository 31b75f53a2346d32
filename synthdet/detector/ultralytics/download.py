"""Fetching pretrained weights, once: the only traffic that training causes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from synthdet.core.errors import SynthdetError, notice
from synthdet.core.extras import install_command
from synthdet.core.files import cache_folder

RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
BACKBONE_REPOSITORY, BACKBONE_FILE = "timm/mobilenetv3_small_100.lamb_in1k", "model.safetensors"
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
            "--model mobilenet gets its weights from huggingface.co instead. "
            f"--model {file.stem}.yaml trains from scratch, which needs far more images and epochs."
        ) from None
    return file


def mobilenet_backbone() -> Path:
    """The ImageNet weights, in Hugging Face's cache. Once they are there, nothing is sent."""
    try:
        import safetensors  # noqa: F401  (training reads the file with it)
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    except ImportError:
        raise SynthdetError(
            f"--model mobilenet needs the `train` extra. Install its packages with:\n  {install_command('train')}"
        ) from None

    if isinstance(cached := try_to_load_from_cache(BACKBONE_REPOSITORY, BACKBONE_FILE), str):
        return Path(cached)
    notice(f"Downloading {BACKBONE_REPOSITORY} (10 MB) from Hugging Face. This happens once.")
    try:
        return Path(hf_hub_download(BACKBONE_REPOSITORY, BACKBONE_FILE, token=False))
    except Exception as error:  # its errors depend on the HTTP library of the release
        raise SynthdetError(
            f"Could not download {BACKBONE_REPOSITORY} from Hugging Face ({type(error).__name__}). Try again when "
            "online, or copy Hugging Face's cache folder from a machine that has trained with --model mobilenet."
        ) from None

"""Pretrained backbones from Hugging Face."""

from pathlib import Path

from synthdet.core.errors import SynthdetError, notice

FILE = "model.safetensors"


def backbone_file(repository: str, megabytes: int, model: str) -> Path:
    """The weights that `--model model` starts from, in Hugging Face's cache. Once they are there, nothing is sent."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, FILE)
    if isinstance(cached, str):
        return Path(cached)
    notice(f"Downloading {repository} ({megabytes} MB) from Hugging Face. This happens once.")
    # It reads its variable once, on import, which the caller may have done already.
    was_disabled, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        return Path(hf_hub_download(repository, FILE, token=False))
    except Exception as error:  # its errors depend on the HTTP library of the release
        raise SynthdetError(
            f"Could not download {repository} from Hugging Face ({type(error).__name__}). Try again when "
            f"online, or copy Hugging Face's cache folder from a machine that has trained with --model {model}."
        ) from None
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = was_disabled

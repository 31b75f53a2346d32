"""SAM 2 as a segmenter. This is the only module of extraction that imports torch or transformers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from synthdet.core.errors import SynthdetError, notice
from synthdet.core.imaging import Pixels
from synthdet.core.system.devices import chosen_device
from synthdet.core.system.extras import require
from synthdet.core.system.files import StrPath
from synthdet.extraction.segmenter import Prompt, Proposal, Segmenter

DEFAULT_MODEL = "facebook/sam2.1-hiera-tiny"
MODEL_FILES = ["config.json", "*.safetensors", "*.safetensors.index.json"]  # no code, and no pickles
LARGEST_LOGIT = 32  # of a mask that is fed back, as in SAM's own predictor
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's, as in training


class Sam:
    """`model` is a name on the Hugging Face Hub, or a folder. It is loaded when the first photo is encoded."""

    def __init__(self, model: StrPath = DEFAULT_MODEL, device: str | None = None) -> None:
        self._name = os.fspath(model)
        self._device = device

    def encode(self, rgb: Pixels) -> "SamPhoto":
        network = self._network
        import torch

        side = network.config.prompt_encoder_config.image_size
        square = np.asarray(Image.fromarray(rgb).resize((side, side), Image.Resampling.BILINEAR), np.float32)
        batch = torch.from_numpy((square / 255 - MEAN) / DEVIATION).permute(2, 0, 1)[None]
        with torch.inference_mode():
            embeddings = network.get_image_embeddings(batch.to(network.device))
        return SamPhoto(network, embeddings, (side / rgb.shape[1], side / rgb.shape[0]))

    @cached_property
    def _network(self) -> Any:
        require("extract")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        device = chosen_device(self._device)
        return _load(_model_folder(self._name), self._name).to(device).eval()


@dataclass(frozen=True)
class SamPhoto:
    network: Any
    embeddings: Any
    scale: tuple[float, float]
    """From the photo's pixels to the model's, across and down."""

    def propose(self, prompt: Prompt) -> list[Proposal]:
        import torch

        def tensor(points: Any) -> Any:
            scaled = np.reshape(points, (-1, 2)) * self.scale
            return torch.tensor(scaled, dtype=torch.float32, device=self.network.device)

        inputs = {}
        if prompt.box:
            inputs["input_boxes"] = tensor(prompt.box).reshape(1, 1, 4)
        points = [*prompt.inside, *prompt.outside]
        if points:
            labels = [int(number < len(prompt.inside)) for number in range(len(points))]
            inputs["input_points"] = tensor(points)[None, None]
            inputs["input_labels"] = torch.tensor([[labels]], device=self.network.device)
        if prompt.earlier is not None:
            earlier = prompt.earlier.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
            inputs["input_masks"] = torch.tensor(earlier, device=self.network.device)[None, None]
        with torch.inference_mode():
            output = self.network(image_embeddings=self.embeddings, multimask_output=True, **inputs)
        grids, scores = output.pred_masks[0, 0].cpu().numpy(), output.iou_scores[0, 0].tolist()
        return [Proposal(logits, score) for logits, score in zip(grids, scores, strict=True)]


def segmenter_for(model: StrPath | Segmenter | None, device: str | int | None) -> Segmenter:
    """From a SAM 2 model's name or folder, unless the caller has a segmenter of their own."""
    if isinstance(model, str | os.PathLike | None):
        return Sam(model or DEFAULT_MODEL, None if device is None else str(device))
    return model


def _model_folder(name: str) -> Path:
    """The Hub is asked only if the model is not in its cache."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(name, file) for file in ("config.json", "model.safetensors")]
        if all(isinstance(file, str) for file in cached):
            return Path(str(cached[0])).parent
        notice(f"Downloading {name} from the Hugging Face Hub. Later runs need no network.")
        return Path(snapshot_download(name, allow_patterns=MODEL_FILES))
    except Exception as error:  # the Hub's client raises those of whichever HTTP library it uses
        raise SynthdetError(
            f"The segmentation model `{name}` could not be downloaded ({type(error).__name__}), and is not a folder. "
            "Check the connection and the name, or start with --model and a folder that holds its config.json and "
            "model.safetensors."
        ) from None


def _load(folder: Path, name: str) -> Any:
    from transformers import Sam2Model

    fix = f"Give a SAM 2 model in the format of transformers, such as {DEFAULT_MODEL}."
    try:
        with _quiet_transformers():
            network, report = Sam2Model.from_pretrained(
                folder, local_files_only=True, use_safetensors=True, output_loading_info=True
            )
    except Exception as error:  # each kind of wrong or damaged file raises its own
        raise SynthdetError(f"--model: `{name}` cannot be loaded ({str(error).splitlines()[0]}). {fix}") from None
    if report["missing_keys"]:  # transformers would fill them with noise
        raise SynthdetError(f"--model: `{name}` holds the weights of another kind of model. {fix}")
    return network


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """The published checkpoints are those of the video model, and it warns of the weights that images do not need."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()

"""The file of a trained model: its tensors as safetensors, with its description as their metadata."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor, nn

from synthdet.core.errors import SynthdetError
from synthdet.detector.inference.description import Description


def save_weights(tensors: dict[str, Tensor], description: Description, file: Path) -> None:
    contents = save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, description.as_metadata())
    partial = file.with_suffix(".partial")
    partial.write_bytes(contents)
    partial.replace(file)


def read_tensors(file: Path) -> dict[str, Tensor]:
    """Not mapped from the file, which could then not be replaced on Windows while they live."""
    return load(file.read_bytes())  # type: ignore[no-any-return]


def load_weights(network: nn.Module, file: Path) -> None:
    try:
        network.load_state_dict(read_tensors(file), assign=True)
    except RuntimeError:
        raise _damaged(file) from None
    network.eval()


def read_description(file: Path) -> Description:
    try:
        with safe_open(file, "pt") as opened:
            return Description.from_metadata(opened.metadata(), file)
    except SafetensorError:
        raise _damaged(file) from None


def _damaged(file: Path) -> SynthdetError:
    return SynthdetError(f"{file} is damaged, or is no safetensors file. Copy it again.")

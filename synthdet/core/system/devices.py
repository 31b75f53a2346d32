"""Which processor torch runs on."""

from typing import Any

from synthdet.core.errors import UsageError


def chosen_device(wanted: str | None) -> Any:
    """`wanted` is cpu, mps, cuda or a GPU's number. By default, the best there is."""
    import torch

    if wanted is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.ones(1, device=f"cuda:{wanted}" if wanted.isdigit() else wanted).device
    except (RuntimeError, AssertionError, ImportError):
        raise UsageError(f"--device: this machine has no `{wanted}`. Give cpu, mps or a GPU's number.") from None

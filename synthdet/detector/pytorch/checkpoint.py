"""What a stopped run carries on from."""

from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError

import torch
from torch import nn

from synthdet.core.errors import SynthdetError


@dataclass(frozen=True)
class Checkpoint:
    file: Path
    heads: nn.Module
    """All that is being trained."""
    optimiser: torch.optim.Optimizer

    def save(self, passes: int) -> None:
        partial = self.file.with_suffix(".partial")
        state = {"passes": passes, "heads": self.heads.state_dict(), "optimiser": self.optimiser.state_dict()}
        with partial.open("wb") as stream:
            torch.save(state, stream)
        partial.replace(self.file)

    def restore(self) -> int:
        """Return the number of passes that are done."""
        if not self.file.exists():
            return 0
        try:
            state = torch.load(self.file, "cpu", weights_only=True)
            self.heads.load_state_dict(state["heads"])
            self.optimiser.load_state_dict(state["optimiser"])
        except (RuntimeError, UnpicklingError, EOFError, KeyError):
            raise SynthdetError(f"{self.file} is damaged. Delete it, and the run will begin again.") from None
        return int(state["passes"])

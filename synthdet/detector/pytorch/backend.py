"""The way in to each model. torch is imported only here, once a model needs it."""

import json
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from synthdet.core.errors import SynthdetError
from synthdet.core.system.devices import chosen_device
from synthdet.core.system.extras import require
from synthdet.detector.inference.description import Description
from synthdet.detector.inference.reader import Reader
from synthdet.detector.inference.runner import Runner
from synthdet.detector.pytorch.dinov2 import NAME as DINOV2
from synthdet.detector.trainer import READER, Trainer

WEIGHTS_SUFFIX = ".safetensors"
LARGEST_HEADER = 10**8  # bytes, by the format's own limit


def trains(model: str) -> bool:
    return model in (DINOV2, READER) or model.endswith(WEIGHTS_SUFFIX)


def open_trainer(model: str) -> AbstractContextManager[Trainer]:
    if _is_reader(model):
        from synthdet.detector.pytorch.reader.trainer import ReaderTrainer

        return nullcontext(ReaderTrainer())
    from synthdet.detector.pytorch.dinov2.trainer import Dinov2Trainer

    return nullcontext(Dinov2Trainer())


def open_runner(weights: Path, device: str | None) -> Runner | Reader:
    if _is_reader(str(weights)):
        from synthdet.detector.pytorch.reader.network import Network

        network = Network.load(weights).to(chosen_device(device))
        return Reader(network.description, network.scores)
    from synthdet.detector.pytorch.dinov2.torch_runner import TorchRunner

    return TorchRunner(weights, device)


def _is_reader(model: str) -> bool:
    """It is an error if the extra for this model is not installed."""
    is_reader = model == READER
    # The header of a safetensors file is read here, as its library may be what is missing.
    with suppress(OSError, ValueError, KeyError, TypeError, SynthdetError), Path(model).open("rb") as stream:
        header = json.loads(stream.read(min(int.from_bytes(stream.read(8), "little"), LARGEST_HEADER)))
        is_reader = Description.from_metadata(header["__metadata__"], model).model == READER
    require(READER if is_reader else DINOV2)
    return is_reader

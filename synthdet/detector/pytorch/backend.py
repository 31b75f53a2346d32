"""The way in to each model. torch is imported only here, once a model needs it."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from synthdet.core.system.devices import chosen_device
from synthdet.core.system.extras import is_installed, require
from synthdet.detector.inference.reader import Reader
from synthdet.detector.inference.runner import Runner
from synthdet.detector.pytorch.dinov2 import NAME as DINOV2
from synthdet.detector.trainer import READER, Trainer

WEIGHTS_SUFFIX = ".safetensors"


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
    if model.endswith(WEIGHTS_SUFFIX) and Path(model).is_file() and is_installed(READER):
        from synthdet.detector.pytorch.weights import read_description

        is_reader = read_description(Path(model)).model == READER
    require(READER if is_reader else DINOV2)
    return is_reader

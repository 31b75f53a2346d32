"""`--model mobilenet`: a small detector on an ImageNet backbone, which learns in minutes on a CPU."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from synthdet.detector.schedule import Schedule
from synthdet.detector.ultralytics.download import mobilenet_backbone

NAME = "mobilenet"
ARCHITECTURE = Path(__file__).with_name("mobilenet.yaml")

# What the backbone was pretrained with.
PIXEL_MEAN, PIXEL_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BATCH_NORM_EPS, BATCH_NORM_MOMENTUM = 1e-5, 0.1
ULTRALYTICS_EPS = 1e-3  # what it gives every batch normalisation, whenever it builds a model

# The order in which timm's model has its layers, and each layer its tensors.
LAYERS = ["conv_stem", "conv", "conv_pw", "bn1", "conv_dw", "bn2", "conv_reduce", "conv_expand", "conv_pwl", "bn3"]
FIRST_BLOCK_LAYERS = ["conv_dw", "bn1", "conv_reduce", "conv_expand", "conv_pw", "bn2"]
TENSORS = ["weight", "bias", "running_mean", "running_var", "num_batches_tracked"]

LEARNING_RATE = 0.002
WARM_UP_SHARE = 1 / 16  # of the run
SHARE_WITHOUT_MOSAIC = 1 / 4  # at the end of the run


def is_mobilenet(network: Any) -> bool:
    """Whether this is a torch module of the architecture, with any weights."""
    backbone = getattr(network, "yaml", {}).get("backbone", [])
    return any("mobilenet_v3_small" in arguments for *_, arguments in backbone)


def short_run_arguments(schedule: Schedule) -> dict[str, object]:
    """Ultralytics' own optimiser, warm-up and batch accumulation suit runs that are a hundred times longer."""
    arguments: dict[str, object] = {
        "optimizer": "AdamW",
        "lr0": LEARNING_RATE,
        "warmup_epochs": schedule.epochs * WARM_UP_SHARE,
        "warmup_bias_lr": 0.0,
        "close_mosaic": round(schedule.epochs * SHARE_WITHOUT_MOSAIC),
        "deterministic": False,  # which matters only on a GPU, and would rule out the cache
        "cache": "ram",  # Ultralytics does without it if the images do not fit
    }
    if schedule.batch and schedule.batch >= 1:  # a smaller one asks Ultralytics to choose
        arguments["nbs"] = int(schedule.batch)  # a step for every batch
    return arguments


def load_pretrained_backbone(network: Any) -> None:
    """timm's tensors have other names than torchvision's, but the same shapes in the same order."""
    import torch
    from safetensors.torch import load_file

    pretrained = load_file(mobilenet_backbone())
    backbone = network.model[0].m
    names = sorted((name for name in pretrained if not name.startswith(("conv_head", "classifier"))), key=_timm_order)
    backbone.load_state_dict(dict(zip(backbone.state_dict(), map(pretrained.get, names), strict=True)))

    # Ultralytics feeds pixels from 0 to 1, so fold the normalisation of the input into the first layer.
    convolution, batch_norm, _ = backbone[0]
    mean, std = (torch.tensor(values).view(1, 3, 1, 1) for values in (PIXEL_MEAN, PIXEL_STD))
    with torch.no_grad():
        convolution.weight /= std
        batch_norm.running_mean += (convolution.weight * mean).sum(dim=(1, 2, 3))


def prepare_for_training(network: Any, weights: Any) -> None:
    """Give the backbone the batch normalisation that it was pretrained with.

    Ultralytics has just built `network` with its own eps, and copied in the tensors of the model `weights`, if any. A
    seventh of the pretrained channels have a variance below that eps, so it would undo much of the pretraining.
    """
    loaded_eps = next(_normalised_layers(weights))[1].eps if is_mobilenet(weights) else BATCH_NORM_EPS
    for _, batch_norm in _normalised_layers(network):
        batch_norm.eps, batch_norm.momentum = loaded_eps, BATCH_NORM_MOMENTUM
    _rescale_to(network, BATCH_NORM_EPS)


def prepare_for_use(network: Any) -> None:
    """Express the trained backbone with Ultralytics' eps, so that Ultralytics alone can train it further."""
    _rescale_to(network, ULTRALYTICS_EPS)


def _rescale_to(network: Any, eps: float) -> None:
    """Change the eps and not the output: batch normalisation cancels a factor that its input and sqrt(eps) share."""
    for convolution, batch_norm in _normalised_layers(network):
        factor = math.sqrt(eps / batch_norm.eps)
        convolution.weight.data *= factor
        batch_norm.running_mean *= factor
        batch_norm.running_var *= factor**2
        batch_norm.eps = eps


def _normalised_layers(network: Any) -> Iterator[tuple[Any, Any]]:
    """Each convolution of the backbone that a batch normalisation follows, with that."""
    from torchvision.ops import Conv2dNormActivation

    return ((block[0], block[1]) for block in network.model[0].modules() if isinstance(block, Conv2dNormActivation))


def _timm_order(name: str) -> tuple[object, ...]:
    """A safetensors file keeps no order. A name is such as `bn1.bias` or `blocks.2.0.se.conv_reduce.weight`."""
    *path, tensor = name.split(".")
    block = tuple(int(part) for part in path if part.isdigit())
    layers = FIRST_BLOCK_LAYERS if block == (0, 0) else LAYERS
    return block, layers.index(path[-1]), TENSORS.index(tensor)

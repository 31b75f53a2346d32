"""`--model mobilenet`: a small detector on an ImageNet backbone, which learns in minutes on a CPU."""

from pathlib import Path
from typing import Any

from synthdet.detector.trainer import Schedule
from synthdet.detector.ultralytics.download import mobilenet_backbone

NAME = "mobilenet"
ARCHITECTURE = Path(__file__).with_name("mobilenet.yaml")

# What the backbone was pretrained with.
PIXEL_MEAN, PIXEL_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BATCH_NORM_EPS, BATCH_NORM_MOMENTUM = 1e-5, 0.1

# The order in which timm's model has its layers, and each layer its tensors.
LAYERS = ["conv_stem", "conv", "conv_pw", "bn1", "conv_dw", "bn2", "conv_reduce", "conv_expand", "conv_pwl", "bn3"]
FIRST_BLOCK_LAYERS = ["conv_dw", "bn1", "conv_reduce", "conv_expand", "conv_pw", "bn2"]
TENSORS = ["weight", "bias", "running_mean", "running_var", "num_batches_tracked"]

LEARNING_RATE = 0.002
WARM_UP_SHARE = 1 / 16  # of the run
SHARE_WITHOUT_MOSAIC = 1 / 4  # at the end of the run


def is_mobilenet(network: Any) -> bool:
    """Whether this torch module has the architecture, with any weights. An ONNX model has no `yaml`."""
    backbone = getattr(network, "yaml", {}).get("backbone", [])
    return any("mobilenet_v3_small" in arguments for *_, arguments in backbone)


def short_run_arguments(schedule: Schedule) -> dict[str, object]:
    """Ultralytics' own optimiser, warm-up and batch accumulation suit runs that are a hundred times longer."""
    return {
        "optimizer": "AdamW",
        "lr0": LEARNING_RATE,
        "nbs": max(int(schedule.batch or 0), 1),  # a step for every batch
        "warmup_epochs": schedule.epochs * WARM_UP_SHARE,
        "warmup_bias_lr": 0.0,
        "close_mosaic": round(schedule.epochs * SHARE_WITHOUT_MOSAIC),
        "deterministic": False,  # which matters only on a GPU, and would rule out the cache
        "cache": "ram",  # Ultralytics does without it if the images do not fit
    }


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


def restore_batch_norm(network: Any) -> None:
    """Ultralytics gives every batch norm an eps of 1e-3 whenever it builds a model.

    A seventh of the backbone's channels have a variance below that, so it would undo much of the pretraining.
    """
    import torch

    for layer in network.model[0].modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.eps, layer.momentum = BATCH_NORM_EPS, BATCH_NORM_MOMENTUM


def _timm_order(name: str) -> tuple[object, ...]:
    """A safetensors file keeps no order. A name is such as `bn1.bias` or `blocks.2.0.se.conv_reduce.weight`."""
    *path, tensor = name.split(".")
    block = tuple(int(part) for part in path if part.isdigit())
    layers = FIRST_BLOCK_LAYERS if block == (0, 0) else LAYERS
    return block, layers.index(path[-1]), TENSORS.index(tensor)

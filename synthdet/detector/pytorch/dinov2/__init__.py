"""`--model dinov2`: light heads on a frozen, pretrained backbone. Read `network.py`, and then `training.py`."""

from pathlib import Path

from synthdet.detector.hub import backbone_file

NAME = "dinov2"
BACKBONE, BACKBONE_MEGABYTES = "timm/vit_small_patch14_reg4_dinov2.lvd142m", 88
PATCH = 16  # pixels; the sides of an input are multiples of it


def pretrained_backbone() -> Path:
    return backbone_file(BACKBONE, BACKBONE_MEGABYTES, NAME)

"""DINOv2, frozen."""

import copy
from pathlib import Path
from typing import Self

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from synthdet.detector.pytorch.dinov2 import BACKBONE, PATCH

BLOCKS = (3, 7, 11)  # early ones know where the edges are, and late ones what the object is
CHANNELS = 384 * len(BLOCKS)
PIXEL_MEAN, PIXEL_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # what it was pretrained with
GRID = 26  # patches along a side, in the stored position embedding
LARGEST_HEAP_BLOCK = 30 << 20  # bytes


class Backbone(nn.Module):  # type: ignore[misc]
    """With the weights in the file `pretrained`, or with none yet."""

    def __init__(self, pretrained: Path | None = None) -> None:
        super().__init__()
        # timm resamples the patches from 14 pixels to PATCH, so that the strides are powers of two.
        self.vit = timm.create_model(
            BACKBONE.removeprefix("timm/"),
            pretrained=pretrained is not None,
            pretrained_cfg_overlay={"file": str(pretrained)},
            patch_size=PATCH,
            img_size=GRID * PATCH,
        )
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        """From RGB images from 0 to 1, N x 3 x H x W, to features, N x H/16 x W/16 x CHANNELS.

        This is timm's own pass, but for a position embedding that ONNX and Core ML can resize.
        """
        vit = self.vit
        patches = vit.patch_embed.proj(normalised(images).to(vit.pos_embed.dtype))
        count, _, rows, columns = patches.shape
        positions = vit.pos_embed.reshape(1, GRID, GRID, -1).permute(0, 3, 1, 2)
        patches = patches + functional.interpolate(positions, (rows, columns), mode="bilinear")
        prefix = torch.cat([vit.cls_token, vit.reg_token], 1).expand(count, -1, -1)
        tokens = torch.cat([prefix, patches.flatten(2).transpose(1, 2)], 1)
        features = []
        for number, block in enumerate(vit.blocks):
            tokens = block(tokens)
            if number in BLOCKS:
                features.append(vit.norm(tokens[:, vit.num_prefix_tokens :]))
        return torch.cat(features, 2).reshape(count, rows, columns, CHANNELS)

    def tuned_for(self, device: torch.device, precision: torch.dtype) -> Self:
        """A copy that gives the same features sooner. It is not for saving or exporting."""
        # glibc hands memory back to the system after every layer, which costs a third of the time. It stops that
        # once it has seen a block this large freed.
        torch.empty(LARGEST_HEAP_BLOCK, dtype=torch.uint8)
        tuned: Self = copy.deepcopy(self).to(device, precision).eval()
        if device.type == "cpu" and precision == torch.bfloat16:
            for block in tuned.vit.blocks:
                block.attn.fused_attn = False  # the fused kernel gains nothing from bfloat16
        elif device.type == "cpu" and torch.backends.mkldnn.is_available():
            for module in tuned.modules():
                if type(module) is nn.Linear:
                    module.__class__ = _OneDnnLinear
        return tuned


def normalised(images: Tensor) -> Tensor:
    mean, std = (torch.tensor(values, device=images.device).view(1, 3, 1, 1) for values in (PIXEL_MEAN, PIXEL_STD))
    return (images - mean) / std


class _OneDnnLinear(nn.Linear):  # type: ignore[misc]
    """torch multiplies float32 matrices with MKL, which on AMD's processors takes three times as long as oneDNN."""

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.linear(tokens.to_mkldnn(), self.weight, self.bias).to_dense()

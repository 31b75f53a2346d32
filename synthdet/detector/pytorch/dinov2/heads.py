"""The two parts that are trained: a dense head on DINOv2's features, and a refiner on the pixels of each proposal."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from synthdet.detector.pytorch.dinov2 import PATCH
from synthdet.detector.pytorch.dinov2.backbone import CHANNELS, normalised

STRIDE = PATCH // 2  # of the dense head's grid
WIDE, NARROW = 128, 48  # channels, on the grid of patches and on that grid
PRIOR_LOGIT = -4.5  # nearly every cell is background, so scores begin at 0.01
USUAL_REACH, MOST_LOG_REACH = 3.3 * STRIDE, 4.0  # from a cell to an edge of its box: at first, and as a log factor

CROP, CROP_CELLS = 48, 6  # pixels, and cells of the refiner's features
CONTEXT = 1.25  # a crop's side over its box's
MOST_ELONGATION = 3  # of a crop, so that it reaches across a thin object whose box is misplaced
OFFSET_UNIT = 0.1  # of the box's side


class Dense(NamedTuple):
    """A prediction for each cell of the grid. Boxes are left, top, right and bottom, in pixels."""

    boxes: Tensor
    """N x cells x 4."""
    logits: Tensor
    """N x cells x classes."""
    centres: Tensor
    """Rows x columns x 2: the x and y of each cell."""
    features: Tensor
    """N x NARROW x rows x columns."""


class DenseHead(nn.Module):  # type: ignore[misc]
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.project = nn.Linear(CHANNELS, WIDE, bias=False)
        self.normalise = nn.Sequential(nn.BatchNorm2d(WIDE), nn.ReLU())
        self.near, self.far = _layer(WIDE, WIDE), _layer(WIDE, WIDE, dilation=2)
        self.upsample = nn.Sequential(nn.ConvTranspose2d(WIDE, NARROW, 2, stride=2), nn.ReLU())
        self.fine = _layer(NARROW, NARROW)
        self.reach = nn.Conv2d(NARROW, 4, 1)
        self.coarse_classes, self.fine_classes = nn.Conv2d(WIDE, classes, 1), nn.Conv2d(NARROW, classes, 1)

    def forward(self, features: Tensor) -> Dense:
        coarse = self.normalise(self.project(features).permute(0, 3, 1, 2))
        coarse = coarse + self.near(coarse)
        coarse = coarse + self.far(coarse)
        fine = self.upsample(coarse)
        fine = fine + self.fine(fine)

        coarse_logits = functional.interpolate(self.coarse_classes(coarse), scale_factor=2.0, mode="bilinear")
        logits = _by_cell(self.fine_classes(fine) + coarse_logits) + PRIOR_LOGIT
        reach = USUAL_REACH * (_by_cell(self.reach(fine)) / 2).clamp(max=MOST_LOG_REACH).exp()
        centres = _cell_centres(fine)
        points = centres.reshape(-1, 2)
        return Dense(torch.cat([points - reach[..., :2], points + reach[..., 2:]], 2), logits, centres, fine)


class Refiner(nn.Module):  # type: ignore[misc]
    """It sees every object at one size, so it learns the edges and the fine detail that patches of 16 pixels blur."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(_layer(3, 16, 2), _layer(16, 32, 2), _layer(32, 64, 2), _layer(64, 64))
        self.summary = nn.Sequential(_layer(64, 96, 2), _layer(96, 96), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.crop_classes = nn.Linear(96, classes + 1)
        self.offsets = nn.Sequential(
            _layer(64 + NARROW, 48),
            nn.Flatten(),
            nn.Linear(48 * CROP_CELLS**2, 128),
            nn.LayerNorm(128),
            nn.ReLU(),
            nn.Linear(128, 4),
        )

    def forward(self, crops: Tensor, dense_features: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """For each box: its logits, with the background last, and how far to move each edge, in `sides_of` it.

        The class comes from the pixels alone, as a second opinion. For the edges, DINOv2 tells which object is meant.
        """
        features = self.trunk(normalised(crops))
        context = _unstacked(_sampled(dense_features.float(), boxes / STRIDE, sides_of(boxes) / STRIDE, CROP_CELLS))
        offsets = self.offsets(torch.cat([features, context.to(features.dtype)], 1))
        return self.crop_classes(self.summary(features)).float(), OFFSET_UNIT * offsets.float()


def crops_of(images: Tensor, boxes: Tensor) -> Tensor:
    """From N images and N x K boxes to N*K x 3 x CROP x CROP. Each pixel is the mean of four samples."""
    return _unstacked(functional.avg_pool2d(_sampled(images, boxes, sides_of(boxes), 2 * CROP), 2))


def sides_of(boxes: Tensor) -> Tensor:
    """For each edge, the width or height that its offset and its margin in the crop are shares of."""
    sides = (boxes[..., 2:] - boxes[..., :2]).clamp(min=2)
    sides = torch.maximum(sides, sides.max(-1, keepdim=True).values / MOST_ELONGATION)
    return torch.cat([sides, sides], -1)


def _sampled(maps: Tensor, boxes: Tensor, sides: Tensor, samples: int) -> Tensor:
    """A square of samples over each box and its margin, one below another: N x channels x K*samples x samples."""
    steps = CONTEXT * ((torch.arange(samples, device=boxes.device) + 0.5) / samples - 0.5)
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2
    # grid_sample counts from -1 to 1 across the image.
    xs = (centres[..., :1] + sides[..., :1] * steps) * 2 / maps.shape[3] - 1
    ys = (centres[..., 1:2] + sides[..., 1:2] * steps) * 2 / maps.shape[2] - 1
    grid = torch.stack(torch.broadcast_tensors(xs[:, :, None], ys[..., None]), 4)
    device = "cpu" if maps.is_mps and maps.requires_grad else maps.device  # older torch has no gradient on mps
    return functional.grid_sample(maps.to(device), grid.flatten(1, 2).to(device), align_corners=False).to(maps.device)


def _unstacked(squares: Tensor) -> Tensor:
    _, channels, _, side = squares.shape
    return squares.permute(0, 2, 3, 1).reshape(-1, side, side, channels).permute(0, 3, 1, 2)


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _by_cell(maps: Tensor) -> Tensor:
    return maps.float().flatten(2).transpose(1, 2)


def _cell_centres(maps: Tensor) -> Tensor:
    ys, xs = (torch.arange(length, device=maps.device) for length in maps.shape[2:])
    rows, columns = torch.meshgrid(ys, xs, indexing="ij")
    return (torch.stack([columns, rows], 2).float() + 0.5) * STRIDE

"""The two parts that are trained: a dense head on DINOv2's features, and a refiner on the pixels of each proposal."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from synthdet.detector.pytorch.backbone import CHANNELS
from synthdet.detector.pytorch.description import PATCH

STRIDE = PATCH // 2  # of the dense head's grid
PRIOR_LOGIT = -4.5  # nearly every cell is background, so scores begin at 0.01
USUAL_REACH, MOST_LOG_REACH = 3.3 * STRIDE, 4.0  # from a cell to an edge of its box: at first, and as a log factor

CROP = 48  # pixels
CONTEXT = 1.25  # a crop's side over its box's
OFFSET_UNIT = 0.1  # of the box's side


class Dense(NamedTuple):
    """A prediction for each cell of the grid. Boxes are left, top, right and bottom, in pixels."""

    boxes: Tensor
    """N x cells x 4."""
    logits: Tensor
    """N x cells x classes."""
    centres: Tensor
    """Rows x columns x 2: the x and y of each cell."""


class DenseHead(nn.Module):  # type: ignore[misc]
    def __init__(self, classes: int, wide: int = 128, narrow: int = 48) -> None:
        super().__init__()
        self.project = nn.Linear(CHANNELS, wide, bias=False)
        self.normalise = nn.Sequential(nn.BatchNorm2d(wide), nn.ReLU())
        self.near, self.far = _layer(wide, wide), _layer(wide, wide, dilation=2)
        self.upsample = nn.Sequential(nn.ConvTranspose2d(wide, narrow, 2, stride=2), nn.ReLU())
        self.fine = _layer(narrow, narrow)
        self.reach = nn.Conv2d(narrow, 4, 1)
        self.coarse_classes, self.fine_classes = nn.Conv2d(wide, classes, 1), nn.Conv2d(narrow, classes, 1)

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
        return Dense(torch.cat([points - reach[..., :2], points + reach[..., 2:]], 2), logits, centres)


class Refiner(nn.Module):  # type: ignore[misc]
    """It sees every object at one size, so it learns the edges and the fine detail that patches of 16 pixels blur."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(_layer(3, 16, 2), _layer(16, 32, 2), _layer(32, 64, 2), _layer(64, 64))
        self.summary = nn.Sequential(_layer(64, 96, 2), _layer(96, 96), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.crop_classes = nn.Linear(96, classes + 1)
        self.offsets = nn.Sequential(
            nn.Flatten(), nn.Linear(64 * (CROP // 8) ** 2, 128), nn.LayerNorm(128), nn.ReLU(), nn.Linear(128, 4)
        )

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """For each crop: its logits, with the background last, and how far to move each edge, in sides of its box."""
        features = self.trunk(crops)
        return self.crop_classes(self.summary(features)).float(), OFFSET_UNIT * self.offsets(features).float()


def crops_of(images: Tensor, boxes: Tensor) -> Tensor:
    """From N images and N x K boxes to N*K x 3 x CROP x CROP. Each pixel is the mean of four samples."""
    samples = 2 * CROP
    steps = CONTEXT * ((torch.arange(samples, device=boxes.device) + 0.5) / samples - 0.5)
    centres, sides = (boxes[..., :2] + boxes[..., 2:]) / 2, sides_of(boxes)
    # grid_sample counts from -1 to 1 across the image.
    xs = (centres[..., :1] + sides[..., :1] * steps) * 2 / images.shape[3] - 1
    ys = (centres[..., 1:2] + sides[..., 1:2] * steps) * 2 / images.shape[2] - 1
    grid = torch.stack([xs[:, :, None].repeat(1, 1, samples, 1), ys[..., None].repeat(1, 1, 1, samples)], 4)
    column = functional.avg_pool2d(functional.grid_sample(images, grid.flatten(1, 2), align_corners=False), 2)
    return column.permute(0, 2, 3, 1).reshape(-1, CROP, CROP, 3).permute(0, 3, 1, 2)


def sides_of(boxes: Tensor) -> Tensor:
    """Width, height, width and height: the side that each edge's offset is a share of."""
    sides = (boxes[..., 2:] - boxes[..., :2]).clamp(min=2)
    return torch.cat([sides, sides], -1)


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _by_cell(maps: Tensor) -> Tensor:
    return maps.float().flatten(2).transpose(1, 2)


def _cell_centres(maps: Tensor) -> Tensor:
    ys, xs = (torch.arange(length, device=maps.device) for length in maps.shape[2:])
    rows, columns = torch.meshgrid(ys, xs, indexing="ij")
    return (torch.stack([columns, rows], 2).float() + 0.5) * STRIDE

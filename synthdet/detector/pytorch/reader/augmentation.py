"""Changes to a batch of grey crops, so that an image is new each time that it is shown."""

import torch
from torch import Tensor
from torch.nn import functional

AFFINE_JITTER = (0.02, 0.04, 0.01), (0.1, 0.08, 0.06)  # the most, for each entry of the matrix
BEND_PIXELS, BEND_GRID = (0.65, 0.85), (5, 20)  # the deviation across and down; the rows and columns of the grid
GAMMA_JITTER = 0.4  # the deviation of its logarithm
DIRT_CONTRAST, DIRT_GRID = 0.35, (8, 24)


def augmented(images: Tensor) -> Tensor:
    """N x 1 x H x W, from 0 to 1."""
    return _weathered(_bent(images))


def _bent(images: Tensor) -> Tensor:
    """Slanted, and bent by a pixel or so, which makes a new typeface of it."""
    count, _, height, width = images.shape
    affine = torch.eye(2, 3) + (2 * torch.rand(count, 2, 3) - 1) * torch.tensor(AFFINE_JITTER)
    reach = 2 * torch.tensor(BEND_PIXELS) / torch.tensor([width, height])  # a grid runs from -1 to 1
    bends = torch.randn(count, 2, *BEND_GRID) * torch.rand(count, 1, 1, 1) * reach[:, None, None]
    grid = functional.affine_grid(affine.to(images), images.shape, align_corners=False)
    grid += _stretched_over(bends, images).permute(0, 2, 3, 1)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _weathered(images: Tensor) -> Tensor:
    """With another tone curve, and blotches of dirt and light."""
    count = len(images)
    toned = images ** (GAMMA_JITTER * torch.randn(count, 1, 1, 1)).exp().to(images)
    blotches = torch.randn(count, 1, *DIRT_GRID) * torch.rand(count, 1, 1, 1) ** 2
    return toned + DIRT_CONTRAST * toned.std((2, 3), keepdim=True) * _stretched_over(blotches, images)


def _stretched_over(coarse: Tensor, images: Tensor) -> Tensor:
    return functional.interpolate(coarse.to(images), images.shape[2:], mode="bilinear")
